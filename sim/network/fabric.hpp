#pragma once

#include <deque>
#include <list>
#include <map>

#include "sim/cluster/cluster.hpp"
#include "sim/kernel/scheduler.hpp"
#include "sim/network/sampler.hpp"

namespace shunt::sim {

/// A fault that has struck.
struct Strike {
    Fault fault;
    /// How many packets, connections or messages it has met.
    std::uint64_t met = 0;
};

bool separates(const Fault& partition, std::size_t host, std::size_t other);

/// One direction of a cable.
struct Wire {
    std::uint64_t bits_per_second = 0;
    /// When it will have carried all that it was given, and how long it has been in use.
    Time free{};
    Duration busy{};
};

struct Adapter;

struct Path {
    Adapter* from = nullptr;
    Adapter* to = nullptr;
    /// The links between switches.
    std::vector<Wire*> links{};
    Duration latency{};

    /// What one frame carries of a TCP stream.
    std::size_t frame_payload() const;
    /// What `payload` bytes of a TCP stream take on the wire.
    std::size_t stream_bytes(std::size_t payload) const;
    /// That of its slowest part.
    std::uint64_t bits_per_second() const;
};

/// The transport whose packet it is.
enum class Carrier : std::uint8_t { tcp, verbs, ofi };

class Packet {
public:
    virtual ~Packet() = default;
    /// It has left its port's queue, though it may be lost.
    virtual void departed() = 0;
    virtual void arrived() = 0;
    /// With the headers of all its frames.
    virtual std::size_t wire_bytes() const = 0;

    const Path* path = nullptr;
    std::size_t payload_bytes = 0;
    Carrier carrier = Carrier::tcp;
    /// It takes its time on the wires, and never arrives.
    bool lost = false;
};

/// A host's port, or its loopback device.
struct Adapter {
    bool up() const;
    /// Its address in the subnet of `to`, or else one of that family.
    runtime::Ip address_towards(const runtime::Ip& to) const;

    std::size_t host = 0;
    /// Null for loopback.
    const HostPort* entry = nullptr;
    std::uint64_t nominal_bits_per_second = 0;
    Wire out{}, in{};
    Duration added_latency{}, blocked{};
    std::vector<Strike*> strikes{};
    std::list<std::shared_ptr<Packet>> queue{};
    std::unique_ptr<Timer> next_departure{};
    std::uint64_t sent_bytes = 0, received_bytes = 0, dropped_packets = 0;
    /// For each carrier.
    std::array<Sampler*, 3> arrivals{};
};

/// Ports, switches and links. A switch whose buffer is full pauses the sending port.
class Fabric {
public:
    Fabric(Scheduler& scheduler, const Cluster& cluster);

    Adapter& adapter(PortIndex index) { return adapters_[index.host][index.port]; }
    Adapter& loopback(std::size_t host) { return adapters_[host].back(); }
    /// The host's ports, without loopback.
    std::span<Adapter> adapters(std::size_t host) {
        return std::span(adapters_[host]).first(adapters_[host].size() - 1);
    }
    /// The port with that address among those that `from` is wired to, or null.
    Adapter* find(const Adapter& from, const runtime::Ip& ip);
    /// The named port; or the first in the subnet of `to`; or the first that is wired to it.
    Adapter* source(std::size_t host, const runtime::Ip& to, const std::string& port);
    Path path(Adapter& from, Adapter& to);

    /// An urgent packet overtakes those that wait in its port.
    void send(std::shared_ptr<Packet> packet, bool urgent);

    /// For the faults that act on packets.
    void apply(Strike& strike);
    void lift(Strike& strike);

    /// Forgets the counts so far, and starts to sample.
    void start_measuring();
    /// By transport and port name.
    std::map<std::string, Sampler> arrivals;
    /// Grows while anything larger than small talk arrives.
    std::uint64_t bulk_packets = 0;

private:
    void drain(Adapter& adapter);
    void transmit(std::shared_ptr<Packet> packet);
    void receive(Packet& packet);
    bool drops(Adapter& adapter, Direction direction);
    bool partitioned(const Path& path);

    Scheduler& scheduler_;
    const Cluster& cluster_;
    /// Two for each link: away from its first network, and back.
    std::vector<Wire> links_;
    std::vector<std::vector<Adapter>> adapters_;
    std::map<std::pair<std::uint32_t, runtime::Ip>, Adapter*> owners_;
    std::vector<Strike*> partitions_;
    Time origin_ = never;
};

}  // namespace shunt::sim

#pragma once

#include "sim/rdma/objects.hpp"

namespace shunt::sim::rdma {

class Devices;

inline constexpr std::uint32_t most_requests = 1 << 15, most_pieces = 16, most_inline_bytes = 400;
inline constexpr int most_completions = 1 << 22, most_reads = 16;

/// One adapter of one host, with what all of the host's processes have put on it.
struct Device {
    Device(Devices& all, std::size_t its_host, const runtime::Port& first, std::uint32_t serial);

    /// Null if it has none of that number. They count from 1.
    DevicePort* port(std::uint8_t number);
    ibv_device_attr attributes() const;

    /// Null unless the key opens all of that range to the domain. `access` is what it must allow;
    /// remote access takes the remote key, and any other the local one.
    std::byte* memory(const ibv_pd* domain, const ibv_sge& range, unsigned access) const;
    /// Each copies from `offset` into the pieces on, and returns false if a key forbids it.
    bool gather(const ibv_pd* domain, const Pieces& from, std::uint64_t offset, Bytes into) const;
    bool scatter(const ibv_pd* domain, const Pieces& into, std::uint64_t offset,
                 ConstBytes from) const;

    /// For a queue pair or an XRC queue, and for a region. No number is used twice.
    std::uint32_t new_number() { return ++last_number_; }
    std::uint32_t new_key() { return ++last_key_; }

    Devices& devices;
    const std::size_t host;
    ibv_device identity{};
    bool xrc = false;
    std::uint32_t most_pairs;
    std::deque<DevicePort> ports;

    std::vector<Context*> contexts;
    /// By handle. A region's local key is twice its handle, and its remote key one more.
    std::map<std::uint32_t, const Region*> regions;
    std::map<std::uint32_t, QueuePair*> pairs;
    std::map<std::uint32_t, std::shared_ptr<ReceiveQueue>> xrc_queues;

private:
    std::uint32_t last_number_, last_key_ = last_number_ << 8;
};

}  // namespace shunt::sim::rdma

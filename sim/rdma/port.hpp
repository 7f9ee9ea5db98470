#pragma once

#include <infiniband/verbs.h>

#include "sim/network/fabric.hpp"

namespace shunt::sim::rdma {

struct Device;

inline constexpr int gid_table_length = 256;
inline constexpr std::uint32_t most_message_bytes = 1U << 30;

constexpr std::size_t mtu_bytes(ibv_mtu mtu) { return std::size_t{128} << mtu; }

/// The number by which a host knows the interface of one of its ports. Loopback is the first.
constexpr std::uint32_t interface_index(std::size_t port) { return std::uint32_t(port) + 2; }

runtime::Ip to_ip(const ibv_gid& gid);
ibv_gid to_gid(const runtime::Ip& ip);

/// The fastest static rate within a signalling rate.
ibv_rate rate_within(std::uint64_t bits_per_second);
/// 0 for the port's own rate, and nothing for a code that stands for no rate.
std::optional<std::uint64_t> bits_per_second_of(std::uint8_t rate);

struct Gid {
    runtime::Ip ip{};
    ibv_gid_type type = IBV_GID_TYPE_IB;

    bool operator==(const Gid&) const = default;
};

/// A port of an RDMA device.
class DevicePort {
public:
    /// `serial` is unique in the cluster. `lid` is ignored on Ethernet.
    DevicePort(Device& its_device, Adapter& its_adapter, PortIndex its_index,
               std::uint32_t its_serial, std::uint16_t its_lid);

    const runtime::Port& described() const { return adapter.entry->port; }
    bool ethernet() const { return described().type == "eth"; }
    std::uint64_t signalling_bits_per_second() const;
    ibv_mtu active_mtu() const;
    ibv_port_attr attributes() const;

    /// The GID that is made from its GUID.
    runtime::Ip default_gid() const;
    const std::map<int, Gid>& gids() const { return gids_; }
    /// The index of the GID that rdma_cm uses for one of the port's addresses.
    int gid_index_for(const runtime::Ip& address) const;
    /// Gives the GID of each address another index. Returns whether there was any.
    bool move_gids();

    Device& device;
    Adapter& adapter;
    const PortIndex index;
    const std::uint32_t serial;
    const std::uint16_t lid;
    /// What its events have said so far.
    bool reported_up;

private:
    std::map<int, Gid> gids_;
};

/// Where an address vector leads.
struct Route {
    /// False if packets get nowhere: nobody has that address, or the source GID has gone.
    bool open() const;

    DevicePort* from = nullptr;
    DevicePort* to = nullptr;
    const Path* path = nullptr;
    ibv_ah_attr vector{};
    Gid source{};
};

}  // namespace shunt::sim::rdma

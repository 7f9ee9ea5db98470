#pragma once

#include <infiniband/verbs.h>

#include <span>
#include <vector>

#include "runtime/platform/net.hpp"

/// How two RDMA ports name each other. No I/O.
namespace shunt::actors {

struct Gid {
    runtime::Ip value{};
    std::uint8_t index = 0;
    /// An `ibv_gid_type`.
    std::uint8_t type = 0;

    static Gid of(const ibv_gid_entry& entry);
    /// As a route shows it.
    std::string text() const;
    static auto fields(auto& self) { return std::tie(self.value, self.index, self.type); }
};

struct PortAddress {
    /// 0 on Ethernet.
    std::uint16_t lid = 0;
    /// One of each type that the port can use, the best first.
    std::vector<Gid> gids{};
    /// An `ibv_mtu`.
    std::uint8_t mtu = 0;

    static auto fields(auto& self) { return std::tie(self.lid, self.gids, self.mtu); }
};

/// On Ethernet the GIDs are those of `address`, or without one the link-local ones.
PortAddress address_of(const ibv_port_attr& port, std::uint8_t number,
                       std::span<const ibv_gid_entry> table, const runtime::Ip& address);

/// The way from one port to the other, with no rate. Nothing if they have no type of GID in common.
std::optional<ibv_ah_attr> way_between(const PortAddress& mine, std::uint8_t number,
                                       const PortAddress& theirs);

inline int mtu_bytes(std::uint8_t code) { return 128 << code; }

}  // namespace shunt::actors

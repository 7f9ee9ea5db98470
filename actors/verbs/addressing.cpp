#include "actors/verbs/addressing.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace shunt::actors {

Gid Gid::of(const ibv_gid_entry& entry) {
    Gid gid{
        {}, static_cast<std::uint8_t>(entry.gid_index), static_cast<std::uint8_t>(entry.gid_type)};
    std::ranges::copy(entry.gid.raw, gid.value.octets.begin());
    return gid;
}

std::string Gid::text() const {
    return fmt::format("{} ({}, {})", index, type == IBV_GID_TYPE_ROCE_V2 ? "RoCE v2" : "RoCE v1",
                       value.text());
}

PortAddress address_of(const ibv_port_attr& port, std::uint8_t number,
                       std::span<const ibv_gid_entry> table, const runtime::Ip& address) {
    PortAddress found{.mtu = static_cast<std::uint8_t>(port.active_mtu)};
    const bool ethernet = port.link_layer == IBV_LINK_LAYER_ETHERNET;
    if (!ethernet) found.lid = port.lid;
    for (const ibv_gid_type type : {IBV_GID_TYPE_ROCE_V2, IBV_GID_TYPE_ROCE_V1, IBV_GID_TYPE_IB}) {
        const auto entry = std::ranges::find_if(table, [&](const ibv_gid_entry& candidate) {
            const runtime::Ip value = Gid::of(candidate).value;
            return candidate.port_num == number && candidate.gid_type == type &&
                   (type == IBV_GID_TYPE_IB ||
                    (address.is_any() ? value.is_link_local() && !value.is_v4()
                                      : value == address));
        });
        if (entry != table.end()) found.gids.push_back(Gid::of(*entry));
    }
    return found;
}

std::optional<ibv_ah_attr> way_between(const PortAddress& mine, std::uint8_t number,
                                       const PortAddress& theirs) {
    constexpr std::uint8_t hop_limit = 64;
    for (const Gid& local : mine.gids) {
        const auto remote = std::ranges::find(theirs.gids, local.type, &Gid::type);
        if (remote == theirs.gids.end()) continue;
        ibv_ah_attr way{};
        way.port_num = number;
        way.dlid = theirs.lid;
        if (local.type == IBV_GID_TYPE_IB) return way;
        way.is_global = 1;
        way.grh.sgid_index = local.index;
        way.grh.hop_limit = hop_limit;
        std::ranges::copy(remote->value.octets, way.grh.dgid.raw);
        return way;
    }
    return std::nullopt;
}

}  // namespace shunt::actors

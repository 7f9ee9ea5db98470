#include "sim/rdma/port.hpp"

#include <cstring>

namespace shunt::sim::rdma {

using runtime::Ip;

namespace {

constexpr std::uint64_t mega = 1'000'000;

/// Nominal Mb/s, in rising order.
constexpr auto rates = std::to_array<std::pair<std::uint64_t, ibv_rate>>(
    {{2'500, IBV_RATE_2_5_GBPS},   {5'000, IBV_RATE_5_GBPS},       {10'000, IBV_RATE_10_GBPS},
     {14'000, IBV_RATE_14_GBPS},   {20'000, IBV_RATE_20_GBPS},     {25'000, IBV_RATE_25_GBPS},
     {28'000, IBV_RATE_28_GBPS},   {30'000, IBV_RATE_30_GBPS},     {40'000, IBV_RATE_40_GBPS},
     {50'000, IBV_RATE_50_GBPS},   {56'000, IBV_RATE_56_GBPS},     {60'000, IBV_RATE_60_GBPS},
     {80'000, IBV_RATE_80_GBPS},   {100'000, IBV_RATE_100_GBPS},   {112'000, IBV_RATE_112_GBPS},
     {120'000, IBV_RATE_120_GBPS}, {168'000, IBV_RATE_168_GBPS},   {200'000, IBV_RATE_200_GBPS},
     {300'000, IBV_RATE_300_GBPS}, {400'000, IBV_RATE_400_GBPS},   {600'000, IBV_RATE_600_GBPS},
     {800'000, IBV_RATE_800_GBPS}, {1'200'000, IBV_RATE_1200_GBPS}});

/// The width and lane speed whose product is nearest to the rate, with four lanes preferred.
void describe_lanes(std::uint64_t bits_per_second, ibv_port_attr& attributes) {
    using Coded = std::pair<std::int64_t, std::uint8_t>;
    constexpr auto widths = std::to_array<Coded>({{4, 2}, {1, 1}, {2, 16}, {8, 4}, {12, 8}});
    constexpr auto speeds = std::to_array<Coded>({{2'500, 1},
                                                  {5'000, 2},
                                                  {10'000, 4},
                                                  {14'000, 16},
                                                  {25'000, 32},
                                                  {50'000, 64},
                                                  {100'000, 128}});
    std::int64_t least = INT64_MAX;
    for (const auto& [lanes, width] : widths) {
        for (const auto& [lane_rate, speed] : speeds) {
            const std::int64_t gap =
                std::abs(lanes * lane_rate - std::int64_t(bits_per_second / mega));
            if (gap >= least) continue;
            least = gap;
            attributes.active_width = width;
            attributes.active_speed = speed;
        }
    }
}

}  // namespace

Ip to_ip(const ibv_gid& gid) { return {std::to_array(gid.raw)}; }

ibv_gid to_gid(const Ip& ip) { return std::bit_cast<ibv_gid>(ip.octets); }

ibv_rate rate_within(std::uint64_t bits_per_second) {
    ibv_rate best = rates.front().second;
    for (const auto& [rate, code] : rates) {
        if (rate * mega <= bits_per_second) best = code;
    }
    return best;
}

std::optional<std::uint64_t> bits_per_second_of(std::uint8_t rate) {
    if (rate == IBV_RATE_MAX) return 0;
    for (const auto& [megabits, code] : rates) {
        if (code == rate) return megabits * mega;
    }
    return std::nullopt;
}

DevicePort::DevicePort(Device& its_device, Adapter& its_adapter, PortIndex its_index,
                       std::uint32_t its_serial, std::uint16_t its_lid)
    : device(its_device),
      adapter(its_adapter),
      index(its_index),
      serial(its_serial),
      lid(ethernet() ? 0 : its_lid),
      reported_up(adapter.up()) {
    if (!ethernet()) {
        gids_[0] = {default_gid(), IBV_GID_TYPE_IB};
        return;
    }
    std::vector<Ip> ips{default_gid()};
    for (const runtime::Cidr& address : described().addresses) ips.push_back(address.ip);
    const Gid best{ips[ips.size() > 1 ? 1 : 0], IBV_GID_TYPE_ROCE_V2};
    if (adapter.entry->gid_index) gids_[*adapter.entry->gid_index] = best;
    int free = 0;
    for (const Ip& ip : ips) {
        for (const ibv_gid_type type : {IBV_GID_TYPE_ROCE_V1, IBV_GID_TYPE_ROCE_V2}) {
            if (adapter.entry->gid_index && Gid{ip, type} == best) continue;
            while (gids_.contains(free)) ++free;
            gids_[free] = {ip, type};
        }
    }
}

std::uint64_t DevicePort::signalling_bits_per_second() const {
    const std::uint64_t stated = described().bits_per_second;
    return stated != 0 ? stated : adapter.nominal_bits_per_second;
}

ibv_mtu DevicePort::active_mtu() const {
    // RoCE's headers come out of the interface's MTU, and IPoIB's header out of the link's.
    constexpr std::int64_t roce_header_bytes = 96, ipoib_header_bytes = 4;
    const std::int64_t room =
        described().mtu + (ethernet() ? -roce_header_bytes : ipoib_header_bytes);
    for (const ibv_mtu mtu : {IBV_MTU_4096, IBV_MTU_2048, IBV_MTU_1024, IBV_MTU_512}) {
        if (std::int64_t(mtu_bytes(mtu)) <= room) return mtu;
    }
    return IBV_MTU_256;
}

ibv_port_attr DevicePort::attributes() const {
    constexpr std::uint8_t polling = 2, link_up = 5;
    ibv_port_attr attributes{};
    attributes.state = adapter.up() ? IBV_PORT_ACTIVE : IBV_PORT_DOWN;
    attributes.phys_state = adapter.up() ? link_up : polling;
    attributes.max_mtu = IBV_MTU_4096;
    attributes.active_mtu = active_mtu();
    attributes.gid_tbl_len = gid_table_length;
    attributes.port_cap_flags = IBV_PORT_CM_SUP | (ethernet() ? IBV_PORT_IP_BASED_GIDS : 0);
    attributes.max_msg_sz = most_message_bytes;
    attributes.pkey_tbl_len = 1;
    attributes.lid = lid;
    attributes.sm_lid = ethernet() ? 0 : 1;
    attributes.link_layer = ethernet() ? IBV_LINK_LAYER_ETHERNET : IBV_LINK_LAYER_INFINIBAND;
    attributes.flags = ethernet() ? IBV_QPF_GRH_REQUIRED : 0;
    describe_lanes(signalling_bits_per_second(), attributes);
    return attributes;
}

Ip DevicePort::default_gid() const {
    Ip ip{{0xfe, 0x80, 0, 0, 0, 0, 0, 0, 0x00, 0x02, 0xc9, 0x03}};
    const std::uint32_t tail = htobe32(serial + 1);
    std::memcpy(&ip.octets[12], &tail, sizeof tail);
    return ip;
}

int DevicePort::gid_index_for(const Ip& address) const {
    for (const auto& [at, gid] : gids_) {
        if (gid == Gid{address, IBV_GID_TYPE_ROCE_V2}) return at;
    }
    return 0;
}

bool DevicePort::move_gids() {
    std::map<int, Gid> moved;
    int free = 0;
    for (const auto& [at, gid] : gids_) {
        while (gids_.contains(free) || moved.contains(free)) ++free;
        moved[gid.ip == default_gid() ? at : free] = gid;
    }
    return std::exchange(gids_, moved) != moved;
}

bool Route::open() const {
    if (to == nullptr) return false;
    if (vector.is_global == 0) return true;
    const auto entry = from->gids().find(vector.grh.sgid_index);
    return entry != from->gids().end() && entry->second == source;
}

}  // namespace shunt::sim::rdma

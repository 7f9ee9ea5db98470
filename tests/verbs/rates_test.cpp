#include "actors/transport/port_shares.hpp"
#include "actors/verbs/addressing.hpp"
#include "actors/verbs/rate.hpp"
#include "tests/verbs/fixture.hpp"

namespace shunt::actors {
namespace {

constexpr std::uint64_t giga = 1'000'000'000;
constexpr RateOffer sdr{10 * giga, 8 * giga}, ddr{20 * giga, 16 * giga},
    edr{100 * giga, 100 * giga}, hdr{200 * giga, 200 * giga};

TEST_CASE("equal ports get no static rate, no pacer and no shares") {
    for (const bool infiniband : {false, true}) {
        const Rate rate = agree_on_rate(ddr, ddr, IBV_RATE_20_GBPS, infiniband);
        CHECK(rate.signalling == 20 * giga);
        CHECK(rate.static_rate == 0);
        CHECK_FALSE((rate.needs_pacer || rate.divides_port || rate.awaits_share));
    }
}

TEST_CASE("a queue pair gets the least of both ports, the path and the caps") {
    const Rate to_slow = agree_on_rate(ddr, sdr, 0, true),
               to_fast = agree_on_rate(sdr, ddr, 0, true);
    CHECK(std::tuple(to_slow.static_rate, to_slow.payload, to_slow.needs_pacer,
                     to_slow.divides_port) == std::tuple(IBV_RATE_10_GBPS, 8 * giga, false, false));
    CHECK(std::tuple(to_fast.static_rate, to_fast.divides_port) == std::tuple(0, true));
    CHECK(agree_on_rate(ddr, ddr, IBV_RATE_10_GBPS, true).static_rate == IBV_RATE_10_GBPS);
    // The library's own conversion takes 100 Gb/s for no limit.
    CHECK(agree_on_rate(hdr, edr, 0, true).static_rate == IBV_RATE_100_GBPS);
    CHECK(agree_on_rate(hdr, edr, 0, false).needs_pacer);

    const Rate capped = agree_on_rate(ddr, {20 * giga, 16 * giga, 3 * giga}, 0, true);
    CHECK(std::tuple(capped.static_rate, capped.payload, capped.needs_pacer) ==
          std::tuple(IBV_RATE_5_GBPS, 2'400'000'000, true));
    CHECK(agree_on_rate({.cap = giga}, {}, 0, false).payload == giga);
    const Rate off = agree_on_rate(ddr, {10 * giga, 8 * giga, 0, false}, IBV_RATE_10_GBPS, true);
    CHECK(std::tuple(off.signalling, off.static_rate) == std::tuple(20 * giga, 0));
}

TEST_CASE("a port is divided among its active senders, again as they come and go") {
    using Shares = std::vector<PortShares::Share>;
    constexpr std::uint64_t port = 8 * giga, begun = runtime::RailLoad::unknown;
    PortShares shares;
    CHECK(shares.on_load(1, begun, port) == Shares{{1, 7'840'000'000}});
    CHECK(shares.on_load(2, begun, port) == Shares{{1, 3'920'000'000}, {2, 3'920'000'000}});
    CHECK(shares.on_load(1, 3'700'000'000, port).empty());
    // What a light sender leaves goes to the other.
    CHECK(shares.on_load(2, 480'000'000, port) == Shares{{1, 7'240'000'000}, {2, 7'240'000'000}});
    CHECK(shares.on_load(2, 0, port) == Shares{{2, 2 * giga}, {1, 7'840'000'000}});
    CHECK(shares.on_load(2, 0, port).empty());
}

TEST_CASE("a cap holds with every handshake, whether or not it is a static rate") {
    for (const char* handshake : sim::handshakes) {
        for (const auto& [cap, payload] : {std::pair("5Gb/s", 4.0), std::pair("1Gb/s", 0.8)}) {
            for (const auto& [size, count] : {std::pair("1MiB", 20), std::pair("4KiB", 4000)}) {
                CAPTURE(handshake, cap, size);
                const sim::Result result =
                    sim::Simulation::from_text(sim::infiniband_text(2, 1) +
                                               sim::stream_text(size, count))
                        .run({.options = {.handshake = handshake, .rate = cap}});
                sim::check_all_on(result, "verbs");
                CHECK(result.flows[0].gbps == Approx(payload).epsilon(0.1));
            }
        }
    }
}

TEST_CASE("the routable RoCE v2 GID is chosen, and RoCE v1 only if an end has nothing else") {
    const auto entry = [](std::uint32_t index, const char* ip, ibv_gid_type type) {
        ibv_gid_entry made{{}, index, 1, type, 0};
        std::ranges::copy(runtime::Ip::parse(ip).value().octets, made.gid.raw);
        return made;
    };
    const std::array table{
        entry(0, "fe80::1", IBV_GID_TYPE_ROCE_V1), entry(1, "fe80::1", IBV_GID_TYPE_ROCE_V2),
        entry(2, "10.0.0.1", IBV_GID_TYPE_ROCE_V1), entry(3, "10.0.0.1", IBV_GID_TYPE_ROCE_V2)};
    ibv_port_attr port{};
    port.link_layer = IBV_LINK_LAYER_ETHERNET;
    const runtime::Ip ip = runtime::Ip::parse("10.0.0.1").value();
    const PortAddress both = address_of(port, 1, table, ip),
                      old = address_of(port, 1, std::span(table).first(3), ip);
    CHECK(way_between(both, 1, both).value().grh.sgid_index == 3);
    CHECK(way_between(both, 1, old).value().grh.sgid_index == 2);
    CHECK(address_of(port, 1, table, {}).gids.at(0).index == 1);
    CHECK(address_of(port, 2, table, ip).gids.empty());
    CHECK_FALSE(way_between(address_of(port, 1, std::span(table).last(1), ip), 1, old));
}

}  // namespace
}  // namespace shunt::actors

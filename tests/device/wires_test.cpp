// Rates, faults and addresses: what the simulated device owes to its fabric.
#include "sim/cluster/cluster.hpp"
#include "tests/device/lab.hpp"

namespace shunt::device {

namespace {

struct Flow {
    std::size_t from = 0, to = 1;
    std::uint8_t rate = IBV_RATE_MAX;
};

/// The Gb/s of flows that all write as fast as they can.
std::vector<double> rates_of(const std::string& cluster, const std::vector<Flow>& flows) {
    constexpr Duration time = 20ms;
    std::vector<double> rates(flows.size());
    on_simulator(cluster, [&](SimulatedLab& lab) {
        std::vector<ibv_qp*> pairs;
        pairs.reserve(flows.size());
        for (const Flow& flow : flows)
            pairs.push_back(
                lab.connect({IBV_MTU_2048, 0, 14, 6, 7, 12, flow.rate}, flow.from, flow.to).from);
        const auto post = [&](std::size_t id) {
            const ibv_mr* into = lab.side(flows[id].to).region;
            REQUIRE(lab.side(flows[id].from)
                        .send(pairs[id], {.id = id, .bytes = buffer_bytes, .into = into}) == 0);
        };
        for (std::size_t count = 0; count < 4 * flows.size(); ++count) post(count / 4);
        for (const Time end = lab.side(0).platform.now() + time;
             lab.side(0).platform.now() < end;) {
            lab.side(0).pause(10us);
            for (const Flow& flow : flows) {
                ibv_wc entry{};
                if (ibv_poll_cq(lab.side(flow.from).completions, 1, &entry) == 0) continue;
                REQUIRE(entry.status == IBV_WC_SUCCESS);
                rates[entry.wr_id] += 8.0 * buffer_bytes / double(time.count());
                post(entry.wr_id);
            }
        }
    });
    return rates;
}

Approx about(double gbps) { return Approx(gbps).epsilon(0.08); }

}  // namespace

TEST_CASE("a static rate holds on InfiniBand and is discarded on Ethernet", "[simulator]") {
    const Flow limited{.rate = IBV_RATE_5_GBPS};
    CHECK(rates_of(two_hosts("ib"), {Flow{}})[0] == about(16));
    CHECK(rates_of(two_hosts("ib"), {limited})[0] == about(4));
    CHECK(rates_of(two_hosts("eth", "speed = '10Gb/s', mtu = 9000"), {limited})[0] == about(10));
}

TEST_CASE("the slowest hop is a port or a link, and unknown without a speed or a way",
          "[simulator]") {
    const sim::Cluster cluster = sim::parse_cluster(
        network_text("ib") + network_text("ib", "far") + network_text("ib", "apart") +
        "[[link]]\nbetween = ['far', 'net']\nspeed = '4xSDR'\n" + host_text(0) +
        host_text(1, "speed = '4xQDR'") + host_text(2, "speed = '4xQDR'", "", "far") +
        host_text(3, "mtu = 2044") + host_text(4, "speed = '4xQDR'", "", "apart"));
    CHECK(cluster.slowest_hop({1, 0}, {0, 0}) == runtime::parse_speed("4xDDR"));
    CHECK(cluster.slowest_hop({1, 0}, {2, 0}) == runtime::parse_speed("4xSDR"));
    CHECK(!cluster.slowest_hop({1, 0}, {3, 0}));
    CHECK(!cluster.slowest_hop({1, 0}, {4, 0}));
}

TEST_CASE("the queue pairs of a port take turns", "[simulator]") {
    for (const double rate : rates_of(two_hosts("ib"), std::vector<Flow>(4)))
        CHECK(rate == about(4));
}

TEST_CASE("a flooded slow port holds up its senders' other flows", "[simulator]") {
    const std::string cluster = two_hosts("ib") + host_text(2) + host_text(3, "speed = '4xSDR'");
    for (const std::uint8_t rate : {IBV_RATE_MAX, IBV_RATE_10_GBPS}) {
        for (const double flow : rates_of(cluster, {{0, 3, rate}, {1, 3, rate}, {0, 2}}))
            CHECK(flow == about(4));
    }
    const auto shared =
        rates_of(cluster, {{0, 3, IBV_RATE_5_GBPS}, {1, 3, IBV_RATE_5_GBPS}, {0, 2}});
    CHECK(shared[0] + shared[1] == about(8));
    CHECK(shared[2] == about(12));
}

TEST_CASE("messages come once and in order through loss and a slow receiver", "[simulator]") {
    for (std::uint64_t seed = 1; seed <= 20; ++seed) {
        CAPTURE(seed);
        const auto test = [&](SimulatedLab& lab) {
            Side &a = lab.side(0), &b = lab.side(1);
            const auto [from, to] = lab.connect({.retries = 7});
            const auto length = [&](std::uint64_t id) {
                return std::uint32_t(seed * 7919 * (id + 1) % buffer_bytes >> id % 12);
            };
            lab.strike("kind = 'loss'\nport = 'node1:p0'\nprobability = '10%'");
            for (std::uint64_t id = 0; id < queue_depth; ++id)
                REQUIRE(a.send(from, {.id = id, .bytes = length(id)}) == 0);
            for (std::uint64_t id = 0; id < queue_depth; ++id) {
                if (id == 5) lab.strike("kind = 'slow'\nport = 'node0:p0'\nspeed = '300Mb/s'");
                std::ranges::fill(b.buffer, std::byte{});
                REQUIRE(b.receive(to, id) == 0);
                const ibv_wc received = b.completion();
                check(received, id);
                CHECK(received.byte_len == length(id));
                CHECK(b.holds_start_of(a, length(id)));
            }
            for (std::uint64_t id = 0; id < queue_depth; ++id) check(a.completion(), id);
        };
        on_simulator(two_hosts("ib"), test, seed);
    }
}

TEST_CASE("the receiver's RNR timer and the sender's timeout set the waits", "[simulator]") {
    on_simulator(two_hosts("ib"), [](SimulatedLab& lab) {
        Side& a = lab.side(0);
        const auto milliseconds_to_fail = [&](Tuning tuning, ibv_wc_status status) {
            REQUIRE(a.send(lab.connect(tuning).from, {}) == 0);
            const Time start = a.platform.now();
            check(a.completion(), 0, status);
            return double((a.platform.now() - start).count()) / 1e6;
        };
        CHECK(milliseconds_to_fail({.rnr_retries = 1, .rnr_timer = 0}, IBV_WC_RNR_RETRY_EXC_ERR) ==
              about(655));
        CHECK(milliseconds_to_fail({.rnr_retries = 2, .rnr_timer = 25}, IBV_WC_RNR_RETRY_EXC_ERR) ==
              about(123));
        lab.strike("kind = 'black-hole'\nport = 'node1:p0'");
        CHECK(milliseconds_to_fail({.timeout = 14, .retries = 7}, IBV_WC_RETRY_EXC_ERR) ==
              about(537));
    });
}

TEST_CASE("packets longer than the far port's MTU vanish", "[simulator]") {
    on_simulator(network_text("eth") + host_text(0, "mtu = 9000") + host_text(1, "mtu = 1500"),
                 [](SimulatedLab& lab) {
                     Side &a = lab.side(0), &b = lab.side(1);
                     CHECK(a.port.active_mtu == IBV_MTU_4096);
                     CHECK(b.port.active_mtu == IBV_MTU_1024);
                     ibv_qp* from = lab.connect({.mtu = IBV_MTU_4096}).from;
                     REQUIRE(a.send(from, {.id = 1, .bytes = 1024, .into = b.region}) == 0);
                     REQUIRE(a.send(from, {.id = 2, .bytes = 1025, .into = b.region}) == 0);
                     check(a.completion(), 1);
                     check(a.completion(), 2, IBV_WC_RETRY_EXC_ERR);
                 });
}

TEST_CASE("a RoCE port comes back with its GID at another index", "[simulator]") {
    on_simulator(two_hosts("eth", "gid_index = 5"), [](SimulatedLab& lab) {
        Side &a = lab.side(0), &b = lab.side(1);
        CHECK(a.gid.gid_index == 5);
        const ibv_gid_entry first = a.verbs.query_gid_table(a.context).at(0);
        CHECK(first.gid_type == IBV_GID_TYPE_ROCE_V1);
        CHECK(first.gid.raw[0] == 0xfe);
        ibv_qp* old = lab.connect().from;

        lab.strike("kind = 'link-down'\nport = 'node0:p0'\nfor = '10ms'");
        CHECK(a.event() == IBV_EVENT_PORT_ERR);
        REQUIRE(a.verbs.query_port(a.context, 1, &a.port) == 0);
        CHECK(a.port.state == IBV_PORT_DOWN);
        CHECK(a.event() == IBV_EVENT_PORT_ACTIVE);
        CHECK(a.event() == IBV_EVENT_GID_CHANGE);
        REQUIRE(a.send(old, {.id = 1, .into = b.region}) == 0);
        check(a.completion(), 1, IBV_WC_RETRY_EXC_ERR);

        a.gid = Side(a.platform, "dev0").gid;
        CHECK(a.gid.gid_index != 5);
        REQUIRE(a.send(lab.connect().from, {.id = 2, .into = b.region}) == 0);
        check(a.completion(), 2);
    });
}

}  // namespace shunt::device

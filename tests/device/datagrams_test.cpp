#include <cstring>

#include "tests/device/lab.hpp"

namespace shunt::device {

namespace {

constexpr std::uint32_t grh_bytes = 40;

struct Datagrams {
    Datagrams(Side& a, Side& b) : from(a.make_pair(IBV_QPT_UD)), to(b.make_pair(IBV_QPT_UD)) {
        ibv_ah_attr way = a.way_to(b);
        sending.address = a.keep(a.verbs.create_ah(a.domain, &way), &runtime::Verbs::destroy_ah);
        sending.to_pair = to->qp_num;
    }

    ibv_qp *from, *to;
    Sending sending{.bytes = 256};
};

}  // namespace

TEST_CASE("a datagram arrives after 40 bytes that say where it is from") {
    on_any_device([](Lab& /*lab*/, Side& a, Side& b) {
        const Datagrams ends(a, b);
        REQUIRE(b.receive(ends.to, 1, grh_bytes + 256) == 0);
        REQUIRE(a.send(ends.from, ends.sending) == 0);
        check(a.completion(), 0);
        const ibv_wc received = b.completion();
        check(received, 1);
        CHECK(received.byte_len == grh_bytes + 256);
        CHECK(received.src_qp == ends.from->qp_num);
        CHECK(b.holds_start_of(a, 256, grh_bytes));
        if (a.port.link_layer == IBV_LINK_LAYER_ETHERNET) {
            CHECK((received.wc_flags & IBV_WC_GRH) != 0);
            CHECK(std::memcmp(&b.buffer[32], &a.address.sin_addr, 4) == 0);
        } else {
            CHECK(received.slid == a.port.lid);
        }
    });
}

TEST_CASE("a datagram with no receive, the wrong Q_Key or more than one MTU is not delivered") {
    on_any_device([](Lab& /*lab*/, Side& a, Side& b) {
        Datagrams ends(a, b);
        REQUIRE(a.send(ends.from, ends.sending) == 0);
        check(a.completion(), 0);
        CHECK(b.quiet());
        REQUIRE(b.receive(ends.to, 1) == 0);
        ends.sending.to_qkey = qkey + 1;
        REQUIRE(a.send(ends.from, ends.sending) == 0);
        check(a.completion(), 0);
        ends.sending.to_qkey = qkey;
        ends.sending.bytes = (128U << a.port.active_mtu) + 1;
        REQUIRE(a.send(ends.from, ends.sending) == 0);
        a.completion();
        CHECK(b.quiet());
    });
}

TEST_CASE("a receive without room for the GRH fails") {
    on_any_device([](Lab& /*lab*/, Side& a, Side& b) {
        const Datagrams ends(a, b);
        REQUIRE(b.receive(ends.to, 1, 256) == 0);
        REQUIRE(a.send(ends.from, ends.sending) == 0);
        CHECK(b.completion().status != IBV_WC_SUCCESS);
    });
}

TEST_CASE("a handshake fault takes only the datagram that it names", "[simulator]") {
    const auto [action, early, all] = GENERATE(table<std::string, int, int>(
        {{"'drop'", 2, 2}, {"'repeat'", 4, 4}, {"'delay'\nlatency = '150ms'", 2, 3}}));
    on_simulator(two_hosts("ib"), [action = action, early = early, all = all](SimulatedLab& lab) {
        Side &a = lab.side(0), &b = lab.side(1);
        const Datagrams ends(a, b);
        lab.strike("kind = 'drop-handshake'\nport = 'node0:p0'\nmessage = 'CM req'\naction = " +
                   action);
        for (int id = 0; id < 8; ++id) REQUIRE(b.receive(ends.to, id) == 0);
        for (const char* message : {"cm REP", "cm REQ", "cm REQ"}) {
            a.platform.trace(1, 2, 3, message);
            REQUIRE(a.send(ends.from, ends.sending) == 0);
        }
        int arrived = 0;
        while (!b.quiet()) ++arrived;
        CHECK(arrived == early);
        while (!b.quiet()) ++arrived;
        CHECK(arrived == all);
    });
}

}  // namespace shunt::device

// What hardware demands and Soft-RoCE lets pass.
#include "tests/device/lab.hpp"

namespace shunt::device {

using runtime::Verbs;

namespace {

void strictly(const std::function<void(SimulatedLab&, Side& a, Side& b)>& test) {
    on_simulator(two_hosts("ib"), [&](SimulatedLab& lab) { test(lab, lab.side(0), lab.side(1)); });
}

}  // namespace

TEST_CASE("a send keeps its slot until a later completion is polled", "[simulator]") {
    strictly([](SimulatedLab& lab, Side& a, Side& b) {
        ibv_qp* from = lab.connect().from;
        const Sending unsignalled{.flags = 0, .into = b.region};
        for (std::uint32_t count = 1; count < queue_depth; ++count)
            REQUIRE(a.send(from, unsignalled) == 0);
        REQUIRE(a.send(from, {.id = 1, .into = b.region}) == 0);
        a.pause(1ms);
        CHECK(a.send(from, unsignalled) == ENOMEM);
        lab.expect_misuse("full send queue");
        check(a.completion(), 1);
        for (std::uint32_t count = 0; count < queue_depth; ++count)
            CHECK(a.send(from, unsignalled) == 0);
    });
}

TEST_CASE("queues hold exactly what was asked for", "[simulator]") {
    strictly([](SimulatedLab& lab, Side& a, Side& b) {
        ibv_srq* shared = a.make_shared_queue();
        for (std::uint32_t id = 0; id < queue_depth; ++id) REQUIRE(a.receive(shared, id) == 0);
        CHECK(a.receive(shared, 0) == ENOMEM);
        lab.expect_misuse("full receive queue");

        a.completions = a.keep(a.verbs.create_cq(a.context, 2, nullptr), &Verbs::destroy_cq);
        ibv_qp* from = lab.connect().from;
        CHECK(a.send(from, {.bytes = 65, .flags = IBV_SEND_INLINE}) == EINVAL);
        lab.expect_misuse("65 bytes inline");
        for (int count = 0; count < 3; ++count) REQUIRE(a.send(from, {.into = b.region}) == 0);
        CHECK(a.event() == IBV_EVENT_CQ_ERR);
        lab.expect_misuse("overran");
    });
}

TEST_CASE("a failed pair says so, and its completions go when it is destroyed", "[simulator]") {
    strictly([](SimulatedLab& lab, Side& a, Side& b) {
        ibv_qp_init_attr_ex recipe = a.pair_recipe();
        recipe.srq = a.make_shared_queue();
        ibv_qp* pair = a.make_pair(recipe);
        CHECK(a.send(pair, {}) == EINVAL);
        lab.expect_misuse("before RTS");
        a.connect(pair, b, 1);
        for (std::uint64_t id = 0; id < 2; ++id) REQUIRE(a.send(pair, {.id = id}) == 0);
        lab.strike("kind = 'qp-error'\nrank = 0");
        CHECK(a.event() == IBV_EVENT_QP_FATAL);
        const ibv_wc flushed = a.completion();
        check(flushed, 0, IBV_WC_WR_FLUSH_ERR);
        CHECK(flushed.opcode != IBV_WC_SEND);

        ibv_async_event last{};
        REQUIRE(a.verbs.get_async_event(a.context, &last) == 0);
        CHECK(last.event_type == IBV_EVENT_QP_LAST_WQE_REACHED);
        CHECK(last.element.qp == pair);
        a.destroy(pair);
        lab.expect_misuse("unacknowledged event");
        CHECK(a.quiet());
    });
}

TEST_CASE("memory is reached through its key as each segment passes", "[simulator]") {
    const bool at_sender = GENERATE(true, false);
    strictly([&](SimulatedLab& lab, Side& a, Side& b) {
        ibv_mr *source = a.make_region(buffer_bytes, 0),
               *target = b.make_region(buffer_bytes, full_access);
        REQUIRE(a.send(lab.connect().from,
                       {.id = 1, .bytes = buffer_bytes, .key = source->lkey, .into = target}) == 0);
        REQUIRE(b.wait_for([&] { return b.holds_start_of(a, 64); }));
        at_sender ? a.destroy(source) : b.destroy(target);
        check(a.completion(), 1, at_sender ? IBV_WC_LOC_PROT_ERR : IBV_WC_REM_ACCESS_ERR);
        if (!at_sender) CHECK(b.event() == IBV_EVENT_QP_ACCESS_ERR);
        CHECK(!b.holds_start_of(a, buffer_bytes));
    });
}

TEST_CASE("regions and queues count against the host's limits", "[simulator]") {
    on_simulator(network_text("ib") + host_text(0, "max_qp = 2", "memlock = '512KiB'"),
                 [](SimulatedLab& lab) {
                     Side& a = lab.side(0);
                     CHECK(a.verbs.locked_memory_limit() == 512 << 10);
                     ibv_mr* first = a.make_region(200 << 10, 0);
                     CHECK(a.verbs.reg_mr(a.domain, a.buffer.data(), 200 << 10, 0) == nullptr);
                     CHECK(errno == ENOMEM);
                     CHECK(a.verbs.create_cq(a.context, 2048, nullptr) == nullptr);
                     a.destroy(first);
                     a.keep(a.verbs.create_cq(a.context, 2048, nullptr), &Verbs::destroy_cq);

                     a.make_pair();
                     a.make_pair(IBV_QPT_UD);
                     ibv_qp_init_attr_ex recipe = a.pair_recipe();
                     CHECK(a.verbs.create_qp_ex(a.context, &recipe) == nullptr);
                     CHECK(lab.peak_pairs(0) == 1);
                     CHECK_THAT(lab.leftovers(0), Catch::Contains("2 queue pairs"));
                 });
}

TEST_CASE("a frozen process's device works on, and a killed one's objects go", "[simulator]") {
    strictly([](SimulatedLab& lab, Side& a, Side& b) {
        ibv_qp* from = lab.connect().from;
        lab.strike("kind = 'freeze'\nrank = 1");
        REQUIRE(a.send(from, {.id = 1, .into = b.region}) == 0);
        check(a.completion(), 1);
        lab.strike("kind = 'kill'\nrank = 1");
        REQUIRE(a.send(from, {.id = 2, .bytes = 64, .into = b.region}) == 0);
        check(a.completion(), 2, IBV_WC_RETRY_EXC_ERR);
        CHECK(!b.holds_start_of(a, 64));
    });
}

}  // namespace shunt::device

// RC queue pairs, on any device.
#include "tests/device/lab.hpp"

namespace shunt::device {

TEST_CASE("sends of any length arrive whole and in order") {
    on_any_device([](Lab& lab, Side& a, Side& b) {
        const auto [from, to] = lab.connect();
        for (const std::uint32_t bytes : {0U, 1U, 1024U, 1025U, 32769U, buffer_bytes}) {
            REQUIRE(b.receive(to, bytes) == 0);
            REQUIRE(a.send(from, {.id = bytes, .bytes = bytes}) == 0);
            const ibv_wc received = b.completion(), sent = a.completion();
            check(received, bytes);
            check(sent, bytes);
            CHECK(received.opcode == IBV_WC_RECV);
            CHECK(received.byte_len == bytes);
            CHECK(received.qp_num == to->qp_num);
            CHECK(sent.opcode == IBV_WC_SEND);
            CHECK(b.holds_start_of(a, bytes));
        }
    });
}

TEST_CASE("an inline send needs no key and frees its buffer at once") {
    on_any_device([](Lab& lab, Side& a, Side& b) {
        const auto [from, to] = lab.connect();
        const std::byte first = a.buffer[0];
        REQUIRE(a.send(from, {.bytes = 64, .flags = IBV_SEND_INLINE, .key = 0}) == 0);
        a.buffer[0] = ~first;
        REQUIRE(b.receive(to, 1) == 0);
        check(b.completion(), 1);
        CHECK(b.buffer[0] == first);
        CHECK(a.quiet());
    });
}

TEST_CASE("a write lands before the send that follows it, and takes no receive") {
    on_any_device([](Lab& lab, Side& a, Side& b) {
        const auto [from, to] = lab.connect();
        REQUIRE(b.receive(to, 1) == 0);
        REQUIRE(a.send(from, {.id = 2, .bytes = buffer_bytes, .into = b.region}) == 0);
        REQUIRE(a.send(from, {.bytes = 0, .flags = 0}) == 0);
        check(b.completion(), 1);
        CHECK(b.holds_start_of(a, buffer_bytes));
        const ibv_wc written = a.completion();
        check(written, 2);
        CHECK(written.opcode == IBV_WC_RDMA_WRITE);
    });
}

TEST_CASE("a write of no bytes needs no key") {
    on_any_device([](Lab& lab, Side& a, Side& b) {
        const ibv_mr nowhere{};
        REQUIRE(a.send(lab.connect().from, {.id = 1, .bytes = 0, .into = &nowhere}) == 0);
        check(a.completion(), 1);
        CHECK(b.quiet());
    });
}

TEST_CASE("a write that its key does not cover fails both ends and changes nothing") {
    const std::string flaw = GENERATE("deregistered", "too short", "local only", "other domain");
    CAPTURE(flaw);
    on_any_device([&](Lab& lab, Side& a, Side& b) {
        const auto [from, to] = lab.connect();
        if (flaw == "other domain")
            b.domain = b.keep(b.verbs.alloc_pd(b.context), &runtime::Verbs::dealloc_pd);
        ibv_mr* region =
            b.make_region(flaw == "too short" ? 4095 : 4096,
                          flaw == "local only" ? unsigned{IBV_ACCESS_LOCAL_WRITE} : full_access);
        const ibv_mr target = *region;
        if (flaw == "deregistered") b.destroy(region);
        const std::vector<std::byte> before = b.buffer;
        REQUIRE(b.receive(to, 2) == 0);
        REQUIRE(a.send(from, {.id = 1, .bytes = 4096, .flags = 0, .into = &target}) == 0);
        check(a.completion(), 1, IBV_WC_REM_ACCESS_ERR);
        check(b.completion(), 2, IBV_WC_WR_FLUSH_ERR);
        CHECK((b.buffer == before));
    });
}

TEST_CASE("a bad local key fails its send, and later ones are flushed") {
    on_any_device([](Lab& lab, Side& a, Side& b) {
        const auto [from, to] = lab.connect();
        ibv_mr* region = a.make_region(64, 0);
        const std::uint32_t key = region->lkey;
        a.destroy(region);
        REQUIRE(b.receive(to, 0) == 0);
        REQUIRE(a.send(from, {.id = 1, .flags = 0, .key = key}) == 0);
        // Soft-RoCE reports the fault as one of the queue pair.
        const ibv_wc failed = a.completion();
        check(failed, 1, lab.simulated() ? IBV_WC_LOC_PROT_ERR : IBV_WC_LOC_QP_OP_ERR);
        REQUIRE(a.send(from, {.id = 2}) == 0);
        check(a.completion(), 2, IBV_WC_WR_FLUSH_ERR);
        CHECK(b.quiet());
    });
}

TEST_CASE("a message longer than its receive fails both ends") {
    on_any_device([](Lab& lab, Side& a, Side& b) {
        const auto [from, to] = lab.connect();
        REQUIRE(b.receive(to, 1, 100) == 0);
        REQUIRE(a.send(from, {.id = 2, .bytes = 101}) == 0);
        CHECK(b.completion().status != IBV_WC_SUCCESS);
        CHECK(a.completion().status != IBV_WC_SUCCESS);
    });
}

TEST_CASE("a send waits for a receive only as long as its RNR retries last") {
    on_any_device([](Lab& lab, Side& a, Side& b) {
        const auto [from, to] = lab.connect({.rnr_retries = 7});
        REQUIRE(a.send(from, {.id = 1}) == 0);
        CHECK(a.quiet());
        REQUIRE(b.receive(to, 2) == 0);
        check(a.completion(), 1);
        check(b.completion(), 2);

        REQUIRE(a.send(lab.connect({.rnr_retries = 2}).from, {.id = 3}) == 0);
        check(a.completion(), 3, IBV_WC_RNR_RETRY_EXC_ERR);
    });
}

TEST_CASE("a send to a queue pair that has gone runs out of retries") {
    on_any_device([](Lab& lab, Side& a, Side& b) {
        const auto [from, to] = lab.connect({.timeout = 12, .retries = 2});
        b.destroy(to);
        CHECK(a.quiet());
        REQUIRE(a.send(from, {.id = 1, .flags = 0}) == 0);
        check(a.completion(), 1, IBV_WC_RETRY_EXC_ERR);
    });
}

TEST_CASE("ends that disagree on the PSN or the MTU deliver nothing") {
    const Tuning theirs = GENERATE(Tuning{.psn = 0xffff00}, Tuning{.mtu = IBV_MTU_512});
    CAPTURE(theirs.psn);
    on_any_device([&](Lab& /*lab*/, Side& a, Side& b) {
        ibv_qp *from = a.make_pair(), *to = b.make_pair();
        a.connect(from, b, to->qp_num, {.timeout = 12, .retries = 2});
        b.connect(to, a, from->qp_num, theirs);
        REQUIRE(a.send(from, {.id = 1, .bytes = 4096, .into = b.region}) == 0);
        CHECK(a.completion().status != IBV_WC_SUCCESS);
        CHECK(!b.holds_start_of(a, 4096));
    });
}

TEST_CASE("ERR flushes unsignalled sends and the pair's own receives") {
    on_any_device([](Lab& lab, Side& a, Side& b) {
        const auto [from, to] = lab.connect();
        for (std::uint64_t id = 0; id < 3; ++id) REQUIRE(a.send(from, {.id = id, .flags = 0}) == 0);
        REQUIRE(a.move(from, IBV_QPS_ERR) == 0);
        for (std::uint64_t id = 0; id < 3; ++id) check(a.completion(), id, IBV_WC_WR_FLUSH_ERR);

        ibv_qp* idle = lab.connect().to;
        REQUIRE(b.receive(idle, 7) == 0);
        REQUIRE(b.move(idle, IBV_QPS_ERR) == 0);
        const ibv_wc flushed = b.completion();
        check(flushed, 7, IBV_WC_WR_FLUSH_ERR);
        CHECK(flushed.qp_num == idle->qp_num);
    });
}

TEST_CASE("a shared queue serves several pairs, and outlives the failure of one") {
    on_any_device([](Lab& /*lab*/, Side& a, Side& b) {
        ibv_qp_init_attr_ex recipe = b.pair_recipe();
        recipe.srq = b.make_shared_queue();
        for (std::uint64_t id = 0; id < 3; ++id) REQUIRE(b.receive(recipe.srq, id) == 0);
        for (std::uint64_t id = 0; id < 2; ++id) {
            ibv_qp *from = a.make_pair(), *to = b.make_pair(recipe);
            a.connect(from, b, to->qp_num);
            b.connect(to, a, from->qp_num);
            REQUIRE(a.send(from, {}) == 0);
            const ibv_wc received = b.completion();
            check(received, id);
            CHECK(received.qp_num == to->qp_num);
            REQUIRE(b.move(to, IBV_QPS_ERR) == 0);
            CHECK(b.quiet());
        }
    });
}

TEST_CASE("an armed queue wakes its channel once, for a later completion") {
    on_any_device([](Lab& lab, Side& a, Side& b) {
        const auto [from, to] = lab.connect();
        const auto deliver = [&, from = from, to = to] {
            REQUIRE(b.receive(to, 0) == 0);
            REQUIRE(a.send(from, {}) == 0);
            check(a.completion(), 0);
            b.pause(10ms);
        };
        deliver();
        CHECK(!b.readable(b.channel->fd));
        check(b.completion(), 0);
        REQUIRE(ibv_req_notify_cq(b.completions, 0) == 0);
        deliver();
        CHECK(b.wait_for([&] { return b.readable(b.channel->fd); }));
        b.verbs.drain_cq_events(b.channel);
        deliver();
        CHECK(!b.readable(b.channel->fd));
    });
}

TEST_CASE("a transition is refused out of order, or with an attribute too few or too many") {
    on_any_device([](Lab& lab, Side& a, Side& b) {
        ibv_qp* pair = a.make_pair();
        const ibv_qp_attr wanted = a.attributes_for(b, 1, {});
        CHECK(a.move(pair, IBV_QPS_RTS, rts_mask, wanted) == EINVAL);
        lab.expect_misuse("from INIT to RTS");
        CHECK(a.move(pair, IBV_QPS_RTR, rtr_mask, wanted) == EINVAL);
        lab.expect_misuse("without");
        CHECK(a.move(pair, IBV_QPS_RTR, rtr_mask | responder_mask | IBV_QP_SQ_PSN, wanted) ==
              EINVAL);
        lab.expect_misuse("do not belong");
        CHECK(a.move(pair, IBV_QPS_RTR, rtr_mask | responder_mask, wanted) == 0);
        CHECK(a.move(pair, IBV_QPS_RESET) == 0);
        CHECK(a.move(pair, IBV_QPS_ERR) == EINVAL);
    });
}

TEST_CASE("what is in use cannot be destroyed") {
    on_any_device([](Lab& lab, Side& a, Side& /*b*/) {
        ibv_qp_init_attr_ex recipe = a.pair_recipe();
        recipe.srq = a.make_shared_queue();
        a.make_pair(recipe);
        CHECK(a.verbs.destroy_srq(recipe.srq) == EBUSY);
        lab.expect_misuse("shared receive queue that is still in use");
        CHECK(a.verbs.destroy_cq(a.completions) == EBUSY);
        lab.expect_misuse("completion queue");
        CHECK(a.verbs.destroy_comp_channel(a.channel) == EBUSY);
        lab.expect_misuse("completion channel");
        CHECK(a.verbs.dealloc_pd(a.domain) == EBUSY);
        lab.expect_misuse("protection domain");
    });
}

TEST_CASE("a device refuses what it lacks") {
    on_any_device([](Lab& lab, Side& a, Side& /*b*/) {
        CHECK(a.verbs.open_device("absent") == nullptr);
        CHECK(a.verbs.open_xrcd(a.context) == nullptr);
        CHECK(errno == EOPNOTSUPP);
        ibv_qp_init_attr_ex recipe = a.pair_recipe();
        recipe.cap.max_inline_data = 1024;
        CHECK(a.verbs.create_qp_ex(a.context, &recipe) == nullptr);
        CHECK(a.verbs.reg_mr(a.domain, a.buffer.data(), 64, IBV_ACCESS_REMOTE_WRITE) == nullptr);
        lab.expect_misuse("remote but not local");
    });
}

}  // namespace shunt::device

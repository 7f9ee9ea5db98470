#include "tests/device/lab.hpp"

namespace shunt::device {

using runtime::Verbs;

namespace {

struct Receiver {
    explicit Receiver(Side& its_side)
        : side(its_side),
          domain(side.keep(side.verbs.open_xrcd(side.context), &Verbs::close_xrcd)),
          queue(side.make_shared_queue(domain)) {
        REQUIRE(side.verbs.get_srq_num(queue, &number) == 0);
        for (std::uint64_t id = 0; id < 4; ++id) REQUIRE(side.receive(queue, id) == 0);
    }

    ibv_qp* open(std::uint32_t pair) const {
        ibv_qp_open_attr wanted{
            IBV_QP_OPEN_ATTR_NUM | IBV_QP_OPEN_ATTR_XRCD | IBV_QP_OPEN_ATTR_TYPE, pair, domain,
            nullptr, IBV_QPT_XRC_RECV};
        return side.verbs.open_qp(side.context, &wanted);
    }

    Side& side;
    ibv_xrcd* domain;
    ibv_srq* queue;
    std::uint32_t number = 0;
};

/// Rank 0 sends to ranks 1 and 2 of another host, through a receive pair that rank 1 has made.
struct Shared {
    explicit Shared(SimulatedLab& its_lab)
        : lab(its_lab), sender(lab.side(0)), creator(lab.side(1)), joiner(lab.side(2)) {
        ibv_qp_init_attr_ex recipe = creator.side.pair_recipe(IBV_QPT_XRC_RECV);
        recipe.xrcd = creator.domain;
        from = sender.make_pair(IBV_QPT_XRC_SEND);
        to = creator.side.make_pair(recipe);
        number = to->qp_num;
        sender.connect(from, creator.side, number);
        creator.side.connect(to, sender, from->qp_num);
    }

    ibv_wc_status send(const Receiver& receiver, const ibv_mr* into = nullptr) {
        REQUIRE(sender.send(from, {.into = into, .xrc_queue = receiver.number}) == 0);
        return sender.completion().status;
    }

    SimulatedLab& lab;
    Side& sender;
    Receiver creator, joiner;
    ibv_qp *from = nullptr, *to = nullptr;
    std::uint32_t number = 0;
};

void with_xrc(const std::function<void(Shared&)>& test) {
    on_simulator(
        network_text("ib") + host_text(0, "xrc = true") + host_text(1, "xrc = true", "ranks = 2"),
        [&](SimulatedLab& lab) {
            Shared shared(lab);
            test(shared);
        });
}

}  // namespace

TEST_CASE("each XRC request names the process that it is for", "[simulator]") {
    with_xrc([](Shared& xrc) {
        CHECK(xrc.send(xrc.joiner) == IBV_WC_SUCCESS);
        CHECK(xrc.joiner.side.completion().qp_num == xrc.number);
        CHECK(xrc.creator.side.quiet());
        CHECK(xrc.send(xrc.creator) == IBV_WC_SUCCESS);
        check(xrc.creator.side.completion(), 0);
        CHECK(xrc.send(xrc.joiner, xrc.joiner.side.region) == IBV_WC_SUCCESS);
        CHECK(xrc.send(xrc.creator, xrc.joiner.side.region) == IBV_WC_REM_ACCESS_ERR);
    });
}

TEST_CASE("an XRC receive pair lasts as long as its last reference", "[simulator]") {
    with_xrc([](Shared& xrc) {
        ibv_qp* reference = xrc.joiner.side.keep(xrc.joiner.open(xrc.number), &Verbs::destroy_qp);
        CHECK(xrc.lab.peak_pairs(1) == 1);
        xrc.lab.strike("kind = 'kill'\nrank = 1");
        CHECK(xrc.send(xrc.joiner) == IBV_WC_SUCCESS);
        xrc.joiner.side.destroy(reference);
        CHECK(xrc.joiner.open(xrc.number) == nullptr);
        CHECK(xrc.send(xrc.joiner) == IBV_WC_RETRY_EXC_ERR);
    });
}

TEST_CASE("a send to an XRC queue that has gone fails the pair for everyone", "[simulator]") {
    with_xrc([](Shared& xrc) {
        CHECK(xrc.joiner.side.verbs.close_xrcd(xrc.joiner.domain) == EBUSY);
        xrc.lab.expect_misuse("XRC domain");
        xrc.joiner.side.destroy(xrc.joiner.queue);
        CHECK(xrc.send(xrc.joiner) == IBV_WC_REM_INV_REQ_ERR);
        CHECK(xrc.send(xrc.creator) == IBV_WC_WR_FLUSH_ERR);
        CHECK(xrc.creator.side.event() == IBV_EVENT_COMM_EST);
        CHECK(xrc.creator.side.event() == IBV_EVENT_QP_REQ_ERR);
    });
}

TEST_CASE("an XRC send pair takes no responder's attributes", "[simulator]") {
    with_xrc([](Shared& xrc) {
        CHECK(xrc.sender.move(xrc.sender.make_pair(IBV_QPT_XRC_SEND), IBV_QPS_RTR,
                              rtr_mask | responder_mask,
                              xrc.sender.attributes_for(xrc.creator.side, 1, {})) == EINVAL);
        xrc.lab.expect_misuse("do not belong");
    });
}

}  // namespace shunt::device

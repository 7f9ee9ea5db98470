// rdma_cm with the caller's own queue pairs.
#include "tests/device/lab.hpp"

namespace shunt::device {

using runtime::Verbs;

namespace {

struct News {
    rdma_cm_id* id = nullptr;
    int status = 0;
    rdma_conn_param parameters{};
    std::string data{};
};

struct Party {
    explicit Party(Side& its_side)
        : side(its_side),
          verbs(side.verbs),
          channel(side.keep(verbs.create_event_channel(), &Verbs::destroy_event_channel)),
          pair(side.make_pair()) {
        REQUIRE(verbs.create_id(channel, &id) == 0);
        side.keep(id, &Verbs::destroy_id);
    }

    News expect(rdma_cm_event_type type) {
        rdma_cm_event* event = nullptr;
        REQUIRE(side.wait_for([&] { return verbs.get_cm_event(channel, &event) == 0; }, 120s));
        News news{event->id, event->status, event->param.conn};
        if (news.parameters.private_data != nullptr) {
            news.data.assign(static_cast<const char*>(news.parameters.private_data),
                             news.parameters.private_data_len);
        }
        const std::string got = rdma_event_str(event->event);
        verbs.ack_cm_event(event);
        REQUIRE(got == rdma_event_str(type));
        return news;
    }

    /// Returns where it listens.
    sockaddr_in listen() {
        REQUIRE(verbs.bind_addr(id, reinterpret_cast<sockaddr*>(&side.address)) == 0);
        REQUIRE(verbs.listen(id, 8) == 0);
        return id->route.addr.src_sin;
    }

    void resolve(sockaddr_in to) {
        REQUIRE(verbs.resolve_addr(id, reinterpret_cast<sockaddr*>(&side.address),
                                   reinterpret_cast<sockaddr*>(&to), 5000) == 0);
        expect(RDMA_CM_EVENT_ADDR_RESOLVED);
        REQUIRE(verbs.resolve_route(id, 5000) == 0);
        expect(RDMA_CM_EVENT_ROUTE_RESOLVED);
    }

    int offer(int (Verbs::*call)(rdma_cm_id*, rdma_conn_param*), const std::string& data) {
        rdma_conn_param parameters{
            data.data(), static_cast<std::uint8_t>(data.size()), 0, 0, 0, 6, 7, 0, pair->qp_num};
        return (verbs.*call)(id, &parameters);
    }

    /// From now on `id` is that of the request.
    News take_request() {
        News request = expect(RDMA_CM_EVENT_CONNECT_REQUEST);
        id = side.keep(request.id, &Verbs::destroy_id);
        return request;
    }

    /// Returns the attributes of RTR.
    ibv_qp_attr prepare() {
        std::array<ibv_qp_attr, 3> steps{};
        for (int state = IBV_QPS_INIT; ibv_qp_attr & step : steps) {
            int mask = 0;
            step.qp_state = static_cast<ibv_qp_state>(state++);
            REQUIRE(verbs.init_qp_attr(id, &step, &mask) == 0);
            REQUIRE(verbs.modify_qp(pair, &step, mask) == 0);
        }
        return steps[1];
    }

    Side& side;
    Verbs& verbs;
    rdma_event_channel* channel;
    ibv_qp* pair;
    rdma_cm_id* id = nullptr;
};

std::string padded(std::string data, std::size_t bytes) {
    data.resize(bytes);
    return data;
}

}  // namespace

TEST_CASE("rdma_cm connects two queue pairs, and pads their private data") {
    on_any_device([](Lab& /*lab*/, Side& a, Side& b) {
        Party active(a), passive(b);
        active.resolve(passive.listen());
        CHECK(active.id->port_num == 1);
        CHECK(active.id->verbs != a.context);
        CHECK(std::string(active.id->verbs->device->name) == a.context->device->name);
        REQUIRE(active.offer(&Verbs::connect, "ask") == 0);

        const News request = passive.take_request();
        CHECK(request.data == padded("ask", 56));
        CHECK(request.parameters.qp_num == active.pair->qp_num);
        const ibv_qp_attr ready = passive.prepare();
        CHECK(ready.min_rnr_timer == 0);
        CHECK(ready.path_mtu == b.port.active_mtu);
        REQUIRE(passive.offer(&Verbs::accept, "answer") == 0);

        CHECK(active.expect(RDMA_CM_EVENT_CONNECT_RESPONSE).data == padded("answer", 196));
        CHECK(active.prepare().dest_qp_num == passive.pair->qp_num);
        REQUIRE(a.verbs.establish(active.id) == 0);
        passive.expect(RDMA_CM_EVENT_ESTABLISHED);
        REQUIRE(a.send(active.pair, {.id = 1, .bytes = 5000, .into = b.region}) == 0);
        check(a.completion(), 1);
        REQUIRE(b.send(passive.pair, {.id = 2, .bytes = 9000, .into = a.region}) == 0);
        check(b.completion(), 2);
        CHECK(a.holds_start_of(b, 9000));

        a.destroy(active.id);
        passive.expect(RDMA_CM_EVENT_DISCONNECTED);
    });
}

TEST_CASE("a rejection says whether anyone listens") {
    on_any_device([](Lab& /*lab*/, Side& a, Side& b) {
        Party active(a), late(a), passive(b);
        const sockaddr_in address = passive.listen();
        const rdma_cm_id* listener = passive.id;
        active.resolve(address);
        REQUIRE(active.offer(&Verbs::connect, "") == 0);
        passive.take_request();
        REQUIRE(b.verbs.reject(passive.id, "no", 2) == 0);
        const News refusal = active.expect(RDMA_CM_EVENT_REJECTED);
        CHECK(refusal.status == 28);
        CHECK(refusal.data == padded("no", 148));

        b.destroy(listener);
        late.resolve(address);
        REQUIRE(late.offer(&Verbs::connect, "") == 0);
        CHECK(late.expect(RDMA_CM_EVENT_REJECTED).status == 8);
    });
}

TEST_CASE("a request carries 56 bytes at most") {
    on_any_device([](Lab& lab, Side& a, Side& b) {
        Party active(a), passive(b);
        active.resolve(passive.listen());
        CHECK(active.offer(&Verbs::connect, std::string(57, 'x')) == -1);
        lab.expect_misuse("57 bytes of private data");
    });
}

TEST_CASE("both ends learn the slowest hop on InfiniBand, and no rate on RoCE", "[simulator]") {
    const std::string type = GENERATE("ib", "eth");
    const std::string cluster = network_text(type) + network_text(type, "far") +
                                "[[link]]\nbetween = ['net', 'far']\nspeed = '4xSDR'\n" +
                                host_text(0) + host_text(1, "speed = '4xDDR'", "", "far");
    on_simulator(cluster, [&](SimulatedLab& lab) {
        const int rate = type == "ib" ? IBV_RATE_10_GBPS : IBV_RATE_MAX;
        Party active(lab.side(0)), passive(lab.side(1));
        active.resolve(passive.listen());
        CHECK(active.id->route.path_rec->rate == rate);
        REQUIRE(active.offer(&Verbs::connect, "") == 0);
        passive.take_request();
        CHECK(passive.id->route.path_rec->rate == rate);
        CHECK(passive.prepare().ah_attr.static_rate == rate);
        REQUIRE(passive.offer(&Verbs::accept, "") == 0);
        active.expect(RDMA_CM_EVENT_CONNECT_RESPONSE);
        CHECK(active.prepare().ah_attr.static_rate == rate);
    });
}

TEST_CASE("the kernel makes up for a message that is dropped, repeated or late", "[simulator]") {
    const std::string message = GENERATE("connect", "accept", "establish");
    const std::string action = GENERATE("'drop'", "'repeat'", "'delay'\nlatency = '9s'");
    CAPTURE(message, action);
    on_simulator(two_hosts("ib"), [&](SimulatedLab& lab) {
        Side &a = lab.side(0), &b = lab.side(1);
        Party active(a), passive(b);
        active.resolve(passive.listen());
        lab.strike("kind = 'drop-handshake'\nmessage = 'rdmacm " + message +
                   "'\naction = " + action + (message == "accept" ? "\nrank = 1" : "\nrank = 0"));
        const Time start = a.platform.now();
        a.platform.trace(1, 2, 3, "rdmacm connect");
        REQUIRE(active.offer(&Verbs::connect, "") == 0);
        passive.take_request();
        b.platform.trace(1, 3, 2, "rdmacm accept");
        REQUIRE(passive.offer(&Verbs::accept, "") == 0);
        active.expect(RDMA_CM_EVENT_CONNECT_RESPONSE);
        a.platform.trace(1, 2, 3, "rdmacm establish");
        REQUIRE(a.verbs.establish(active.id) == 0);
        passive.expect(RDMA_CM_EVENT_ESTABLISHED);
        CHECK((a.platform.now() - start > 4s) == (action != "'repeat'"));
        a.pause(20s);
        CHECK(!a.readable(active.channel->fd));
        CHECK(!b.readable(passive.channel->fd));
    });
}

TEST_CASE("a silent peer is unreachable only after 98 s", "[simulator]") {
    on_simulator(two_hosts("eth"), [](SimulatedLab& lab) {
        Party active(lab.side(0)), passive(lab.side(1));
        active.resolve(passive.listen());
        lab.strike("kind = 'black-hole'\nport = 'node1:p0'");
        REQUIRE(active.offer(&Verbs::connect, "") == 0);
        active.side.pause(95s);
        CHECK(!active.side.readable(active.channel->fd));
        CHECK(active.expect(RDMA_CM_EVENT_UNREACHABLE).status == -ETIMEDOUT);
    });
}

}  // namespace shunt::device

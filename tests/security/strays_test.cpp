// A stranger on the fabric, who has also read the control channel, gets to a rail before its peer.
#include "actors/verbs/verbs_actor.hpp"
#include "api/core.hpp"
#include "sim/run/run.hpp"
#include "tests/device/side.hpp"
#include "tests/verbs/fixture.hpp"

namespace shunt::sim {
namespace {

using runtime::decode;
using runtime::Verbs;

/// What an eavesdropper learns of the rail between ranks 0 and 1.
struct Overheard {
    std::uint64_t ticket = 0;
    std::optional<actors::VerbsOffer> acceptor;
    Peer acceptor_rank = -1;

    void listen(Peer rank, ConstBytes bytes) {
        const auto message =
            decode<actors::ControlMessage>(runtime::Decoder(bytes).next<runtime::Blob>());
        const auto* for_rail = message ? std::get_if<actors::RailMessage>(&*message) : nullptr;
        if (for_rail == nullptr) return;
        if (const auto* proposal = std::get_if<actors::RailProposal>(&for_rail->content))
            ticket = proposal->ticket;
        if (const auto* agreement = std::get_if<actors::RailAgreement>(&for_rail->content)) {
            acceptor = decode<actors::VerbsOffer>(agreement->offer);
            acceptor_rank = rank;
        }
    }
};

/// Each returns how many of its messages must be counted as a stranger's.
int send_datagrams(device::Side& side, const Overheard& heard) {
    using actors::CmMessage;
    ibv_qp* pair = side.make_pair(IBV_QPT_UD);
    ibv_ah_attr way{};
    way.port_num = 1;
    way.dlid = heard.acceptor->address.lid;
    device::Sending sending{
        .bytes = CmMessage::size,
        .address = side.keep(side.verbs.create_ah(side.domain, &way), &Verbs::destroy_ah),
        .to_pair = heard.acceptor->meeting_point,
        .to_qkey = 0x53484e54};
    int count = 0;
    const auto send = [&] {
        count +=
            side.send(pair, sending) == 0 && side.completion().status == IBV_WC_SUCCESS ? 1 : 0;
    };
    send();  // The buffer starts as noise.
    for (const CmMessage::Kind kind :
         {CmMessage::Kind::req, CmMessage::Kind::rej, CmMessage::Kind::dreq}) {
        const CmMessage message{kind, heard.ticket, {pair->qp_num, 1}, heard.acceptor->address.mtu};
        std::ranges::copy(message.pack(true), side.buffer.begin());
        send();
    }
    sending.bytes = 10;
    send();
    return count;
}

int request_connection(device::Side& side, const Overheard& heard) {
    Verbs& verbs = side.verbs;
    rdma_event_channel* channel =
        side.keep(verbs.create_event_channel(), &Verbs::destroy_event_channel);
    const auto next_event = [&] {
        rdma_cm_event* event = nullptr;
        REQUIRE(side.wait_for([&] { return verbs.get_cm_event(channel, &event) == 0; }));
        const rdma_cm_event_type kind = event->event;
        verbs.ack_cm_event(event);
        return kind;
    };
    rdma_cm_id* id = nullptr;
    REQUIRE(verbs.create_id(channel, &id) == 0);
    side.keep(id, &Verbs::destroy_id);
    sockaddr_in to{AF_INET,
                   htons(static_cast<std::uint16_t>(heard.acceptor->meeting_point)),
                   {htonl(0x0a000001 + static_cast<std::uint32_t>(heard.acceptor_rank))},
                   {}};
    REQUIRE(verbs.resolve_addr(id, nullptr, reinterpret_cast<sockaddr*>(&to), 1000) == 0);
    REQUIRE(next_event() == RDMA_CM_EVENT_ADDR_RESOLVED);
    REQUIRE(verbs.resolve_route(id, 1000) == 0);
    REQUIRE(next_event() == RDMA_CM_EVENT_ROUTE_RESOLVED);
    rdma_conn_param parameters{side.buffer.data(), 16, 0, 0, 0, 6, 7, 0, side.make_pair()->qp_num};
    REQUIRE(verbs.connect(id, &parameters) == 0);
    CHECK(next_event() == RDMA_CM_EVENT_REJECTED);
    return 1;
}

TEST_CASE("a stranger's UD and rdma_cm messages are counted, and change nothing") {
    const std::string handshake = GENERATE("cm", "rdmacm");
    CAPTURE(handshake);
    std::string text =
        "[[network]]\nname = 'fabric'\ntype = 'ib'\n[[host]]\nname = 'node'\ncount = 3\n"
        "port = [{ name = 'ib0', network = 'fabric', speed = '4xDDR', verbs = 'dev0', address = "
        "'10.0.0.1/24' }]\n";
    for (const int rank : {0, 1}) {
        text += fmt::format(
            "[[fault]]\nat = '0s'\nkind = 'drop-handshake'\nrank = {}\nmessage = '{}'\n"
            "action = 'delay'\nlatency = '20ms'\n",
            rank, handshake == "cm" ? "cm REQ" : "rdmacm connect");
    }
    const Cluster cluster = parse_cluster(text);
    const RunOptions options{.options = {.enable = "verbs", .handshake = handshake}};
    Overheard heard;
    int sent = 0;
    std::uint64_t counted = 0;
    Run run(cluster, "test", options, [&](Endpoint& self) {
        // Rank 2 only lends the stranger its host.
        if (self.rank() == 2) {
            device::Side side(*core_of(self).platform, "dev0");
            REQUIRE(side.wait_for([&] { return heard.acceptor.has_value(); }));
            sent = (handshake == "cm" ? send_datagrams : request_connection)(side, heard);
            return;
        }
        const Peer other = 1 - self.rank();
        self.sleep_for(1ms).wait().check();
        std::array requests{self.send(other, 1, ConstBytes{}), self.recv(other, 1, Bytes{})};
        wait_all(requests).check();
        CHECK(self.route(other).rails.at(0).handshake == handshake);
        counted += self.stats().strangers_dropped;
    });
    int proposals = 0;
    run.tamper = [&](Peer rank, Bytes bytes) {
        const std::uint64_t before = heard.ticket;
        heard.listen(rank, bytes);
        proposals += heard.ticket != before ? 1 : 0;
    };
    const Result result = run.execute();
    check_passed(result);
    CHECK(sent == (handshake == "cm" ? 5 : 1));
    CHECK(counted == static_cast<std::uint64_t>(sent));
    CHECK(proposals == 1);
    CHECK(result.failovers == 0);
}

}  // namespace
}  // namespace shunt::sim

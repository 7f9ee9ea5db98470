#include "actors/handshake/rail_actor.hpp"

#include <fmt/core.h>

#include "actors/ofi/ofi_actor.hpp"
#include "actors/verbs/verbs_actor.hpp"
#include "runtime/support/overloaded.hpp"

namespace shunt::actors {

namespace {

using namespace std::chrono_literals;

constexpr Duration first_resend = 25ms, longest_resend = 200ms;
/// The peer may have to open its device first. From then on the acceptor outwaits the dialler.
constexpr Duration agree_patience = 10s, dialler_patience = 2s, acceptor_patience = 3s;
constexpr Duration parting_patience = 500ms;

}  // namespace

Ref<RailProtocol> spawn_rail_actor(Station& station, RailOrder order) {
    const auto monitor = [connection = order.connection, id = order.id](const std::string& what) {
        connection.send(RailEnded{id, what, false});
    };
    const auto make = order.path.transport == "ofi" ? make_ofi_actor : make_verbs_actor;
    return station.system->spawn<RailProtocol>(make(station, std::move(order)), monitor);
}

void RailActor::start() {
    if (!order_.dials) return;
    nonce_ = station_.random<Nonce>();
    keys_ = rail_keys(order_.secret, nonce_);
    if (!take_resources()) return;
    propose();
    enter(Stage::proposing, agree_patience);
}

bool RailActor::take_resources() {
    try {
        offer_ = open();
    } catch (const Error& error) {
        fail(error.what(), error.code() != Errc::no_route);
    }
    return !finished;
}

void RailActor::propose() const {
    tell("propose", RailProposal{order_.path, nonce_, keys_.ticket, offer_});
}

void RailActor::on_propose(const RailProposal& proposal) {
    if (order_.dials || stage_ > Stage::proving) return;
    if (agreed()) {
        tell("agree", RailAgreement{offer_});
        return resend();  // Without the agreement, the dialler has ignored our steps.
    }
    nonce_ = proposal.nonce;
    // Endpoints that connected to each other at once hold each other's secrets.
    if (rail_keys(order_.secret, nonce_).ticket != proposal.ticket) order_.secret = station_.secret;
    keys_ = rail_keys(order_.secret, nonce_);
    if (keys_.ticket != proposal.ticket) return fail("the proposal was made with another key");
    if (!take_resources()) return;
    tell("agree", RailAgreement{offer_});
    enter(Stage::connecting, acceptor_patience);
    begin(proposal.offer);
}

void RailActor::on(RailMessage& message) {
    std::visit(runtime::Overloaded{
                   [&](const RailProposal& proposal) { on_propose(proposal); },
                   [&](const RailAgreement& agreement) {
                       if (!order_.dials || agreed()) return;
                       enter(Stage::connecting, dialler_patience);
                       begin(agreement.offer);
                   },
                   [&](const RailStep& step) {
                       if (agreed() && !parting()) on_step(step.bytes);
                   },
                   [&](const RailShare& share) {
                       station_.bridge.commands.push(
                           runtime::Pace{order_.peer, order_.id, share.bits_per_second});
                   },
               },
               message.content);
}

void RailActor::enter(Stage stage, Duration patience) {
    stage_ = stage;
    resend_interval_ = first_resend;
    resend_at_ = station_.platform.now() + first_resend;
    set_deadline(patience);
}

void RailActor::set_deadline(Duration patience) {
    deadline_ = station_.platform.now() + patience;
    set_alarm();
}

void RailActor::set_alarm() {
    alarm_.set(self, station_.platform.now(), std::min(deadline_, resend_at_));
}

void RailActor::on(Wake& /*wake*/) {
    const Time now = station_.platform.now();
    if (now >= deadline_) {
        finished = parting();
        return fail(
            stage_ == Stage::proposing ? "the peer did not answer on the control channel"
            : stage_ == Stage::connecting
                ? fmt::format("the {} handshake got no answer", order_.path.handshake)
                : "it connects but carries no full packet, so the path or its MTU is wrong");
    }
    if (now >= resend_at_) {
        resend_interval_ = std::min(2 * resend_interval_, longest_resend);
        resend_at_ = now + resend_interval_;
        agreed() ? resend() : propose();
    }
    set_alarm();
}

void RailActor::on(Repeat& /*repeat*/) {
    if (resend_at_ == runtime::never) return;
    resend_at_ = station_.platform.now();
    self.send(Wake{});
}

void RailActor::connected(std::unique_ptr<runtime::Rail> rail, RailInfo facts, bool report_load) {
    stage_ = Stage::proving;
    order_.connection.send(
        RailConnected{order_.id, std::make_shared<std::unique_ptr<runtime::Rail>>(std::move(rail)),
                      std::move(facts), report_load});
}

void RailActor::on(runtime::RailProven& /*proven*/) {
    if (parting()) return;
    stage_ = Stage::up;
    deadline_ = resend_at_ = runtime::never;
}

void RailActor::fail(const std::string& reason, bool declined) {
    if (parting()) return;
    order_.connection.send(RailEnded{order_.id, reason, declined});
    end();
}

void RailActor::on(Abandon& /*abandon*/) {
    if (!parting()) end();
}

void RailActor::end() {
    if (agreed() && part()) return enter(Stage::parting, parting_patience);
    finished = true;
}

void RailActor::trace(std::string_view name) const {
    station_.platform.trace(keys_.ticket, station_.locator, order_.remote->contact.locator, name);
}

void RailActor::tell(std::string name, RailMessage::Content content) const {
    order_.connection.send(
        TellPeer{{order_.id, std::move(content)}, keys_.ticket, std::move(name)});
}

Seal RailActor::seal(ConstBytes message, bool of_dialler) const {
    return rail_seal(order_.secret, nonce_, message, of_dialler);
}

runtime::PacketTerms RailActor::packet_terms(std::uint32_t window, std::uint32_t peer_window,
                                             std::size_t mtu) const {
    return {order_.dials,
            keys_.tokens[order_.dials ? 0 : 1],
            keys_.tokens[order_.dials ? 1 : 0],
            window,
            peer_window,
            mtu};
}

}  // namespace shunt::actors

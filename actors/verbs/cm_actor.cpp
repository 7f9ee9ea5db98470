#include "actors/verbs/cm.hpp"
#include "actors/verbs/verbs_actor.hpp"

namespace shunt::actors {

namespace {

/// With more handshakes than this under way on the port, a reply may take a while.
constexpr int busy_handshakes = 8;
constexpr Duration patience_after_mra = std::chrono::seconds(8);

class CmActor final : public VerbsActor {
public:
    using VerbsActor::VerbsActor;

    using VerbsActor::on;
    void on(Datagram& datagram) override {
        const ConstBytes bytes = datagram.bytes;
        if (!agreed()) return;
        if (!is_seal(bytes.subspan(CmMessage::sealed_size),
                     seal(bytes.first(CmMessage::sealed_size), !order_.dials)))
            return port_->count_stranger();
        if (const std::optional message = CmMessage::unpack(bytes))
            perform(machine_->on(*message, port_->connecting > busy_handshakes));
    }

    /// The acceptor's turn to connect its queue pair.
    void on(Resume& /*resume*/) override {
        if (parting()) return;
        try {
            connect();
        } catch (const Error& error) {
            Cm::Actions actions = machine_->on_prepared(false);
            actions.failure = error.what();
            return perform(actions);
        }
        perform(machine_->on_prepared(true));
    }

private:
    std::uint32_t prepare() override {
        datagrams_ = port_->datagrams();
        details_ = make_sender(IBV_QPT_RC);
        return datagrams_->number();
    }

    void shake_hands() override {
        machine_.emplace(order_.dials, CmMessage{{}, ticket(), details_, mtu_, rate_.static_rate});
        peer_ = datagrams_->address(way_);
        resend();
    }

    void resend() override { perform(machine_->on_timer()); }

    bool part() override {
        if (!machine_) return false;
        const Cm::Actions actions = machine_->disconnect();
        if (actions.send) send(*actions.send);
        return !actions.closed;
    }

    void connect() {
        parts_.sender->connect(path_to(peer_details_));
        set_pacer();
    }

    void send(const CmMessage& message) {
        CmMessage::Packed packed = message.pack(order_.dials);
        std::ranges::copy(seal(std::span(packed).first(CmMessage::sealed_size), order_.dials),
                          packed.begin() + CmMessage::sealed_size);
        trace(message.name());
        datagrams_->send(peer_, theirs_.meeting_point, packed);
    }

    void perform(const Cm::Actions& actions) {
        if (actions.connect) {
            peer_details_ = *actions.connect;
            // The acceptor first lets other handshakes have their datagrams answered.
            order_.dials ? connect() : self.send(Resume{});
        }
        if (actions.send) send(*actions.send);
        if (actions.wait_longer) set_deadline(patience_after_mra);
        if (actions.connected) hand_over();
        if (!actions.failure.empty()) fail(std::string(actions.failure));
        finished |= actions.closed;
    }

    std::shared_ptr<Datagrams> datagrams_;
    Datagrams::Address peer_;
    QpDetails details_, peer_details_;
    std::optional<Cm> machine_;
};

}  // namespace

std::unique_ptr<RailActor> make_cm_actor(Station& station, RailOrder order) {
    return std::make_unique<CmActor>(station, std::move(order));
}

}  // namespace shunt::actors

#include "actors/verbs/verbs_actor.hpp"
#include "actors/verbs/xoob.hpp"

namespace shunt::actors {

namespace {

using runtime::QueuePair;

class XoobActor final : public VerbsActor {
public:
    using VerbsActor::VerbsActor;
    ~XoobActor() override {
        if (connecting_sender_) wake_others();
    }

    using VerbsActor::on;
    void on(Resume& /*resume*/) override { shake_hands(); }

private:
    std::uint32_t prepare() override {
        parts_.receives = &port_->hub->xrc_receives();
        return 0;
    }

    RdmaPort::XrcSender& shared() const {
        return port_->xrc_senders[{order_.remote->card.host_id, order_.path.remote_port}];
    }

    void wake_others() {
        connecting_sender_ = false;
        for (const auto& actor : std::exchange(shared().waiting, {})) actor.send(Resume{});
    }

    /// Finds the send queue pair for the peer's host, or waits for it, or makes it.
    void shake_hands() override {
        RdmaPort::XrcSender& sender = shared();
        const std::shared_ptr<QueuePair> pair = sender.pair.lock();
        if (!pair || pair->wrecked()) {
            const QpDetails details = make_sender(IBV_QPT_XRC_SEND);
            set_pacer();
            sender.pair = parts_.sender;
            sender.receiver.reset();
            connecting_sender_ = true;
            perform(machine_.on_own_sender(details));
        } else if (sender.receiver) {
            parts_.sender = pair;
            perform(machine_.on_shared_sender(*sender.receiver));
        } else {
            sender.waiting.push_back(self);
        }
    }

    void resend() override { perform(machine_.on_timer()); }

    void on_step(ConstBytes step) override {
        if (const auto message = runtime::decode<Xoob::Message>(step))
            perform(machine_.on(*message));
    }

    void open_receiver(std::uint32_t number) {
        try {
            parts_.receiver = std::make_shared<QueuePair>(*port_->hub, number);
        } catch (const Error&) {
            // It has ended with the last process that held it. The answer says so.
        }
    }

    void perform(const Xoob::Actions& actions) {
        if (actions.make_receiver) {
            parts_.receiver = std::make_shared<QueuePair>(*port_->hub, IBV_QPT_XRC_RECV, 0);
            parts_.receiver->connect(path_to(*actions.make_receiver));
        }
        if (actions.open_receiver) open_receiver(*actions.open_receiver);
        if (actions.make_receiver || actions.open_receiver) {
            return perform(machine_.on_receiver(
                parts_.receiver ? std::optional(parts_.receiver->number()) : std::nullopt,
                parts_.receives->number()));
        }
        if (actions.connect_sender) {
            parts_.sender->connect(path_to({*actions.connect_sender}));
            shared().receiver = actions.connect_sender;
            wake_others();
        }
        if (actions.start_over) {
            if (shared().pair.lock() == std::exchange(parts_.sender, nullptr))
                shared().pair.reset();
            shake_hands();
        }
        if (actions.send) tell_step(*actions.send);
        if (actions.connected) {
            parts_.target = machine_.target();
            hand_over();
        }
    }

    Xoob machine_;
    bool connecting_sender_ = false;
};

}  // namespace

std::unique_ptr<RailActor> make_xoob_actor(Station& station, RailOrder order) {
    return std::make_unique<XoobActor>(station, std::move(order));
}

}  // namespace shunt::actors

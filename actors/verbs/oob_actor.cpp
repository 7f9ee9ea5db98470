#include "actors/verbs/oob.hpp"
#include "actors/verbs/verbs_actor.hpp"

namespace shunt::actors {

namespace {

class OobActor final : public VerbsActor {
public:
    using VerbsActor::VerbsActor;

private:
    std::uint32_t prepare() override {
        machine_.emplace(order_.dials, make_sender(IBV_QPT_RC));
        return 0;
    }

    void shake_hands() override { resend(); }
    void resend() override { perform(machine_->on_timer()); }

    void on_step(ConstBytes step) override {
        if (const auto message = runtime::decode<Oob::Message>(step))
            perform(machine_->on(*message));
    }

    void perform(const Oob::Actions& actions) {
        if (actions.connect) {
            parts_.sender->connect(path_to(*actions.connect));
            set_pacer();
            hand_over();
        }
        if (actions.send) tell_step(*actions.send);
    }

    std::optional<Oob> machine_;
};

}  // namespace

std::unique_ptr<RailActor> make_oob_actor(Station& station, RailOrder order) {
    return std::make_unique<OobActor>(station, std::move(order));
}

}  // namespace shunt::actors

#include "actors/selector/selector_actor.hpp"

namespace shunt::actors {

namespace {

/// The card as it might be with every port up. A port that is down may have lost its addresses, so
/// it gets made-up ones that end in `host`.
Card at_its_best(Card card, const std::string& host) {
    for (runtime::Port& port : card.ports) {
        if (std::exchange(port.up, true)) continue;
        port.addresses.push_back(*runtime::Cidr::parse("192.0.2." + host + "/24"));
        port.addresses.push_back(*runtime::Cidr::parse("2001:db8::" + host + "/64"));
    }
    return card;
}

class SelectorActor final : public Actor<SelectorProtocol> {
public:
    bool can_repeat() const override { return true; }

    void on(SelectRoute& request) override {
        const Card& local = request.local->card;
        const Card& remote = request.remote->card;
        RouteSelected answer{
            request.question, select_route(local, remote, request.failures), {}, false};
        if (!request.failures.empty()) {
            const Route unfailed = select_route(local, remote);
            answer.unfailed = unfailed.rails;
            answer.unfailed.insert(answer.unfailed.end(), unfailed.standby.begin(),
                                   unfailed.standby.end());
        }
        if (answer.route.rails.empty()) {
            std::erase_if(request.failures,
                          [](const RailFailure& failure) { return !failure.lasting; });
            answer.none_possible =
                select_route(at_its_best(local, "1"), at_its_best(remote, "2"), request.failures)
                    .rails.empty();
        }
        request.asker.send(std::move(answer));
    }
};

}  // namespace

Ref<SelectorProtocol> spawn_selector_actor(Station& station) {
    return station.system->spawn<SelectorProtocol>(std::make_unique<SelectorActor>(),
                                                   station.stop_on_failure("selector"));
}

}  // namespace shunt::actors

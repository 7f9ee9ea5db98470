#include "actors/selector/selector_actor.hpp"

namespace shunt::actors {

namespace {

/// The card as it would be if every port were up.
Card at_its_best(Card card) {
    for (runtime::Port& port : card.ports) port.up = true;
    return card;
}

class SelectorActor final : public Actor<SelectorProtocol> {
public:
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
            // Only shm fails for good: what stopped its set-up will not pass.
            std::erase_if(request.failures,
                          [](const RailFailure& failure) { return failure.transport != "shm"; });
            answer.none_possible =
                select_route(at_its_best(local), at_its_best(remote), request.failures)
                    .rails.empty();
        }
        request.asker.send(std::move(answer));
    }
};

}  // namespace

Ref<SelectorProtocol> spawn_selector_actor(Station& station) {
    return station.system->spawn<SelectorProtocol>(std::make_unique<SelectorActor>(),
                                                   station.log_failure("selector"));
}

}  // namespace shunt::actors

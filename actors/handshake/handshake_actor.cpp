#include "actors/handshake/handshake_actor.hpp"

#include "runtime/rails/stream_rail.hpp"

namespace shunt::actors {

std::shared_ptr<Wire> HandshakeActor::make_wire(std::unique_ptr<Stream> stream) {
    return std::make_shared<Wire>(station_.platform, station_.reactor, std::move(stream),
                                  [actor = self] { actor.send(Ready{}); });
}

void HandshakeActor::set_deadline(Duration patience) {
    deadline_ = runtime::after(station_.platform.now(), patience);
    if (patience != forever) self.send(Wake{}, patience);
}

void HandshakeActor::trace(std::string_view message) {
    station_.platform.trace(number_, station_.locator, outcome_.peer, message);
}

void HandshakeActor::complete() {
    const Introduction& introduction = outcome_.introduction;
    proven_ = true;
    wire_->trust();
    if (introduction.purpose != Purpose::rail) {
        outcome_.wire = wire_;
        return end(Result::proven);
    }
    std::unique_ptr<runtime::Rail> rail;
    if (introduction.path.is_shm()) {
        if (!shm_) {
            // If one end gave up while the other went on, messages would go where nobody reads.
            set_deadline(forever);
            trace("ring and pool");
            shm_.emplace(station_, *wire_);
        }
        if (!shm_->advance()) {
            if (wire_->error()) end(Result::unanswered, wire_->error().message());
            return;
        }
        if (!shm_->problem().empty()) return end(Result::declined, shm_->problem());
        rail = shm_->make_rail();
    } else {
        if (!wire_->flush()) return;
        rail = std::make_unique<runtime::StreamRail>(wire_->release());
    }
    outcome_.rail = std::make_shared<std::unique_ptr<runtime::Rail>>(std::move(rail));
    end(Result::proven);
}

void HandshakeActor::end(Result result, std::string reason) {
    outcome_.result = result;
    outcome_.reason = std::move(reason);
    if (owner_) owner_(std::move(outcome_));
    finished = true;
}

}  // namespace shunt::actors

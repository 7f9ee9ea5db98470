// The rare ways in which a request starts, and how it is cancelled.
#include <fmt/core.h>

#include "runtime/engine/engine.hpp"

namespace shunt::runtime {

using Stage = Operation::Stage;

bool Engine::refuse(Operation& operation, bool with_no_peer) {
    if (with_no_peer) {
        operation.status.peer = -1;
        operation.status.size = 0;
        work_.operations.finish(operation);
    } else if (closed_) {
        work_.operations.fail(operation, Errc::closed);
    } else if (over_limit()) {
        work_.operations.fail(
            operation,
            {Errc::limit_reached, fmt::format("an endpoint holds at most {} requests; wait for "
                                              "some, and destroy those that are done",
                                              Operations::limit)});
    }
    return with_no_peer || closed_ || over_limit();
}

void Engine::start_unusual_send(Operation& operation, Destination to) {
    if (refuse(operation, to.is_none())) return;
    Session* found = session(to.peer());
    if (found == nullptr) {
        work_.operations.fail(operation, {Errc::invalid_peer, no_such_peer(to.peer())});
    } else if (found->usable()) {
        found->send(operation);
    } else {
        work_.operations.fail(operation, found->failure());
    }
}

void Engine::start_unusual_receive(Operation& operation, Source from) {
    if (refuse(operation, from.is_none())) return;
    const Session* found = from.is_any() ? nullptr : session(from.peer());
    if (found == nullptr && !from.is_any()) {
        work_.operations.fail(operation, {Errc::invalid_peer, no_such_peer(from.peer())});
        return;
    }
    // What we have sent ourselves is as good as here.
    if (from.is_any()) work_.poller.poll_hot();
    if (take_early(operation)) return;
    if (found != nullptr && found->usable()) {
        post(operation);
    } else {
        work_.operations.fail(operation, found != nullptr ? found->failure() : nobody_left());
    }
}

void Engine::deliver_early(Operation& operation, EarlyMessage& message) {
    add_session(message.arrival.label.peer).deliver_early(operation, message);
}

void Engine::start_claimed(Operation& operation, Claim claim, Duration timeout) {
    operation.status.peer = -1;
    operation.status.size = operation.status.data = 0;
    try {
        if (refuse(operation, false)) return;
        if (const auto entry = work_.claims.extract(claim)) {
            deliver_early(operation, *entry.mapped());
            set_timeout(operation, timeout);
        } else {
            work_.operations.fail(
                operation,
                {Errc::invalid_argument, "the claim was received already, or no probe made it"});
        }
    } catch (const std::bad_alloc&) {
        abort_start(operation);
    }
}

void Engine::abort_start(Operation& operation) {
    work_.reserve.spend();
    if (operation.stage == Stage::posted) withdraw(operation);
    if (operation.stage == Stage::ended || operation.stage >= Stage::sleeping)
        return work_.operations.fail_for_memory(operation);
    cancel(operation, Errc::limit_reached);
    if (operation.status.error) operation.status.cause = work_.operations.no_memory().cause;
}

Operation& Engine::start_other(Stage stage, Duration timeout) {
    Operation& operation = prepare(Operation::Action::receive, 0, 0, {});
    operation.status = {};
    operation.stage = stage;
    try {
        if (!refuse(operation, false)) set_timeout(operation, timeout);
    } catch (const std::bad_alloc&) {
        abort_start(operation);
    }
    return operation;
}

Operation& Engine::start_registration(ConstBytes memory) {
    Operation& operation = start_other(Stage::registered, forever);
    operation.buffer = const_cast<std::byte*>(memory.data());
    operation.capacity = memory.size();
    if (operation.stage != Stage::ended) work_.poller.hubs.remember(memory);
    return operation;
}

Operation& Engine::start_collective(Collective::Plan&& plan, Duration timeout) {
    Operation& operation = start_other(Stage::collective, timeout);
    if (operation.stage == Stage::ended) return operation;
    const std::uint64_t number = collectives_started_++;
    operation.transfer = number;
    Collective& collective =
        work_.reserve
            .insist([&] {
                return collectives_.try_emplace(number, *this, operation, number, std::move(plan))
                    .first;
            })
            ->second;
    if (collective.start()) collectives_.erase(number);
    advance_collectives();
    return operation;
}

void Engine::advance_collectives() {
    while (Operation* step = work_.operations.take_ready_step()) {
        Collective& collective = *step->collective;
        if (collective.on_ended(*step)) collectives_.erase(collective.number());
    }
}

void Engine::set_timeout(Operation& operation, Duration timeout) {
    if (operation.stage == Stage::ended || timeout == forever) return;
    work_.operations.set_deadline(operation,
                                  after(work_.platform.now(), std::max(timeout, Duration::zero())));
}

void Engine::cancel(Operation& operation, Errc reason) {
    switch (operation.stage) {
        case Stage::ended:
            return;
        case Stage::posted:
            work_.posted.remove(operation);
            return work_.reserve.insist([&] {
                work_.operations.fail(operation, {reason, "no message had matched"});
            });
        case Stage::sleeping:
            return work_.operations.fail(operation, reason);
        case Stage::registered:
            work_.poller.hubs.forget({operation.buffer, operation.capacity});
            return work_.operations.finish(operation);
        case Stage::collective:
            return collectives_.at(operation.transfer).cancel(reason);
        default:
            Session& session = *sessions_[static_cast<std::size_t>(operation.status.peer)];
            session.guard([&] { session.cancel(operation, reason); });
    }
}

}  // namespace shunt::runtime

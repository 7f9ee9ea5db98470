// What a receive or a probe does with the message that it has matched.
#include <fmt/core.h>

#include "runtime/session/session.hpp"

namespace shunt::runtime {

using Action = Operation::Action;

void Session::on_unusual_arrival(Operation* operation, const Arrival& arrival) try {
    while (operation != nullptr && operation->action == Action::peek) {
        describe(operation->status, arrival);
        work_.operations.finish(*operation);
        operation = static_cast<Operation*>(work_.posted.take(arrival.label));
    }
    if (operation != nullptr && operation->action != Action::claim) {
        deliver(*operation, arrival);
    } else if (EarlyMessage* message = keep_early(arrival); operation != nullptr) {
        if (message != nullptr) {
            deliver_early(*operation, *message);
        } else {
            work_.operations.fail(*operation, {Errc::interrupted, "the connection is ending"});
        }
    }
} catch (const std::bad_alloc&) {
    starve();
    // It is no longer among the posted receives.
    if (operation != nullptr && operation->stage == Operation::Stage::posted)
        work_.operations.fail_for_memory(*operation);
}

EarlyMessage* Session::keep_early(const Arrival& arrival) {
    static_assert(sizeof(EarlyMessage) <= message_overhead);
    if (arrival.transfer != 0 && parting_) {
        emit_control(FrameKind::abort, arrival.transfer, 1);
        return nullptr;
    }
    if (arrival.transfer == 0) early_credit_ += arrival.size + message_overhead;
    if (early_credit_ > credit_window_ || early_offers_.size() > Operations::limit) {
        complain("sent more than its credit allows");
        return nullptr;
    }
    EarlyMessage& message = work_.early.add(arrival);
    if (arrival.transfer != 0)
        early_offers_.emplace_hint(early_offers_.end(), arrival.transfer, &message);
    return &message;
}

void Session::deliver_early(Operation& operation, EarlyMessage& message) try {
    const Arrival& arrival = message.arrival;
    if (operation.action == Action::peek || operation.action == Action::claim) {
        describe(operation.status, arrival);
        if (operation.action == Action::claim) {
            operation.special = true;
            do {
                operation.status.claim = Claim{++work_.last_claim};
            } while (operation.status.claim == Claim::none ||
                     !work_.claims.emplace(operation.status.claim, &message).second);
            work_.early.claim(message);
        }
        work_.operations.finish(operation);
        return;
    }
    if (arrival.transfer == 0) {
        early_credit_ -= arrival.size + message_overhead;
        deliver(operation, arrival);
    } else if (early_offers_.erase(arrival.transfer) != 0) {
        deliver(operation, arrival);
    } else {
        describe(operation.status, arrival);
        work_.operations.fail(
            operation,
            usable() ? Failure(Errc::interrupted, "the sender withdrew the message") : failure_);
    }
    work_.early.erase(message);
} catch (const std::bad_alloc&) {
    if (operation.action != Action::claim) {
        starve();
        early_offers_.erase(message.arrival.transfer);
        work_.early.erase(message);
    }
    throw;
}

void Session::deliver(Operation& operation, const Arrival& arrival) {
    describe(operation.status, arrival);
    const std::size_t wanted = fit(operation, arrival);
    if (arrival.transfer != 0) {
        accept(operation, arrival, wanted);
        return;
    }
    operation.scatter(0, {arrival.payload, wanted});
    finish_receive(operation);
    return_credit(arrival.size);
}

/// Returns how many bytes to take, and notes in the status if the sizes disagree.
std::size_t Session::fit(Operation& operation, const Arrival& arrival) {
    const auto object = [&](Errc code, const std::string& cause) {
        operation.special = true;
        operation.status.error = code;
        operation.status.cause = std::make_shared<const std::string>(
            fmt::format("the message has {} bytes, and {}", arrival.size, cause));
    };
    if (operation.action == Action::discard) return 0;
    if (operation.special && operation.extras && operation.extras->resizable.container != nullptr) {
        if (arrival.size > operation.capacity) {
            object(Errc::truncated, fmt::format(".max_size is {}", operation.capacity));
            return 0;
        }
        try {
            const detail::Resizable& target = operation.extras->resizable;
            const Bytes storage = target.resize(target.container, arrival.size);
            operation.buffer = storage.data();
            operation.capacity = storage.size();
            operation.action = Action::receive_exactly;  // A part of an element is an error.
        } catch (const std::exception& error) {
            const bool no_memory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
            if (no_memory) work_.reserve.spend();
            object(Errc::limit_reached, fmt::format("the container cannot grow: {}",
                                                    no_memory ? out_of_memory : error.what()));
            return 0;
        }
    }
    if (arrival.size > operation.capacity) {
        object(Errc::truncated, fmt::format("the buffer only {}", operation.capacity));
    } else if (arrival.size < operation.capacity && operation.action == Action::receive_exactly) {
        object(Errc::too_short, fmt::format("the receive needs exactly {}", operation.capacity));
    }
    return std::min(arrival.size, operation.capacity);
}

void Session::finish_receive(Operation& operation) {
    ++work_.journal.stats.messages_received;
    work_.operations.finish(operation);
}

}  // namespace shunt::runtime

#include "sim/run/inspection.hpp"

#include <fmt/core.h>

#include "actors/selector/words.hpp"
#include "api/core.hpp"

namespace shunt::sim {

using runtime::Operation;
using Stage = Operation::Stage;

namespace {

constexpr std::size_t most_named = 4;

runtime::Engine& engine_of(const Endpoint& endpoint) { return core_of(endpoint).engine; }

std::string describe(const Operation& operation) {
    if (operation.stage == Stage::sleeping) return "a timer";
    if (operation.stage == Stage::collective) return "a collective";
    if (operation.is_send()) {
        return fmt::format("a send to rank {} that {}", operation.status.peer,
                           operation.stage == Stage::queued    ? "has no route or no room"
                           : operation.stage == Stage::sending ? "is partly acknowledged"
                                                               : "the receiver has not answered");
    }
    if (operation.stage == Stage::receiving)
        return fmt::format("the rest of a message from rank {}", operation.status.peer);
    return fmt::format(
        "a message from {} {}",
        operation.pattern.any_peer ? "any peer" : fmt::format("rank {}", operation.label.peer),
        operation.label.context == runtime::collective_channel
            ? "in a collective"
            : fmt::format("with tag {}", operation.label.tag));
}

}  // namespace

std::string awaited(const Endpoint& endpoint) {
    std::map<std::string, std::size_t> counts;
    engine_of(endpoint).operations().for_each_pending(
        [&](const Operation& operation) { ++counts[describe(operation)]; });
    std::vector<std::string> parts;
    for (const auto& [text, count] : counts) {
        if (parts.size() == most_named) return actors::joined(parts, "; ") + "; and more";
        parts.push_back(count == 1 ? text : fmt::format("{} ({} times)", text, count));
    }
    return actors::joined(parts, "; ");
}

bool cancelling(const Endpoint& endpoint) {
    bool found = false;
    engine_of(endpoint).operations().for_each_pending(
        [&](const Operation& operation) { found |= operation.cancel_reason != Errc{}; });
    return found;
}

Status close_without_callbacks(Endpoint& endpoint) { return core_of(endpoint).close(); }

std::optional<Event> take_event(Endpoint& endpoint) {
    auto& journal = engine_of(endpoint).journal();
    return journal.has_event() ? std::optional(journal.take_event()) : std::nullopt;
}

Stats peek_stats(const Endpoint& endpoint) { return engine_of(endpoint).stats(); }

Usage usage_of(const Endpoint& endpoint) {
    Usage usage;
    for (const auto& session : engine_of(endpoint).sessions()) {
        if (!session || !session->was_used()) continue;
        ++usage.peers;
        usage.credit_bytes += session->credit_window();
    }
    return usage;
}

}  // namespace shunt::sim

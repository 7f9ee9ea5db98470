// Describes the engine for `shunt status`.
#include <algorithm>
#include <set>

#include "runtime/engine/engine.hpp"
#include "runtime/engine/snapshot.hpp"

namespace shunt::runtime {

namespace {

using Action = Operation::Action;
using Stage = Operation::Stage;

/// A `Snapshot::Group` that is cheap to make and to compare, since there may be millions.
struct Likeness {
    Peer peer = -1;
    Tag tag = 0, ignore = 0;
    Context context = 0;
    std::uint64_t size = 0;
    std::string_view kind{}, waits_for{};

    auto operator<=>(const Likeness&) const = default;
};

/// Counts what is alike, in the groups that sort first.
class Tally {
public:
    void add(const Likeness& likeness) {
        if (counts_.size() == Snapshot::most_groups && counts_.rbegin()->first < likeness) {
            ++omitted_;
            return;
        }
        ++counts_[likeness];
        if (counts_.size() > Snapshot::most_groups)
            omitted_ += counts_.extract(std::prev(counts_.end())).mapped();
    }

    void append_to(Snapshot::Groups& groups) const {
        groups.omitted += omitted_;
        for (const auto& [like, count] : counts_) {
            Snapshot::Group group{.kind = std::string(like.kind),
                                  .tag = like.tag,
                                  .ignore = like.ignore,
                                  .size = like.size,
                                  .waits_for = std::string(like.waits_for),
                                  .count = count};
            if (like.peer >= 0) group.peer = like.peer;
            if (like.context != collective_channel) group.channel = like.context;
            groups.listed.push_back(std::move(group));
        }
    }

private:
    std::map<Likeness, std::uint64_t> counts_;
    std::uint64_t omitted_ = 0;
};

std::string_view kind_of(const Operation& operation) {
    if (operation.collective != nullptr) return operation.collective->name();
    if (operation.label.context == collective_channel) return "failed collective";
    if (operation.is_send()) return "send";
    const bool probes = operation.action == Action::peek || operation.action == Action::claim;
    return probes ? "probe" : "receive";
}

std::string_view obstacle(Stage stage, const Session* session) {
    if (session != nullptr && !session->has_rail()) return "a rail to the peer";
    switch (stage) {
        case Stage::posted:
            return "a matching send";
        case Stage::receiving:
            return "the rest of the payload";
        case Stage::queued:
            return "the peer to read earlier messages";
        case Stage::offered:
            return "a matching receive";
        case Stage::revoking:
            return "the peer's answer to its cancellation";
        default:
            return "the peer to take the payload";
    }
}

std::vector<Snapshot::Counter> counters_of(const Stats& stats) {
    return {{"messages_sent", stats.messages_sent},
            {"messages_received", stats.messages_received},
            {"failovers", stats.failovers},
            {"failbacks", stats.failbacks},
            {"replayed_bytes", stats.replayed_bytes},
            {"peers_lost", stats.peers_lost},
            {"strangers_dropped", stats.strangers_dropped},
            {"sends_dropped", stats.sends_dropped},
            {"unexpected_bytes", stats.unexpected_bytes},
            {"unexpected_peak_bytes", stats.unexpected_peak_bytes},
            {"replay_bytes", stats.replay_bytes},
            {"replay_peak_bytes", stats.replay_peak_bytes}};
}

void list_requests(Engine& engine, Snapshot& snapshot) {
    // A tally for each stage, so that a million receives cannot hide the one send that is stuck.
    std::map<std::pair<bool, Stage>, Tally> tallies;
    engine.operations().for_each_pending([&](const Operation& operation) {
        const Stage stage = operation.stage;
        if (stage == Stage::registered || stage == Stage::collective) return;
        Tally& tally = tallies[{operation.collective == nullptr, stage}];
        if (stage == Stage::sleeping) return tally.add({.kind = "sleep", .waits_for = "its time"});
        const Peer peer = operation.status.peer;
        const Session* session =
            peer < 0 ? nullptr : engine.sessions()[static_cast<std::size_t>(peer)].get();
        const bool posted = stage == Stage::posted;
        tally.add({peer, operation.status.tag, posted ? operation.pattern.ignore : 0,
                   operation.label.context, posted ? operation.capacity : operation.status.size,
                   kind_of(operation), obstacle(stage, session)});
    });
    for (const auto& [stage, tally] : tallies) tally.append_to(snapshot.requests);
}

void list_unmatched(const EarlyMessages& early, Snapshot& snapshot) {
    Tally tally;
    early.for_each([&](const EarlyMessage& message) {
        const Label& label = message.arrival.label;
        tally.add({label.peer, label.tag, 0, label.context, message.arrival.size,
                   label.context == collective_channel ? "collective" : "message",
                   message.claimed ? "the receive of its claim" : "a matching receive"});
    });
    tally.append_to(snapshot.unmatched);
}

/// The peers that a listed group names come first, and those that are gone come last.
void list_peers(const Engine& engine, Snapshot& snapshot) {
    std::set<std::optional<Peer>> named;
    for (const auto* groups : {&snapshot.requests, &snapshot.unmatched}) {
        for (const Snapshot::Group& group : groups->listed) named.insert(group.peer);
    }
    std::vector<const Session*> sessions;
    for (const auto& session : engine.sessions()) {
        if (session) sessions.push_back(session.get());
    }
    std::ranges::stable_sort(sessions, {}, [&](const Session* session) {
        return std::pair(!named.contains(session->peer()), session->ended());
    });
    const std::size_t shown = std::min(sessions.size(), Snapshot::most_peers);
    snapshot.peers_omitted = sessions.size() - shown;
    for (const Session* session : std::span(sessions).first(shown)) session->list_in(snapshot);
}

}  // namespace

void Engine::inspect(Inspection& inspection) {
    Snapshot& snapshot = inspection.snapshot;
    if (unattended_since_ != never) snapshot.away = work_.platform.now() - unattended_since_;
    snapshot.closing = closed_;
    snapshot.callbacks_due = work_.operations.any_ready() || work_.operations.any_step_ready();
    list_requests(*this, snapshot);
    list_unmatched(work_.early, snapshot);
    list_peers(*this, snapshot);
    const Stats totals = stats();
    snapshot.counters = counters_of(totals);
    for (const auto& [rail, bytes] : totals.bytes_by_rail)
        snapshot.bytes_by_rail.push_back({rail, bytes});
    inspection.done.store(true, std::memory_order_release);
    work_.platform.signal(work_.bridge.control_signal.get());
}

}  // namespace shunt::runtime

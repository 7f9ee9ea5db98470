#include "sim/run/verdict.hpp"

#include <fmt/core.h>

#include "actors/selector/selector.hpp"
#include "sim/cluster/cards.hpp"

namespace shunt::sim {

namespace {

/// For each peer. The last message, and control frames, may overstep the budget of 8 MiB.
constexpr std::size_t replay_limit = 9 << 20;
/// A send without credit still leaves its header with the receiver, outside that budget.
constexpr std::size_t header_limit = 256;
/// Beyond this, TCP itself may not get a message through within the peer timeout.
constexpr double survivable_loss = 0.2;

/// Whether messages can get through, however long it lasts.
bool harmless(const Fault& fault) {
    return fault.kind == FaultKind::slow || fault.kind == FaultKind::drop_handshake ||
           (fault.kind == FaultKind::loss && fault.probability <= survivable_loss);
}

class Excuses {
public:
    Excuses(const Cluster& cluster, const actors::Settings& settings, const Faults& faults)
        : cluster_(cluster), policy_(settings.policy) {
        for (const Strike& strike : faults.struck()) {
            const Fault& fault = strike.fault;
            const bool once = !fault.duration &&
                              (fault.kind == FaultKind::reset || fault.kind == FaultKind::qp_error);
            if (!once && fault.duration.value_or(forever) >= settings.peer_timeout)
                lasting_.push_back(&fault);
        }
    }

    bool cut_off(Peer one, Peer other) const {
        if (lasting_.empty()) return false;
        std::array cards{card(one), card(other)};
        const bool had_route = !actors::select_route(cards[0], cards[1]).rails.empty();
        const std::array hosts{cluster_.host_of(one), cluster_.host_of(other)};
        for (const Fault* fault : lasting_) {
            if (harmless(*fault)) continue;
            if (fault->rank == one || fault->rank == other || separates(*fault, hosts[0], hosts[1]))
                return true;
            for (std::size_t end = 0; end < 2; ++end) {
                if (fault->port && fault->port->host == hosts.at(end))
                    cards.at(end).ports[fault->port->port].up = false;
            }
        }
        return had_route && actors::select_route(cards[0], cards[1]).rails.empty();
    }

private:
    actors::Card card(Peer rank) const { return rank_card(cluster_, rank, policy_); }

    const Cluster& cluster_;
    const actors::Policy& policy_;
    std::vector<const Fault*> lasting_;
};

std::string faults_of(const Lane& lane, std::uint64_t lost, bool excused) {
    const Ledger& ledger = lane.ledger;
    std::string text;
    const auto add = [&](std::uint64_t count, const char* what) {
        if (count > 0) text += fmt::format("{}{} {}", text.empty() ? "" : ", ", count, what);
    };
    add(lost, "lost");
    add(ledger.duplicated, "duplicated");
    add(ledger.reordered, "reordered");
    add(ledger.corrupted, "corrupted");
    if (excused) return text;
    add(lane.traffic->count - ledger.delivered, "not delivered");
    add(ledger.failed, "failed");
    if (!ledger.send_error.ok()) text += "; a send ended with: " + ledger.send_error.message();
    if (!ledger.receive_error.ok())
        text += "; a receive ended with: " + ledger.receive_error.message();
    return text;
}

}  // namespace

void judge_traffic(const Cluster& cluster, const actors::Settings& settings,
                   const TrafficProgram& traffic, const Faults& faults, Recorder& recorder) {
    const Excuses excuses(cluster, settings, faults);
    Result& result = recorder.result;
    result.sent = result.delivered = 0;
    for (const Lane& lane : traffic.lanes()) {
        const Ledger& ledger = lane.ledger;
        const bool whole = ledger.delivered == lane.traffic->count && ledger.failed == 0;
        const bool excused = !whole && excuses.cut_off(lane.from, lane.to);
        const std::uint64_t lost = excused ? 0 : ledger.unaccounted();
        result.sent += ledger.sent;
        result.delivered += ledger.delivered;
        result.failed += ledger.failed;
        result.lost += lost;
        result.duplicated += ledger.duplicated;
        result.reordered += ledger.reordered;
        result.corrupted += ledger.corrupted;
        if (const std::string text = faults_of(lane, lost, excused); !text.empty()) {
            recorder.fail(fmt::format("{} (tag {}) from rank {} to rank {}: {}",
                                      pattern_names.at(std::size_t(lane.traffic->pattern)),
                                      lane.tag, lane.from, lane.to, text));
        }
    }
}

void judge_endpoint(Peer rank, const Usage& usage, const Stats& stats, Recorder& recorder) {
    if (stats.sends_dropped > 0) {
        recorder.fail(
            fmt::format("rank {} destroyed the requests of {} unfinished sends; wait for "
                        "each, or call then() or detach()",
                        rank, stats.sends_dropped));
    }
    if (stats.replay_peak_bytes > replay_limit * usage.peers ||
        stats.unexpected_peak_bytes > usage.credit_bytes + header_limit * usage.offers) {
        recorder.fail(fmt::format(
            "rank {} went over its budgets: it held {} for replay and {} of unexpected messages",
            rank, runtime::format_size(stats.replay_peak_bytes),
            runtime::format_size(stats.unexpected_peak_bytes)));
    }
}

}  // namespace shunt::sim

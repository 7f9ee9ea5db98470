#include "cli/explain/live.hpp"

#include <fmt/core.h>

#include <bit>

#include "actors/selector/settings.hpp"
#include "actors/selector/words.hpp"
#include "cli/option_flags.hpp"
#include "shunt/shunt.hpp"

namespace shunt::cli {

namespace {

constexpr Tag routes_tag = 1, done_tag = 2;
constexpr int max_ranks_for_all_pairs = 64;

bool is_tried(Peer a, Peer b, int ranks, const std::optional<RankPair>& pair) {
    if (pair) return *pair == RankPair(a, b) || *pair == RankPair(b, a);
    if (a == b) return ranks == 1;
    return ranks <= max_ranks_for_all_pairs ||
           std::has_single_bit(static_cast<unsigned>(std::abs(a - b)));
}

Route route_to(Endpoint& self, Peer peer) {
    try {
        return self.route(peer);
    } catch (const Error& error) {
        return {.rejected = {{.transport = "any", .reason = error.what()}}};
    }
}

/// Both ends of a pair ask, so that neither leaves before the other has its answer.
std::vector<PairRoute> own_routes(Endpoint& self, const std::optional<RankPair>& pair) {
    std::vector<PairRoute> routes;
    for (Peer peer = 0; peer < self.size(); ++peer) {
        if (!is_tried(self.rank(), peer, self.size(), pair)) continue;
        Route route = route_to(self, peer);
        if (pair ? pair->first == self.rank() : self.rank() <= peer) {
            routes.push_back({self.rank(), peer, std::move(route)});
        }
    }
    return routes;
}

/// Adds the other ranks' routes. Returns the ranks that could not send theirs.
std::vector<Peer> gather(Endpoint& self, std::vector<PairRoute>& routes) {
    std::vector<Peer> silent, waiting;
    for (Peer rank = 1; rank < self.size(); ++rank) {
        runtime::Blob blob;
        const bool arrived = self.recv(rank, routes_tag, blob).wait().ok();
        const auto theirs = arrived ? runtime::decode<std::vector<PairRoute>>(blob) : std::nullopt;
        if (theirs) routes.insert(routes.end(), theirs->begin(), theirs->end());
        if (!theirs) silent.push_back(rank);
        if (arrived) waiting.push_back(rank);
    }
    std::vector<Request> sends;
    sends.reserve(waiting.size());
    for (const Peer rank : waiting) sends.push_back(self.send(rank, done_tag, ConstBytes{}));
    static_cast<void>(wait_all(sends));
    return silent;
}

void add_notes(Report& report, const std::vector<Peer>& silent) {
    if (report.ranks == 1) {
        report.notes.emplace_back(
            "For more ranks, give a cluster file, or use a launcher: shunt run -n 2 shunt explain");
    }
    if (report.ranks > max_ranks_for_all_pairs && !report.one_pair) {
        report.notes.emplace_back(
            "Only ranks whose numbers differ by a power of two were connected.");
    }
    if (!silent.empty()) {
        report.notes.push_back(
            "These ranks cannot reach rank 0, so their routes to higher ranks "
            "are unknown: " +
            actors::joined(rank_runs(silent)));
    }
}

}  // namespace

std::optional<Report> explain_job(const Options& options, const std::optional<RankPair>& pair) {
    Endpoint self = join(options);
    if (pair) check_pair(*pair, self.size());
    std::vector<PairRoute> routes = own_routes(self, pair);
    if (self.rank() != 0) {
        // If this fails, rank 0 says why.
        if (self.send(0, routes_tag, runtime::encode(routes)).wait().ok()) {
            static_cast<void>(self.recv(0, done_tag, Bytes{}).wait());
        }
        return std::nullopt;
    }

    std::vector<Peer> silent = gather(self, routes);
    if (pair && !routes.empty()) silent.clear();
    if (pair && routes.empty()) {
        throw Error(Errc::no_route,
                    fmt::format("rank {} cannot report to rank 0; --pair 0,{} tells why",
                                pair->first, pair->first));
    }
    Report report{.ranks = self.size(),
                  .one_pair = pair.has_value(),
                  .choices = actors::resolve_settings(options, process_variable).choices,
                  .groups = group_routes(std::move(routes)),
                  .complete = silent.empty()};
    add_notes(report, silent);
    return report;
}

}  // namespace shunt::cli

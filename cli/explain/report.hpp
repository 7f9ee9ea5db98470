#pragma once

#include <map>

#include "actors/selector/choices.hpp"
#include "runtime/support/codec.hpp"
#include "shunt/route.hpp"

namespace shunt::cli {

using RankPair = std::pair<Peer, Peer>;

struct PairRoute {
    Peer from = 0, to = 0;
    Route route{};

    bool lacks_control() const { return from != to && route.control.transport.empty(); }
    bool works() const { return !route.rails.empty() && !lacks_control(); }
    static auto fields(auto& self) { return std::tie(self.from, self.to, self.route); }
};

/// Pairs whose routes differ only in ranks, addresses and measured rates.
struct Group {
    PairRoute example{};
    std::uint64_t pairs = 0;
    /// The ranks at each end, in order.
    std::vector<Peer> from_ranks{}, to_ranks{};
};

class Grouper {
public:
    /// Counts `pairs` pairs like `example`. Returns the index of their group.
    std::size_t add(PairRoute example, std::uint64_t pairs);
    Group& operator[](std::size_t index) { return groups_[index]; }
    /// Those without a route first, and otherwise in order of rank.
    std::vector<Group> finish();

private:
    std::map<runtime::Blob, std::size_t> index_;
    std::vector<Group> groups_;
};

/// A group for each kind of route among these.
std::vector<Group> group_routes(std::vector<PairRoute> routes);

struct Report {
    /// The cluster file. Empty for a live job.
    std::string file{};
    int ranks = 0;
    std::size_t hosts = 0;
    /// Whether the user asked about one pair.
    bool one_pair = false;
    std::vector<actors::Choice> choices{};
    std::vector<Group> groups{};
    /// What the reader should know about the table.
    std::vector<std::string> notes{};
    /// For standard error: what the user named in vain.
    std::vector<std::string> notices{};
    /// False when a rank could not tell its routes.
    bool complete = true;

    bool works() const;
};

/// `0-3`, `8`: the runs in a list that is in order.
std::vector<std::string> rank_runs(std::span<const Peer> ranks);

/// `flag`, `file` or `variable`.
std::string_view origin_name(actors::Origin origin);

/// Throws `Error` if the pair names a rank that does not exist.
void check_pair(const RankPair& pair, int ranks);

/// Unless `everything` is set, a long table is cut to about a screen.
std::string as_text(const Report& report, bool everything);
std::string as_json(const Report& report);

}  // namespace shunt::cli

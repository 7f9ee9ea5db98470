#include "cli/explain/report.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "actors/selector/selector.hpp"
#include "actors/selector/words.hpp"

namespace shunt::cli {

namespace {

void replace_rank(std::string& text, Peer rank, std::string_view by) {
    const std::string name = fmt::format("rank {}", rank);
    for (std::size_t at = 0; (at = text.find(name, at)) != std::string::npos; ++at) {
        const char next = text[at + name.size()];
        if (next < '0' || next > '9') text.replace(at, name.size(), by);
    }
}

runtime::Blob shape_of(PairRoute pair) {
    const auto blank = [](RailInfo& rail) {
        rail.address = rail.remote_address = rail.gid = "";
        rail.payload_gbps = rail.share = 0;
    };
    blank(pair.route.control);
    std::ranges::for_each(pair.route.rails, blank);
    std::ranges::for_each(pair.route.standby, blank);
    for (Rejection& rejection : pair.route.rejected) {
        replace_rank(rejection.reason, pair.from, "from");
        replace_rank(rejection.reason, pair.to, "to");
    }
    return runtime::encode(pair.route);
}

void sort_out(std::vector<Peer>& ranks) {
    std::ranges::sort(ranks);
    ranks.erase(std::unique(ranks.begin(), ranks.end()), ranks.end());
}

}  // namespace

std::size_t Grouper::add(PairRoute example, std::uint64_t pairs) {
    const auto [entry, is_new] = index_.try_emplace(shape_of(example), groups_.size());
    if (is_new) groups_.push_back({.example = std::move(example)});
    groups_[entry->second].pairs += pairs;
    return entry->second;
}

std::vector<Group> Grouper::finish() {
    for (Group& group : groups_) {
        sort_out(group.from_ranks);
        sort_out(group.to_ranks);
    }
    std::ranges::sort(groups_, {}, [](const Group& group) {
        return std::tuple(group.example.works(), group.example.from, group.example.to);
    });
    return std::move(groups_);
}

std::vector<Group> group_routes(std::vector<PairRoute> routes) {
    Grouper grouper;
    for (PairRoute& pair : routes) {
        const auto [from, to] = RankPair(pair.from, pair.to);
        Group& group = grouper[grouper.add(std::move(pair), 1)];
        group.from_ranks.push_back(from);
        group.to_ranks.push_back(to);
    }
    return grouper.finish();
}

bool Report::works() const {
    return complete && std::ranges::all_of(groups, &PairRoute::works, &Group::example);
}

std::vector<std::string> rank_runs(std::span<const Peer> ranks) {
    std::vector<std::string> runs;
    for (std::size_t first = 0, last = 0; first < ranks.size(); first = ++last) {
        while (last + 1 < ranks.size() && ranks[last + 1] == ranks[last] + 1) ++last;
        runs.push_back(first == last ? std::to_string(ranks[first])
                                     : fmt::format("{}-{}", ranks[first], ranks[last]));
    }
    return runs;
}

std::string_view origin_name(actors::Origin origin) {
    constexpr std::array<std::string_view, 3> names{"variable", "file", "flag"};
    return names[static_cast<std::size_t>(origin)];
}

void check_pair(const RankPair& pair, int ranks) {
    const Peer highest = std::max(pair.first, pair.second);
    if (highest < ranks) return;
    actors::refuse(
        fmt::format("--pair: there is no rank {}; choose from 0 to {}", highest, ranks - 1));
}

}  // namespace shunt::cli

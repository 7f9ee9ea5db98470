#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "shunt/sim/result.hpp"
#include "sim/report/markup.hpp"

/// The parts of the page. Each is bounded, whatever the size of the cluster, and says what it
/// left out. One with nothing to show is empty.
namespace shunt::sim::report {

inline constexpr double page_width = 1040;

Html style_sheet();
Html summary(const Result& result);
Html throughput(const Result& result);
Html traffic(const Result& result);
Html timeline(const Result& result);
Html topology(const Result& result);
Html ports(const Result& result);
Html handshakes(const Result& result);

/// Indexes into the timeline of the rows that the page has, ascending. Row `i` has the id `m<i>`.
std::vector<std::size_t> listed_moments(const Result& result);

template <class Item>
std::span<const Item> at_most(std::size_t limit, const std::vector<Item>& items) {
    return {items.data(), std::min(limit, items.size())};
}

/// The indexes, ascending, of the `limit` items with the lowest `key`. Earlier ones win a tie.
template <class Item, class Key>
std::vector<std::size_t> lowest(std::size_t limit, const std::vector<Item>& items, Key key) {
    std::vector<std::size_t> indexes(items.size());
    for (std::size_t i = 0; i < indexes.size(); ++i) indexes[i] = i;
    std::ranges::stable_sort(indexes, {}, [&](std::size_t i) { return key(items[i]); });
    indexes.resize(std::min(limit, indexes.size()));
    std::ranges::sort(indexes);
    return indexes;
}

}  // namespace shunt::sim::report

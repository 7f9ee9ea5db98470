#pragma once

#include <algorithm>
#include <functional>

#include "actors/selector/words.hpp"
#include "sim/cluster/cluster.hpp"
#include "sim/cluster/table.hpp"

/// The readers of a file's tables, in the order in which they run. Each throws `FileError`.
namespace shunt::sim {

void read_networks(const Table& file, Cluster& cluster);
void read_hosts(const Table& file, Cluster& cluster);
void read_traffic(const Table& file, Cluster& cluster);
void read_faults(const Table& file, Cluster& cluster);

/// The index of the item with that name, whatever the case. `value` takes the blame for none.
template <class Item>
std::size_t index_named(const std::vector<Item>& items, std::string_view name,
                        std::string_view kind, const Value& value, auto name_of) {
    const auto lowered = [&](const Item& item) {
        return actors::lower_case(std::invoke(name_of, item));
    };
    const auto found = std::ranges::find(items, actors::lower_case(name), lowered);
    if (found != items.end()) return static_cast<std::size_t>(found - items.begin());
    std::vector<std::string> names;
    names.reserve(items.size());
    for (const Item& item : items) names.push_back(std::invoke(name_of, item));
    value.fail(actors::unknown_name(kind, name, names) + (names.empty() ? "; declare it" : ""));
}

}  // namespace shunt::sim

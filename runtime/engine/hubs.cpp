#include "runtime/engine/hubs.hpp"

#include <algorithm>

namespace shunt::runtime {

std::error_code Hubs::add(std::shared_ptr<Hub> hub, int poller) {
    auto entry = std::ranges::find(entries_, hub, &Entry::hub);
    if (entry == entries_.end()) {
        const std::uint64_t token = 2 * entries_.size() + 1;
        if (const std::error_code error = hub->platform().watch(poller, hub->fd(), token, false))
            return error;
        for (const auto& [start, size] : memory_) hub->remember({start, size});
        entry = entries_.insert(entry, {std::move(hub), poller});
    }
    heat(*entry);
    return {};
}

void Hubs::clear() {
    for (const Entry& entry : entries_)
        entry.hub->platform().unwatch(entry.poller, entry.hub->fd());
    entries_.clear();
    hot_ = 0;
}

bool Hubs::poll_each() {
    bool any = false;
    for (Entry& entry : entries_) {
        if (entry.hot && entry.hub->poll() != 0) any = entry.recently_active = true;
    }
    return any;
}

void Hubs::heat(Entry& entry) {
    entry.recently_active = true;
    if (!std::exchange(entry.hot, true)) ++hot_;
}

void Hubs::cool(Entry& entry) {
    if (!entry.hot || !entry.hub->arm()) return;
    entry.hot = false;
    --hot_;
}

bool Hubs::on_ready(std::uint64_t token) {
    if (token % 2 == 0) return false;
    Entry& entry = entries_[token / 2];
    entry.hub->on_ready();
    heat(entry);
    entry.hub->poll();
    return true;
}

bool Hubs::heat_due(Time now) {
    const std::size_t before = hot_;
    for (Entry& entry : entries_) {
        if (entry.hub->due() <= now) heat(entry);
    }
    return hot_ != before;
}

void Hubs::cool_idle() {
    for (Entry& entry : entries_) {
        if (!std::exchange(entry.recently_active, false)) cool(entry);
    }
}

bool Hubs::arm() {
    for (Entry& entry : entries_) cool(entry);
    return all_cold();
}

Time Hubs::next_deadline() const {
    Time next = never;
    for (const Entry& entry : entries_) next = std::min(next, entry.hub->due());
    return next;
}

void Hubs::remember(ConstBytes memory) {
    memory_.emplace(memory.data(), memory.size());
    for (const Entry& entry : entries_) entry.hub->remember(memory);
}

void Hubs::forget(ConstBytes memory) {
    const auto [first, last] = memory_.equal_range(memory.data());
    memory_.erase(
        std::find_if(first, last, [&](const auto& held) { return held.second == memory.size(); }));
    for (const Entry& entry : entries_) entry.hub->forget(memory);
}

}  // namespace shunt::runtime

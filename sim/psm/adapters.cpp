#include "sim/psm/adapters.hpp"

namespace shunt::sim::psm {

int Adapters::held_on(const std::function<bool(const Adapter&)>& counts) const {
    return static_cast<int>(std::ranges::count_if(open_, [&](const auto& entry) {
        const Adapter& adapter = entry.second->adapter;
        return adapter.entry->port.psm_contexts > 0 && counts(adapter);
    }));
}

bool Adapters::has_free_context(const Adapter& adapter) const {
    return adapter.entry->port.usnic || held_on([&](const Adapter& other) {
                                            return &other == &adapter;
                                        }) < adapter.entry->free_contexts();
}

std::unique_ptr<Context> Adapters::open(Adapter& adapter) {
    if (!has_free_context(adapter)) return nullptr;
    auto context = std::make_unique<Context>(*this, adapter, homes_.size());
    homes_.push_back(&adapter);
    open_[context->name] = context.get();
    int& peak = peaks_[adapter.host];
    peak =
        std::max(peak, held_on([&](const Adapter& other) { return other.host == adapter.host; }));
    return context;
}

void Adapters::close(const Context& context) { open_.erase(context.name); }

Context* Adapters::find(std::uint64_t name) const {
    const auto entry = open_.find(name);
    return entry == open_.end() ? nullptr : entry->second;
}

const Path* Adapters::path(Adapter& from, std::uint64_t to) {
    if (to >= homes_.size() || homes_[to]->entry->port.fabric != from.entry->port.fabric)
        return nullptr;
    return &paths_.try_emplace({&from, homes_[to]}, fabric.path(from, *homes_[to])).first->second;
}

int Adapters::peak_contexts(std::size_t host) const {
    const auto entry = peaks_.find(host);
    return entry == peaks_.end() ? 0 : entry->second;
}

}  // namespace shunt::sim::psm

#pragma once

#include "runtime/platform/descriptor.hpp"
#include "runtime/rails/hub.hpp"

namespace shunt::runtime {

/// The engine's hubs, which are hot or cold as lanes are, and the memory that the program has
/// registered with them.
class Hubs {
public:
    /// Makes the hub hot. A new one is watched in `poller`, under an odd token.
    std::error_code add(std::shared_ptr<Hub> hub, int poller);
    void clear();

    bool poll_hot() { return hot_ != 0 && poll_each(); }
    /// Returns false if the token is not a hub's.
    bool on_ready(std::uint64_t token);
    /// Returns whether the time of a cold hub has come.
    bool heat_due(Time now);
    void cool_idle();
    /// Makes every hub cold. Returns false if one has news.
    bool arm();
    bool all_cold() const { return hot_ == 0; }
    bool any_cold() const { return hot_ != entries_.size(); }
    Time next_deadline() const;

    void remember(ConstBytes memory);
    void forget(ConstBytes memory);

private:
    struct Entry {
        std::shared_ptr<Hub> hub;
        int poller = -1;
        bool hot = false, recently_active = false;
    };

    bool poll_each();
    void heat(Entry& entry);
    void cool(Entry& entry);

    std::size_t hot_ = 0;
    std::vector<Entry> entries_;
    std::multimap<const std::byte*, std::size_t> memory_;
};

}  // namespace shunt::runtime

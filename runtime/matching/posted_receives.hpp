#pragma once

#include "runtime/matching/pattern.hpp"

namespace shunt::runtime {

/// A receive or probe that waits for its message.
struct Posting : Link {
    Label label;
    Pattern pattern;
    std::uint64_t order = 0;
};

/// Finds the earliest receive that matches a message, with one lookup for each pattern in use.
class PostedReceives {
public:
    void add(Posting& posting) {
        posting.order = next_order_++;
        table(posting.pattern).push(posting.pattern.key(posting.label), posting);
    }

    void remove(Posting& posting) {
        KeyedQueues& queues = table(posting.pattern);
        queues.remove(queues.find(posting.pattern.key(posting.label)), posting);
    }

    /// Removes and returns the match, if there is one.
    Posting* take(const Label& message) {
        KeyedQueues* queues = &exact_;
        KeyedQueues::Entry* best = &exact_.find(Pattern{}.key(message));
        for (Wild& wild : wild_) {
            if (wild.queues.empty()) continue;
            KeyedQueues::Entry& entry = wild.queues.find(wild.pattern.key(message));
            if (!entry.queue.empty() &&
                (best->queue.empty() || first(entry)->order < first(*best)->order)) {
                best = &entry;
                queues = &wild.queues;
            }
        }
        Posting* posting = first(*best);
        if (posting != nullptr) queues->remove(*best, *posting);
        return posting;
    }

private:
    struct Wild {
        Pattern pattern;
        KeyedQueues queues;
    };

    static Posting* first(const KeyedQueues::Entry& entry) {
        return static_cast<Posting*>(entry.queue.head);
    }

    KeyedQueues& table(const Pattern& pattern) {
        return pattern.exact() ? exact_ : wild_table(pattern);
    }

    [[gnu::noinline]] KeyedQueues& wild_table(const Pattern& pattern) {
        for (Wild& wild : wild_) {
            if (wild.pattern == pattern) return wild.queues;
        }
        for (Wild& wild : wild_) {
            if (!wild.queues.empty()) continue;
            wild.pattern = pattern;
            return wild.queues;
        }
        return wild_.emplace_back(Wild{pattern, {}}).queues;
    }

    KeyedQueues exact_;
    std::vector<Wild> wild_;
    std::uint64_t next_order_ = 0;
};

}  // namespace shunt::runtime

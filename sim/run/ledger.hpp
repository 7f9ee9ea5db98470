#pragma once

#include <map>
#include <set>

#include "shunt/status.hpp"

namespace shunt::sim {

/// Checks the messages of one pattern from one rank to another. Each has its number as `.data`,
/// and a payload that follows from the number. They share a tag, so the nth receive must get the
/// nth message.
class Ledger {
public:
    Ledger(std::uint64_t key, std::size_t size_bytes) : key_(key), size_bytes_(size_bytes) {}

    /// Fills the payload of the next message, and returns its number.
    std::uint64_t post_send(Bytes payload);
    void end_send(std::uint64_t number, const Status& status);
    /// Returns the receive's place in the order of matching.
    std::uint64_t post_receive() { return receives++; }
    void end_receive(std::uint64_t place, const Status& status, ConstBytes payload);

    /// Sends that were reported done, and that no receive has got.
    std::uint64_t unaccounted() const;

    std::uint64_t sent = 0, receives = 0;
    std::uint64_t delivered = 0, failed = 0, duplicated = 0, reordered = 0, corrupted = 0;
    /// The first error of each end.
    Status send_error{}, receive_error{};

private:
    bool intact(std::uint64_t number, ConstBytes payload) const;
    void account(std::uint64_t number);

    std::uint64_t key_;
    std::size_t size_bytes_;
    /// Sends that are under way or have failed.
    std::set<std::uint64_t> not_done_;
    /// What the receives from `checked_` on got, since large ones may end out of order.
    std::map<std::uint64_t, std::uint64_t> unchecked_;
    std::uint64_t checked_ = 0;
    /// Every number below `next_` has arrived, but for those that were skipped.
    std::uint64_t next_ = 0;
    std::set<std::uint64_t> skipped_;
};

}  // namespace shunt::sim

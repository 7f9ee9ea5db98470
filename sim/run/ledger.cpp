#include "sim/run/ledger.hpp"

#include <cstring>

#include "sim/kernel/random.hpp"

namespace shunt::sim {

namespace {

constexpr std::uint64_t nothing = ~std::uint64_t{0}, stride = 0x9e3779b97f4a7c15;

/// Calls `visit(offset, word, size)` for each word of a payload, and then for the rest.
void for_each_word(std::uint64_t seed, std::size_t size, auto visit) {
    std::uint64_t word = scramble(seed);
    std::size_t offset = 0;
    for (; offset + sizeof word <= size; offset += sizeof word, word += stride)
        visit(offset, word, sizeof word);
    if (offset < size) visit(offset, word, size - offset);
}

}  // namespace

std::uint64_t Ledger::post_send(Bytes payload) {
    for_each_word(key_ + sent, payload.size(),
                  [&](std::size_t offset, std::uint64_t word, std::size_t size) {
                      std::memcpy(&payload[offset], &word, size);
                  });
    not_done_.insert(not_done_.end(), sent);
    return sent++;
}

bool Ledger::intact(std::uint64_t number, ConstBytes payload) const {
    std::uint64_t difference = 0;
    for_each_word(key_ + number, payload.size(),
                  [&](std::size_t offset, std::uint64_t word, std::size_t size) {
                      std::uint64_t found = word;
                      std::memcpy(&found, &payload[offset], size);
                      difference |= found ^ word;
                  });
    return difference == 0;
}

void Ledger::end_send(std::uint64_t number, const Status& status) {
    if (status.ok()) {
        not_done_.erase(number);
    } else if (failed++ == 0) {
        send_error = status;
    }
}

void Ledger::end_receive(std::uint64_t place, const Status& status, ConstBytes payload) {
    const bool arrived = status.ok() || status.error == Errc::truncated;
    if (!arrived && receive_error.ok()) receive_error = status;
    const bool known = arrived && status.data < sent;
    if (arrived && (!known || status.size != size_bytes_ || !intact(status.data, payload)))
        ++corrupted;
    unchecked_.emplace(place, known ? status.data : nothing);
    while (auto entry = unchecked_.extract(checked_)) {
        ++checked_;
        if (entry.mapped() != nothing) account(entry.mapped());
    }
}

void Ledger::account(std::uint64_t number) {
    if (number >= next_) {
        while (next_ < number) skipped_.insert(next_++);
        ++next_;
    } else if (skipped_.erase(number) > 0) {
        ++reordered;
    } else {
        ++duplicated;
        return;
    }
    ++delivered;
}

std::uint64_t Ledger::unaccounted() const {
    std::set<std::uint64_t> excused = not_done_;
    for (const auto& [place, number] : unchecked_) excused.insert(number);
    const auto missing = [&](std::uint64_t number) {
        return number < sent && (number >= next_ || skipped_.contains(number));
    };
    return sent - delivered - std::ranges::count_if(excused, missing);
}

}  // namespace shunt::sim

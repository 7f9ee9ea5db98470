#pragma once

#include <optional>

#include "cli/bench/soak_tally.hpp"

namespace shunt::cli {

struct SoakEvent {
    Event::Kind kind{};
    Peer peer = -1;
    std::string text{};
    double unix_time = 0;
};

/// The result of a soak for the whole job.
struct SoakReport {
    std::uint64_t sent = 0, delivered = 0, failed = 0;
    std::uint64_t lost = 0, duplicated = 0, reordered = 0, corrupted = 0;
    std::uint64_t failovers = 0, failbacks = 0, replayed_bytes = 0;
    double longest_stall_seconds = 0;
    std::map<std::string, std::uint64_t> bytes{{"shm", 0}, {"tcp", 0}}, bytes_by_rail{};
    std::vector<std::string> errors{};
    std::vector<SoakEvent> events{};

    bool passed() const;
    std::string text() const;
    std::string json() const;
};

/// Takes a tally for each rank, or nothing for one that did not report.
SoakReport sum_tallies(const std::vector<std::optional<SoakTally>>& tallies);

/// A tally as a message.
std::string encode(const SoakTally& tally);
SoakTally decode_tally(const std::string& message);

}  // namespace shunt::cli

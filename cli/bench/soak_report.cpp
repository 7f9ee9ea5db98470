#include "cli/bench/soak_report.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/support/quantity.hpp"

namespace shunt::cli {
namespace {

void add_counts(SoakReport& report, const SoakTally& tally) {
    report.sent += tally.sent;
    for (const std::uint64_t count : tally.delivered_from) report.delivered += count;
    report.failed += tally.failed;
    report.duplicated += tally.duplicated;
    report.reordered += tally.reordered;
    report.corrupted += tally.corrupted;
    report.longest_stall_seconds =
        std::max(report.longest_stall_seconds, tally.longest_stall_seconds);
    report.failovers += tally.stats.failovers;
    report.failbacks += tally.stats.failbacks;
    report.replayed_bytes += tally.stats.replayed_bytes;
    for (const auto& [name, count] : tally.stats.bytes_by_transport) report.bytes[name] += count;
    for (const auto& [name, count] : tally.stats.bytes_by_rail) report.bytes_by_rail[name] += count;
}

}  // namespace

SoakReport sum_tallies(const std::vector<std::optional<SoakTally>>& tallies) {
    SoakReport report;
    for (std::size_t from = 0; from < tallies.size(); ++from) {
        if (!tallies[from]) {
            report.errors.push_back(fmt::format("rank {} did not report", from));
            continue;
        }
        add_counts(report, *tallies[from]);
        for (const std::string& error : tallies[from]->errors)
            report.errors.push_back(fmt::format("rank {}: {}", from, error));
        for (std::size_t to = 0; to < tallies.size(); ++to) {
            if (!tallies[to]) continue;
            const std::uint64_t done = tallies[from]->done_to.at(to);
            report.lost += done - std::min(done, tallies[to]->delivered_from.at(from));
        }
    }
    return report;
}

bool SoakReport::passed() const {
    return delivered == sent && errors.empty() &&
           failed + lost + duplicated + reordered + corrupted == 0;
}

std::string SoakReport::text() const {
    std::string text = fmt::format(
        "soak {}: {} sent, {} delivered, {} failed, {} lost, {} duplicated, {} reordered, "
        "{} corrupted\n"
        "  {} failovers, {} failbacks, {} replayed, longest stall {:.3f} s\n",
        passed() ? "passed" : "FAILED", sent, delivered, failed, lost, duplicated, reordered,
        corrupted, failovers, failbacks, runtime::format_size(replayed_bytes),
        longest_stall_seconds);
    for (const auto& [rail, count] : bytes_by_rail)
        text += fmt::format("  {}: {}\n", rail, runtime::format_size(count));
    for (const std::string& error : errors) text += fmt::format("  {}\n", error);
    return text;
}

}  // namespace shunt::cli

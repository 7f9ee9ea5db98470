#include <catch2/catch.hpp>
#include <random>
#include <set>

#include "cli/bench/arrivals.hpp"
#include "cli/bench/soak_message.hpp"
#include "cli/bench/soak_report.hpp"

using namespace shunt::cli;

TEST_CASE("arrivals are judged as a record of every number would judge them") {
    std::mt19937 random(GENERATE(range(0U, 20U)));
    Arrivals arrivals;
    std::set<std::uint64_t> seen;
    for (std::uint64_t step = 0; step < 300; ++step) {
        const std::uint64_t sequence = step + random() % 40;
        const bool overtaken = seen.upper_bound(sequence) != seen.end();
        const Arrivals::Kind expected = !seen.insert(sequence).second ? Arrivals::Kind::duplicated
                                        : overtaken                   ? Arrivals::Kind::reordered
                                                                      : Arrivals::Kind::in_order;
        REQUIRE(arrivals.record(sequence) == expected);
    }
}

TEST_CASE("a soak message that is changed anywhere, or cut short, does not match") {
    std::mt19937 random(1);
    for (std::uint64_t sequence = 0; sequence < 1000; ++sequence) {
        const SoakMessage message(3, 5, 1, sequence);
        std::vector<std::byte> payload(message.size());
        message.write(payload);
        REQUIRE(message.matches(payload));
        if (payload.empty()) continue;
        REQUIRE_FALSE(message.matches(std::span(payload).first(payload.size() - 1)));
        for (const std::size_t at : {random() % payload.size(), payload.size() - 1}) {
            payload[at] ^= std::byte{4};
            REQUIRE_FALSE(message.matches(payload));
            payload[at] ^= std::byte{4};
        }
    }
}

TEST_CASE("soak messages range from empty to several MiB, odd sizes included") {
    std::set<std::size_t> sizes;
    for (std::uint64_t sequence = 0; sequence < 20000; ++sequence)
        sizes.insert(SoakMessage(0, 1, 0, sequence).size());
    for (const std::size_t size : {0, 1, 4095, 4096, 4097, 65537}) CHECK(sizes.contains(size));
    CHECK(*sizes.rbegin() > 3 << 20);
    CHECK(*sizes.rbegin() <= SoakMessage::max_size);
}

TEST_CASE("a soak passes only if every check does") {
    SoakTally zero{.sent = 5, .done_to = {0, 5}, .delivered_from = {0, 7}};
    SoakTally one{.sent = 7, .done_to = {7, 0}, .delivered_from = {5, 0}};
    zero.stats.bytes_by_transport["tcp"] = 10;
    one.stats.bytes_by_transport["tcp"] = 32;
    const auto report = [&] { return sum_tallies({zero, decode_tally(encode(one))}); };
    REQUIRE(report().passed());
    CHECK(report().delivered == 12);
    CHECK(report().bytes.at("tcp") == 42);
    CHECK_FALSE(sum_tallies({zero, std::nullopt}).passed());

    SECTION("lost") {
        one.delivered_from[0] = 3;
        CHECK(report().lost == 2);
    }
    SECTION("failed") { one.failed = 1; }
    SECTION("duplicated") { one.duplicated = 1; }
    SECTION("reordered") { one.reordered = 1; }
    SECTION("corrupted") { one.corrupted = 1; }
    SECTION("a receive that failed") { one.errors = {"timed out"}; }
    CHECK_FALSE(report().passed());
}

#include <catch2/catch.hpp>
#include <random>

#include "tests/report/sample.hpp"

namespace shunt::test {

using Catch::Contains;
using namespace std::chrono_literals;

namespace {

auto count_of(char c, const std::string& page) { return std::ranges::count(page, c); }

}  // namespace

TEST_CASE("no text from a user adds a tag or an attribute") {
    // Texts of one length are shortened alike, and so have the same tooltips.
    std::mt19937 random(1);
    const std::string_view alphabet = "<>\"'&{}/!-=a \\";
    for (std::size_t length = 1; length < 100; length += 3) {
        std::string text;
        while (text.size() < length) text += alphabet[random() % alphabet.size()];
        const std::string page = sim::html_report(sample_result(3, text));
        const std::string plain = sim::html_report(sample_result(3, std::string(length, 'a')));
        INFO(text);
        for (const char c : {'<', '>', '"'}) CHECK(count_of(c, page) == count_of(c, plain));
    }
}

TEST_CASE("a long name is shortened between characters") {
    std::string name;
    for (int i = 0; i < 100; ++i) name += "é";
    const std::string page = sim::html_report(sample_result(2, name));
    CHECK_THAT(page, Contains("é…é"));
    CHECK(count_of('\xc3', page) == count_of('\xa9', page));
}

TEST_CASE("a failed run says so, and gives its reasons") {
    sim::Result result = sample_result(2);
    result.failures.assign(25, "rank 1 waits for rank 0");
    result.corrupted = 3;
    CHECK_THAT(sim::html_report(result),
               Contains("Failed.") && !Contains("Passed") && Contains("rank 1 waits for rank 0") &&
                   Contains("Left out: 5 failures") && Contains("3 corrupted"));
}

TEST_CASE("a log line is shown unless it repeats an event") {
    sim::Result result = sample_result(2);
    result.timeline.push_back({2s, "log", 0, -1, "rank 0: from eth0 to ib0"});
    result.timeline.push_back({2s, "log", 0, -1, "rank 0: something else"});
    CHECK_THAT(sim::html_report(result),
               !Contains("rank 0: from") && Contains("rank 0: something"));
}

TEST_CASE("a rail whose samples alternate is drawn at their average") {
    sim::Result result = sample_result(2);
    for (std::size_t i = 0; i < 500; ++i) result.throughput[0].gbps[i] = i % 2 == 0 ? 0 : 4;
    CHECK_THAT(sim::html_report(result), Contains("mean 2 Gb/s, peak 2 Gb/s over 8 ms") &&
                                             Contains("peak 7.8 Gb/s over 4 ms"));
}

TEST_CASE("a run in which nothing happened has a page without broken numbers") {
    sim::Result result{.hosts = {{.name = "alone", .ranks = 1}},
                       .throughput = {{"shm", {}}, {"tcp eth0", {0, 0}}},
                       .handshakes = {{}, {{{}}}}};
    CHECK_THAT(sim::html_report(result), Contains("No message was sent") && Contains("idle") &&
                                             !Contains("nan") && !Contains("inf"));
    CHECK_THAT(sim::html_report({}), !Contains("<section"));
}

TEST_CASE("the page is bounded when no two hosts are alike and faults never stop") {
    sim::Result result = sample_result(4096);
    for (sim::Result::Host& host : result.hosts) {
        host.ports[0].network = static_cast<int>(result.networks.size());
        result.links.push_back({{0, result.networks.size()}, 1});
        result.networks.push_back({host.name, "eth"});
        result.flows.push_back({host.first_rank, 0});
    }
    for (int i = 0; i < 20000; ++i) result.timeline.push_back({i * 100us, "fault", -1, -1, "loss"});
    result.failures.assign(1000, std::string(10000, 'x'));
    const std::string page = sim::html_report(result);
    CHECK(page.size() < 1 << 20);
    for (const char* remark : {"4,080 hosts", "4,091 networks", "4,091 links", "980 failures"}) {
        CHECK(page.find(remark) != std::string::npos);
    }
}

}  // namespace shunt::test

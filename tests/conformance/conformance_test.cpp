// Runs every case over every transport, in jobs whose ranks are threads of this process.
#include <catch2/catch.hpp>
#include <latch>
#include <thread>

#include "api/launch.hpp"
#include "examples/socket_files.hpp"
#include "runtime/linux/linux_platform.hpp"
#include "tests/conformance/cases.hpp"
#include "tests/support/process.hpp"

namespace shunt::conformance {
namespace {

using Variables = std::map<std::string, std::string>;

class RankPlatform final : public runtime::LinuxPlatform {
public:
    explicit RankPlatform(Variables variables) : variables_(std::move(variables)) {}

    std::optional<std::string> variable(const std::string& name) override {
        const auto found = variables_.find(name);
        return found == variables_.end() ? std::nullopt : std::optional(found->second);
    }

private:
    Variables variables_;
};

struct Verdict {
    std::string failure;
    Stats stats;
};

Verdict run_rank(const Case& one, const Variables& variables, const Options& options,
                 std::latch& all_done) try {
    std::unique_ptr<std::latch, void (*)(std::latch*)> running(
        &all_done, [](std::latch* latch) { latch->count_down(); });
    Endpoint self = detail::join_on(std::make_shared<RankPlatform>(variables), options);
    one.run(self);
    running.reset();
    if (!one.ranks_leave) all_done.wait();
    const Stats stats = self.stats();
    self.close().check();
    return {"", stats};
} catch (const std::exception& error) {
    return {error.what(), {}};
}

void run_job(const Case& one, int ranks, const Options& options, const std::string& transport) {
    std::vector<Verdict> verdicts(ranks);
    std::latch all_done(ranks);
    std::vector<std::jthread> threads;
    for (int rank = 0; rank < ranks; ++rank) {
        const Variables variables{{"SHUNT_RANK", std::to_string(rank)},
                                  {"SHUNT_SIZE", std::to_string(ranks)},
                                  {"SHUNT_ROOT", "@conformance-" + std::to_string(getpid())},
                                  {"SHUNT_KEY", one.name},
                                  {"SHUNT_LOG", "error"}};
        threads.emplace_back(
            [&, rank, variables] { verdicts[rank] = run_rank(one, variables, options, all_done); });
    }
    threads.clear();
    for (int rank = 0; rank < ranks; ++rank) {
        CAPTURE(rank);
        CHECK_THAT(verdicts[rank].failure, Catch::Equals(""));
        for (const auto& [used, bytes] : verdicts[rank].stats.bytes_by_transport)
            if (used != "self") CHECK(used == transport);
    }
}

void run_cases(const std::string& transport, const Options& options) {
    const bool alone = transport == "self";
    for (const Case& one : all_cases()) {
        if (alone && !one.also_alone) continue;
        DYNAMIC_SECTION(one.name) { run_job(one, alone ? 1 : one.ranks, options, transport); }
    }
}

TEST_CASE("self conforms") { run_cases("self", {}); }

TEST_CASE("shm conforms") { run_cases("shm", {}); }

TEST_CASE("tcp conforms") { run_cases("tcp", {.disable = "shm"}); }

TEST_CASE("a program's own transport conforms") {
    const test::TemporaryFolder folder;
    run_cases("sockfile", {.enable = "files",
                           .disable = "shm",
                           .transports = {std::make_shared<example::SocketFiles>(folder.path())}});
}

}  // namespace
}  // namespace shunt::conformance

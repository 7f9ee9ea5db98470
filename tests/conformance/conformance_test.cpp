// Runs every case over every transport, in jobs whose ranks are threads of this process.
#include <catch2/catch.hpp>
#include <filesystem>
#include <fstream>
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

/// Where this process stands in a job. Of several hosts, each takes every other rank.
struct Place {
    int host = 0, hosts = 1;
    std::string root = "@conformance-" + std::to_string(getpid());
    /// Every host sees it. A rank that is done leaves a file there.
    std::filesystem::path folder;
};

void await_mark(const std::filesystem::path& mark) {
    while (!std::filesystem::exists(mark))
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

Verdict run_rank(const Case& one, const Variables& variables, const Options& options,
                 const std::function<std::filesystem::path(int)>& mark_of) try {
    const std::filesystem::path mark = mark_of(std::stoi(variables.at("SHUNT_RANK")));
    std::unique_ptr<const std::filesystem::path, void (*)(const std::filesystem::path*)> running(
        &mark, [](const std::filesystem::path* path) { std::ofstream{*path}; });
    Endpoint self = detail::join_on(std::make_shared<RankPlatform>(variables), options);
    one.run(self);
    running.reset();
    for (int rank = 0; !one.ranks_leave && rank < self.size(); ++rank) await_mark(mark_of(rank));
    const Stats stats = self.stats();
    self.close().check();
    return {"", stats};
} catch (const std::exception& error) {
    return {error.what(), {}};
}

void run_job(const Case& one, int ranks, const Options& options, const std::string& transport,
             const Place& place) {
    std::vector<Verdict> verdicts(ranks);
    const auto mark_of = [&](int rank) {
        return place.folder / (one.name + ' ' + std::to_string(rank));
    };
    std::vector<std::jthread> threads;
    for (int rank = place.host; rank < ranks; rank += place.hosts) {
        const Variables variables{{"SHUNT_RANK", std::to_string(rank)},
                                  {"SHUNT_SIZE", std::to_string(ranks)},
                                  {"SHUNT_ROOT", place.root},
                                  {"SHUNT_KEY", one.name},
                                  {"SHUNT_LOG", "error"}};
        threads.emplace_back(
            [&, rank, variables] { verdicts[rank] = run_rank(one, variables, options, mark_of); });
    }
    threads.clear();
    // The next job has the same root, so none of its ranks may meet this one's rank 0.
    const std::filesystem::path closed = place.folder / (one.name + " closed");
    if (place.host == 0) std::ofstream{closed};
    await_mark(closed);
    for (int rank = 0; rank < ranks; ++rank) {
        CAPTURE(rank);
        CHECK_THAT(verdicts[rank].failure, Catch::Equals(""));
        for (const auto& [used, bytes] : verdicts[rank].stats.bytes_by_transport)
            if (used != "self" && (used != "shm" || place.hosts == 1)) CHECK(used == transport);
    }
}

void run_cases(const std::string& transport, const Options& options, Place place = {}) {
    const bool alone = transport == "self";
    const test::TemporaryFolder folder;
    if (place.folder.empty()) place.folder = folder.path();
    for (const Case& one : all_cases()) {
        if (alone && !one.also_alone) continue;
        DYNAMIC_SECTION(one.name) {
            run_job(one, alone ? 1 : one.ranks, options, transport, place);
        }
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

std::string variable(const char* name) { return runtime::linux_platform()->variable(name).value(); }

/// Each of two hosts runs a case across hosts, with its number in NODE, an empty folder that both
/// see in FOLDER, and SHUNT_ROOT as for any job.
Place one_of_two_hosts() {
    return {std::stoi(variable("NODE")), 2, variable("SHUNT_ROOT"), variable("FOLDER")};
}

TEST_CASE("verbs conforms across hosts", "[.]") {
    run_cases("verbs", {.enable = "verbs", .handshake = variable("SHUNT_HANDSHAKE")},
              one_of_two_hosts());
}

TEST_CASE("ofi conforms across hosts", "[.]") {
    run_cases("ofi", {.enable = "ofi", .ofi_provider = variable("SHUNT_OFI_PROVIDER")},
              one_of_two_hosts());
}

}  // namespace
}  // namespace shunt::conformance

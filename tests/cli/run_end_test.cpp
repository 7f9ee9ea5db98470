#include <csignal>
#include <fstream>

#include "tests/cli/jobs.hpp"

using namespace shunt::test;
using Catch::Contains;

namespace {

/// Prints three processes: a child, an orphan in a session of its own, and the rank itself.
const std::string family = "sleep 500 & echo $!; (setsid sleep 500 & echo $!); echo $$; ";

std::ptrdiff_t count_alive(const Words& pids) {
    return std::ranges::count_if(pids, [](const std::string& pid) {
        std::string line;
        std::getline(std::ifstream("/proc/" + pid + "/stat"), line);
        return !line.empty() && line.find(") Z ") == std::string::npos;
    });
}

Words await_lines(const Process& process, std::size_t count) {
    REQUIRE(eventually([&] { return lines_of(process.out()).size() >= count; }));
    return lines_of(process.out());
}

}  // namespace

TEST_CASE("the rank that fails is named after its last words, and the job ends") {
    const std::string script = "[ $SHUNT_RANK = 2 ] || exec sleep 500; echo oops >&2; ";
    CHECK_THAT(expect(1, job(4, {"sh", "-c", script + "exit 7"})).err,
               Catch::Matches("oops\nshunt: rank 2 .* exited with status 7; ending the job\n"));
    CHECK_THAT(expect(1, job(4, {"sh", "-c", script + "kill -KILL $$"})).err,
               Contains("rank 2") && Contains("SIGKILL") && !Contains("rank 1"));
}

TEST_CASE("--keep-going lets the other ranks finish") {
    const std::string script = "[ $SHUNT_RANK != 0 ] || exit 3; sleep 1; echo $SHUNT_RANK";
    const Finished done = expect(1, job(3, {"--keep-going", "sh", "-c", script}));
    CHECK(sorted_lines(done.out) == Words{"1", "2"});
    CHECK_THAT(done.err, Contains("rank 0") && Contains("status 3"));
}

TEST_CASE("signals reach every rank") {
    const auto [number, name] = GENERATE(table<int, std::string>(
        {{SIGINT, "INT"}, {SIGTERM, "TERM"}, {SIGHUP, "HUP"}, {SIGUSR1, "USR1"}}));
    const std::string script = "trap 'echo got; exit 0' " + name + "; sleep 500 & echo up; wait";
    Process launcher(job(2, {"--grace", "60", "sh", "-c", script}));
    await_lines(launcher, 2);
    launcher.signal(number);
    const Finished done = launcher.wait();
    CHECK(done.status == 0);
    CHECK(done.out == "up\nup\ngot\ngot\n");
}

TEST_CASE("ranks that ignore the end of the job are killed") {
    Process launcher(job(2, {"--grace", "100ms", "sh", "-c", "trap '' TERM; " + family + "wait"}));
    const Words pids = await_lines(launcher, 6);
    launcher.signal(SIGTERM);
    const Finished done = launcher.wait();
    CHECK(done.status == 1);
    CHECK_THAT(done.err, Contains("killing 2 rank"));
    CHECK(count_alive(pids) == 0);
}

TEST_CASE("what the ranks leave running ends with the job") {
    const Words pids = lines_of(expect(0, job(3, {"sh", "-c", family})).out);
    CHECK(pids.size() == 9);
    CHECK(count_alive(pids) == 0);
}

TEST_CASE("no process is left when the launcher is killed") {
    Process launcher(job(3, {"sh", "-c", family + "echo $PPID; wait"}));
    const Words pids = await_lines(launcher, 12);
    REQUIRE(count_alive(pids) == 12);
    SECTION("alone") { launcher.signal(SIGKILL); }
    SECTION("with its process group") { kill(-launcher.pid(), SIGKILL); }
    CHECK(eventually([&] { return count_alive(pids) == 0; }));
}

TEST_CASE("no process is left when the ranks' parent is killed") {
    Process launcher(job(1, {"sh", "-c", family + "echo $PPID; wait"}));
    const Words pids = await_lines(launcher, 4);
    kill(std::stoi(pids.back()), SIGKILL);
    CHECK(launcher.wait().status == 1);
    CHECK(count_alive(pids) == 0);
}

TEST_CASE("a job whose output nobody reads still ends on a signal") {
    const std::string script =
        "exec \"$0\" run -n 2 sh -c 'echo $$ >&2; exec yes' 2>&1 > >(exec sleep 60)";
    Process launcher({"bash", "-c", script, program("shunt")});
    const Words pids{await_lines(launcher, 1).front()};
    const pid_t group = launcher.pid();
    launcher.signal(SIGTERM);
    CHECK(launcher.wait().status == 1);
    CHECK(count_alive(pids) == 0);
    // The reader belongs to the shell, not to the job, so it is still there to be ended.
    CHECK(kill(-group, SIGKILL) == 0);
}

TEST_CASE("a rank that exits without joining ends a job that waits for it", "[joins]") {
    const std::string absent = GENERATE("0", "2");
    const std::string script = "[ $SHUNT_RANK = " + absent + " ] || exec \"$0\"";
    const Finished done = expect(1, job(3, {"sh", "-c", script, program("example_ring")}),
                                 {.environment = {{"SHUNT_JOIN_TIMEOUT", "500s"}}});
    CHECK_THAT(done.err, Contains("rank " + absent + " exited without joining"));
}

TEST_CASE("a rank that exits after joining leaves the others alone", "[joins]") {
    const std::string early = GENERATE("0", "2");
    CHECK(expect(0, job(3, {program("lingering_rank"), early})).err.empty());
}

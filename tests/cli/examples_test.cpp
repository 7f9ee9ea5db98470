#include <csignal>

#include "tests/cli/jobs.hpp"

using namespace shunt::test;

TEST_CASE("the ring passes each rank's number to the next", "[joins]") {
    CHECK(sorted_lines(expect(0, job(4, {program("example_ring")})).out) ==
          Words{"rank 0 of 4 got 3 from rank 3", "rank 1 of 4 got 0 from rank 0",
                "rank 2 of 4 got 1 from rank 1", "rank 3 of 4 got 2 from rank 2"});
    CHECK(expect(0, {program("example_ring")}).out == "rank 0 of 1 got 0 from rank 0\n");
}

TEST_CASE("the stencil matches its serial result", "[joins]") {
    const int ranks = GENERATE(1, 2, 7);
    const std::string link = GENERATE("shm", "tcp");
    CHECK_THAT(expect(0, job(ranks, {"--enable", link, program("example_stencil")})).out,
               Catch::Contains(std::to_string(ranks) + " ranks: 0 cells differ"));
}

TEST_CASE("the server answers clients that come late, together and one after another", "[joins]") {
    const TemporaryFolder folder;
    const std::string address = folder.path() / "address", client = program("example_client");
    Process server({program("example_server"), address});
    REQUIRE(eventually([&] { return std::filesystem::exists(address); }));

    CHECK(expect(0, {client, address, "first", ""}).out == "FIRST\n\n");
    Process second({client, address, "a", "b"}), third({client, address, std::string(100000, 'c')});
    CHECK(second.wait().out == "A\nB\n");
    CHECK((third.wait().out == std::string(100000, 'C') + "\n"));
    CHECK(expect(0, {client, address, "last"}).out == "LAST\n");

    server.signal(SIGTERM);
    const Finished done = server.wait();
    INFO(done);
    CHECK(done.status == 0);
    CHECK(done.out == "answered 6 requests from 4 clients\n");
}

TEST_CASE("a rank that never arrives is named after the join timeout", "[joins]") {
    const auto rank = [](const char* number) {
        return ProcessOptions{.environment = {{"SHUNT_RANK", number},
                                              {"SHUNT_SIZE", "3"},
                                              {"SHUNT_ROOT", "127.0.0.1:7400"},
                                              {"SHUNT_KEY", "a test's key"},
                                              {"SHUNT_JOIN_TIMEOUT", "3s"}}};
    };
    Process one({program("example_ring")}, rank("1"));
    CHECK_THAT(expect(1, {program("example_ring")}, rank("0")).err,
               Catch::Matches("[\\s\\S]*ranks? 2\\b[\\s\\S]*"));
    CHECK(one.wait().status == 1);
}

#include <map>

#include "tests/cli/jobs.hpp"

using namespace shunt::test;

TEST_CASE("lines of any length, written in pieces, arrive whole and in each rank's order") {
    const std::string script = R"(awk -v rank=$SHUNT_RANK 'BEGIN {
        srand(rank + 1)
        for (line = 0; line < 200; line++) {
            pieces = int(rand() * 20); width = int(rand() ^ 4 * 9000) + 1
            printf "%d %d %d ", rank, line, pieces * width
            for (piece = ""; length(piece) < width;) piece = piece piece rank
            while (pieces--) { printf "%s", substr(piece, 1, width); fflush() }
            print ""
        }
    }')";
    std::map<int, int> next_line;
    for (const std::string& text : lines_of(expect(0, job(4, {"sh", "-c", script})).out)) {
        int rank = -1, line = -1;
        std::size_t length = 0;
        std::string body;
        std::istringstream(text) >> rank >> line >> length >> body;
        REQUIRE(line == next_line[rank]++);
        REQUIRE((body == std::string(length, char('0' + rank))));
    }
    CHECK(next_line == std::map<int, int>{{0, 200}, {1, 200}, {2, 200}, {3, 200}});
}

TEST_CASE("output and errors stay apart") {
    const Finished done = expect(0, job(2, {"sh", "-c", "echo out; echo err >&2"}));
    CHECK(done.out == "out\nout\n");
    CHECK(done.err == "err\nerr\n");
}

TEST_CASE("unfinished last lines are kept, and not joined") {
    CHECK(sorted_lines(expect(0, job(3, {"sh", "-c", "printf $SHUNT_RANK"})).out) ==
          Words{"0", "1", "2"});
}

TEST_CASE("the bytes of a single writer pass unchanged") {
    std::string input(3 << 20, '\0');
    input += "\r\n\xff no end";
    CHECK((expect(0, job(2, {"cat"}), {.input = input}).out == input));
}

TEST_CASE("a job ends when the reader of its output leaves") {
    CHECK(expect(0, {"sh", "-c", "\"$0\" run -n 2 yes | head -n 1", program("shunt")}).out ==
          "y\n");
}

TEST_CASE("output that cannot be written fails the job") {
    CHECK_THAT(expect(1, {"sh", "-c", "\"$0\" run -n 1 echo >/dev/full", program("shunt")}).err,
               Catch::Contains("No space left"));
}

TEST_CASE("a job runs with its standard streams closed") {
    const std::string script = "\"$0\" run -n 2 sh -c 'cat && echo && echo >&2' <&- >&- 2>&-";
    expect(0, {"sh", "-c", script, program("shunt")});
}

#pragma once

#include <algorithm>
#include <catch2/catch.hpp>

#include "tests/support/process.hpp"

namespace shunt::test {

/// `shunt run -n RANKS WORDS...`
inline Words job(int ranks, const Words& words) {
    Words command{program("shunt"), "run", "-n", std::to_string(ranks)};
    command.insert(command.end(), words.begin(), words.end());
    return command;
}

/// Runs the command, and requires it to end with `status`.
inline Finished expect(int status, const Words& command, const ProcessOptions& options = {}) {
    Finished finished = run(command, options);
    INFO(Catch::Detail::stringify(command) << "\n" << finished);
    REQUIRE(finished.status == status);
    return finished;
}

inline Words sorted_lines(const std::string& text) {
    Words lines = lines_of(text);
    std::ranges::sort(lines);
    return lines;
}

}  // namespace shunt::test

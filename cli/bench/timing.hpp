#pragma once

#include <algorithm>
#include <array>

#include "shunt/endpoint.hpp"

namespace shunt::cli {

/// How long `count` steps took on rank 0. Every rank gets that figure.
template <class Step>
double timed_seconds(Endpoint& self, Step& step, long count) {
    self.barrier().wait().check();
    const Time began = self.now();
    for (long i = 0; i < count; ++i) step();
    double seconds = std::chrono::duration<double>(self.now() - began).count();
    self.broadcast(0, bytes(seconds)).wait().check();
    return seconds;
}

/// The time of one step: the median of seven rounds, each of at least about 40 ms.
template <class Step>
double median_step_seconds(Endpoint& self, Step step) {
    constexpr double least_round_seconds = 0.04;
    long count = 1;
    step();
    while (timed_seconds(self, step, count) < least_round_seconds) count *= 2;
    std::array<double, 7> rounds{};
    for (double& round : rounds) round = timed_seconds(self, step, count) / double(count);
    std::ranges::sort(rounds);
    return rounds[rounds.size() / 2];
}

}  // namespace shunt::cli

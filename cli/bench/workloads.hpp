#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "shunt/endpoint.hpp"

namespace shunt::cli {

using Figure = std::optional<double>;

struct Workload {
    std::string_view name, unit;
    /// Whether it runs between exactly two ranks.
    bool pair = true;
    /// Rank 0's result is the figure. Nothing for a workload that is timed from outside.
    Figure (*measure)(Endpoint& self, std::size_t size) = nullptr;
};

std::span<const Workload> workloads();

inline std::size_t window_for(std::size_t size) { return size > 65536 ? 8 : 64; }

// interfaces.cpp
Figure latency_with_coroutines(Endpoint& self, std::size_t size);
Figure latency_with_callbacks(Endpoint& self, std::size_t size);
Figure latency_with_epoll(Endpoint& self, std::size_t size);

// situations.cpp
Figure bandwidth_both_ways(Endpoint& self, std::size_t size);
Figure rate_before_receives(Endpoint& self, std::size_t size);
Figure rate_behind_others(Endpoint& self, std::size_t size);
Figure rate_into_one(Endpoint& self, std::size_t size);
Figure allreduce_time(Endpoint& self, std::size_t size);

}  // namespace shunt::cli

#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "shunt/endpoint.hpp"

/// The reference workloads. Their method is that of `bench/peers/mpi_workloads.c`: change both or
/// neither.
namespace shunt::cli {

struct Workload {
    std::string_view name, unit;
    /// Whether it runs between exactly two ranks.
    bool pair = true;
    /// Rank 0's result is the figure. Nothing for a workload that is timed from outside.
    std::optional<double> (*measure)(Endpoint& self, std::size_t size) = nullptr;
};

std::span<const Workload> workloads();

}  // namespace shunt::cli

#pragma once

#include "cli/explain/report.hpp"

namespace shunt::cli {

/// Joins the job and connects its pairs. Only rank 0 gets the report. Throws `Error`.
std::optional<Report> explain_job(const Options& options, const std::optional<RankPair>& pair);

}  // namespace shunt::cli

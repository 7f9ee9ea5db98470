#pragma once

#include "cli/sim/sweep.hpp"

namespace shunt::cli {

std::string as_json(const sim::Result& result);
/// `replay` is the command that repeats the first failing seed, or empty.
std::string as_json(const Sweep& sweep, const std::string& replay);

}  // namespace shunt::cli

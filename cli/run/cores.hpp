#pragma once

#include <vector>

namespace shunt::cli {

/// The operating system's numbers for the hardware threads of one core.
using Core = std::vector<unsigned>;

/// A core for each rank, neighbours first, from those that this process may use.
/// Empty when the ranks outnumber those cores.
std::vector<Core> choose_cores(int ranks);

/// Confines the calling process. Returns false, with `errno` set, if the kernel refuses.
bool bind_to(const Core& core);

}  // namespace shunt::cli

#pragma once

#include "runtime/platform/port.hpp"

namespace shunt::runtime {

/// The ports of the caller's network namespace, in the kernel's order, without loopback and
/// without the members of bridges and bonds. Nothing if the kernel cannot be asked.
std::vector<Port> discover_ports();

}  // namespace shunt::runtime

#pragma once

#include "cli/bench/soak_tally.hpp"
#include "shunt/endpoint.hpp"

namespace shunt::cli {

/// Sends to every other rank for `length`, and checks all that they send. A job of one talks to
/// itself. A request fails if it is still unfinished `patience` after that time.
SoakTally exchange_soak_traffic(Endpoint& self, Duration length, Duration patience);

}  // namespace shunt::cli

#pragma once

#include "actors/handshake/rail_actor.hpp"

namespace shunt::actors {

std::unique_ptr<RailActor> make_ofi_actor(Station& station, RailOrder order);

}  // namespace shunt::actors

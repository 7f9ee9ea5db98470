#pragma once

#include "actors/station.hpp"

namespace shunt::actors {

Ref<SelectorProtocol> spawn_selector_actor(Station& station);

}  // namespace shunt::actors

#pragma once

#include "actors/station.hpp"

namespace shunt::actors {

/// Starts the actor that holds the table of connections, admits diallers, watches this rank's
/// neighbours and passes news on.
Ref<SwitchboardProtocol> spawn_switchboard(Station& station,
                                           std::shared_ptr<const Profile> profile);

}  // namespace shunt::actors

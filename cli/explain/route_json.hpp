#pragma once

#include <nlohmann/json.hpp>

#include "shunt/route.hpp"

namespace shunt::cli {

/// `control`, `rails`, `standby` and `rejected`.
nlohmann::ordered_json route_json(const Route& route);

}  // namespace shunt::cli

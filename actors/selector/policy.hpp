#pragma once

#include <tuple>

namespace shunt::actors {

/// What one end allows. It travels in the card.
struct Policy {
    bool operator==(const Policy&) const = default;
    static auto fields(auto& /*self*/) { return std::tie(); }
};

}  // namespace shunt::actors

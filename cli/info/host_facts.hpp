#pragma once

#include "actors/selector/card.hpp"

namespace shunt::cli {

/// Whether a transport can be used on a host.
struct TransportFacts {
    std::string name{};
    bool usable = false;
    /// Where it reaches, or why it is unusable.
    std::string detail{};
};

std::vector<TransportFacts> transport_facts(const actors::Card& card);

std::string host_as_text(const actors::Card& card);
std::string host_as_json(const actors::Card& card);

}  // namespace shunt::cli

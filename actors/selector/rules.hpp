#pragma once

#include "actors/selector/choices.hpp"
#include "actors/selector/registry.hpp"
#include "actors/selector/words.hpp"
#include "shunt/error.hpp"

/// From the user's choices to the rules of a policy. Each function throws `Error`.
namespace shunt::actors {

std::vector<NetworkRule> network_rules(std::span<const Choice> choices, const Registry& registry,
                                       std::vector<std::string>& notices);
std::vector<PortRule> port_rules(std::span<const Choice> choices);
void set_handshakes(Policy& policy, std::span<const Choice> choices);

/// The first choice that sets the option, or null.
const Choice* find_choice(std::span<const Choice> choices, std::string_view meaning);

/// Returns `read(choice.value)`, and names the choice in an error.
auto read_choice(const Choice& choice, auto read) {
    try {
        return read(choice.value);
    } catch (const Error& error) {
        refuse(choice.cited() + ": " + error.what());
    }
}

}  // namespace shunt::actors

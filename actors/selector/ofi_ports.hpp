#pragma once

#include "actors/selector/card.hpp"

/// Which ports the ofi transport serves. `named` is the provider that the user has named, if any.
namespace shunt::actors {

/// `psm`, `usnic` or `ofi`, or nothing for a port that it does not serve.
std::string_view ofi_qualifier(const runtime::Port& port, const std::string& named);

/// The providers to try on a port that it serves, the best first.
std::vector<std::string> ofi_providers(const runtime::Port& port, const std::string& named);

/// Whether a rail on the port needs one of the adapter's contexts.
bool needs_context(const runtime::Port& port, const std::string& named);

/// The ports on which a route could use PSM, if only their endpoints had asked for a context.
struct UnaskedContexts {
    std::vector<std::string> local_ports{};
    bool remote = false;
};
UnaskedContexts unasked_contexts(const Card& local, const Card& remote);

}  // namespace shunt::actors

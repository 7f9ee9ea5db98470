#pragma once

#include "actors/selector/choices.hpp"
#include "actors/selector/registry.hpp"

/// Open MPI's spellings.
namespace shunt::actors {

/// The option that the parameter sets, or else the parameter's name after `mca `.
std::string mca_meaning(const std::string& name, std::string_view value);

/// The networks in a `btl` or `mtl` list, with or without its `^`. Components that shunt has no
/// match for add a notice. Throws `Error`.
std::vector<NetworkPattern> mca_networks(const Choice& choice, const Registry& registry,
                                         std::vector<std::string>& notices);

/// A notice for each parameter that has no effect, and for each `OMPI_MCA_*` variable that the user
/// may expect to have one.
std::vector<std::string> mca_notices(std::span<const Choice> choices, const Variables& variables,
                                     const Registry& registry);

}  // namespace shunt::actors

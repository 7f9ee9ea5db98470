#pragma once

#include "cli/command.hpp"

namespace shunt::cli {

/// The manual page, in roff. It comes from the same descriptions as `--help`.
std::string manual_page(const std::string& version, const std::string& summary,
                        const std::vector<Command>& commands);

}  // namespace shunt::cli

#pragma once

#include "cli/command.hpp"
#include "shunt/options.hpp"

namespace shunt::cli {

/// Gives the command a flag for each option, which sets that field of `options`.
void add_option_flags(Command& command, const std::shared_ptr<Options>& options);

/// One of this process's variables.
std::optional<std::string> process_variable(const std::string& name);

/// The variables that give a child process the options that are set. Throws `Error` if the
/// options, together with this process's variables, are wrong.
std::vector<std::pair<std::string, std::string>> option_variables(const Options& options);

}  // namespace shunt::cli

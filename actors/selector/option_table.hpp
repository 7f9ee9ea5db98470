#pragma once

#include <variant>

#include "shunt/options.hpp"

namespace shunt::actors {

/// An option's flag, variable, field and help.
struct OptionSpec {
    using TextField = std::optional<std::string> Options::*;
    using TimeField = std::optional<Duration> Options::*;
    using McaField = std::vector<std::pair<std::string, std::string>> Options::*;

    std::string_view name;
    std::variant<TextField, TimeField, McaField> field;
    std::string_view value_name, help;

    /// `--peer-timeout` and `SHUNT_PEER_TIMEOUT`.
    std::string flag() const;
    std::string variable() const;
    /// How many words follow the flag.
    int values() const { return std::holds_alternative<McaField>(field) ? 2 : 1; }

    /// Takes one occurrence of the flag. A repeated list grows. Throws `Error`.
    void set(Options& options, std::span<const std::string> words) const;
};

std::span<const OptionSpec> option_table();
/// `name` is one from the table.
const OptionSpec& option_spec(std::string_view name);

/// Reads flags as on the command line. Throws `Error`.
Options parse_option_flags(std::span<const std::string> words);

}  // namespace shunt::actors

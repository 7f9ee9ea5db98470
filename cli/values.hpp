#pragma once

#include <string>
#include <string_view>

#include "shunt/basics.hpp"

/// The values of flags. Each parser throws `Error` with `Errc::invalid_option`, naming `flag`.
namespace shunt::cli {

/// In lower case, without the spaces around it.
std::string plain_word(std::string_view text);

/// A whole number from 1 to `most`.
int parse_count(std::string_view flag, std::string_view text, int most);

/// A time with a unit, or a bare number of seconds: above zero, and at most a year.
Duration parse_seconds(std::string_view flag, std::string_view text);

}  // namespace shunt::cli

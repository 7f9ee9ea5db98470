#pragma once

#include <string>
#include <string_view>

#include "shunt/basics.hpp"

/// Quantities as people type and read them. Each parser throws `Error` with
/// `Errc::invalid_option`, the cause and an example.
namespace shunt::runtime {

/// `64`, `64B`, `4KiB`, `1.5 MB`.
std::uint64_t parse_size(std::string_view text);
/// `15us`, `1.5 s`.
Duration parse_duration(std::string_view text);

std::string format_size(std::uint64_t bytes);
std::string format_duration(Duration duration);

}  // namespace shunt::runtime

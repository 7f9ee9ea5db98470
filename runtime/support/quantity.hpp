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

/// A link's rate in bits a second. `payload` is what the line code leaves of `signalling`.
struct Speed {
    std::uint64_t signalling = 0, payload = 0;
    bool operator==(const Speed&) const = default;
};

/// `25Gb/s`, `100 Mbps`, `4xDDR`.
Speed parse_speed(std::string_view text);

/// Rounded for reading.
std::string format_size(std::uint64_t bytes);
std::string format_duration(Duration duration);

/// Text that the parser turns into the same value.
std::string exact_duration(Duration duration);
std::string exact_speed(Speed speed);

}  // namespace shunt::runtime

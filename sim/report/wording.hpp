#pragma once

#include <string>
#include <string_view>

#include "shunt/basics.hpp"

/// How the page spells numbers, times and kinds of events.
namespace shunt::sim::report {

/// `101,200`.
std::string grouped(std::uint64_t number);
/// `1 rank`, `4,096 ranks`.
std::string counted(std::uint64_t number, std::string_view noun);
/// `7.94 Gb/s`, `34.1 Mb/s`.
std::string rate(double gbps);
/// `120.034 ms`: one unit throughout, so that a column of them can be compared.
std::string instant(Duration time);
/// `rank 3`, or `unknown` for -1.
std::string rank_name(Peer rank);

/// What a kind of moment means to the reader, most important first.
enum class Meaning : std::uint8_t { fault, healed, trouble, route, note, routine };
Meaning meaning_of(std::string_view kind);
/// Its class in the style sheet.
std::string_view style_of(Meaning meaning);
/// `rail failed` for `rail_failed`.
std::string kind_name(std::string_view kind);

}  // namespace shunt::sim::report

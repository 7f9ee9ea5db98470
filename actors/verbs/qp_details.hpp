#pragma once

#include <cstdint>
#include <tuple>

namespace shunt::actors {

/// What an end must know of the other's queue pair: its number, and the sequence number of the
/// first packet that it will send. Both have 24 bits.
struct QpDetails {
    std::uint32_t number = 0, sequence = 0;

    bool operator==(const QpDetails&) const = default;
    static auto fields(auto& self) { return std::tie(self.number, self.sequence); }
};

}  // namespace shunt::actors

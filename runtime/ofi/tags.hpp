#pragma once

#include <bit>

#include "runtime/rails/packet.hpp"

namespace shunt::runtime {

/// The most that a large packet holds: 128 KiB of a fragment, and the headers.
inline constexpr std::size_t large_packet_bytes = (128 << 10) + 48;
/// How many large packets a rail has on their way.
inline constexpr std::uint32_t large_packets_in_flight = 4;

///     19      18     16         0
///     | large | kind | sequence |
///
/// The tag of a libfabric message. `large` picks the kind of buffer that it lands in. A provider
/// matches a peer's messages in order but may finish them in any, so they are numbered.
struct PacketTag {
    enum class Kind : std::uint8_t {
        first,  ///< A rail's first packet. No other follows until it has been answered.
        next,
        // These hold only a `PacketHeader`, for its token.
        ping,
        pong,  ///< `sequence` is that of the packet that its sender waits for.
    };

    static constexpr int bits = 19;
    static constexpr std::uint64_t large_bit = 1 << (bits - 1);

    Kind kind{};
    std::uint16_t sequence = 0;

    static PacketTag read(std::uint64_t tag) {
        return {static_cast<Kind>(tag >> 16 & 3), static_cast<std::uint16_t>(tag)};
    }
    std::uint64_t for_size(std::size_t size) const {
        return (size > packet_bytes ? large_bit : 0) | static_cast<std::uint64_t>(kind) << 16 |
               sequence;
    }
};

}  // namespace shunt::runtime

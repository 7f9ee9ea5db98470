#pragma once

#include <cstddef>
#include <cstdint>

namespace shunt::runtime {

enum class PacketKind : std::uint8_t {
    // The proof, in this order. The first two are padded to the path's MTU.
    hello = 1,
    welcome,
    confirm,
    credit,  ///< Nothing but `consumed`.
    // These spend a credit.
    bytes,   ///< The next bytes of the rail's frames.
    placed,  ///< The header of a fragment whose payload was written straight into its window.
};

///     0         8          12     13       14       16
///     |  token  | consumed | kind | number | length | body...
///
/// Little-endian. `token` names the rail among those that share the receiver's buffers. It is made
/// from the peers' secret, so it also proves the sender. `consumed` counts the packets that spend a
/// credit and that this packet's sender has finished with, and `number` those that it sent before.
/// With the low half of the body's length that catches a device that repeats data, as Soft-RoCE can
/// after a stall.
struct PacketHeader {
    std::uint64_t token = 0;
    std::uint32_t consumed = 0;
    PacketKind kind{};
    std::uint8_t number = 0;
    std::uint16_t length = 0;
};
static_assert(sizeof(PacketHeader) == 16);

/// The size of a receive buffer, and so the most that a packet holds, header included.
inline constexpr std::size_t packet_bytes = 8 << 10;

/// What the two ends of a rail of packets have agreed on, from one end's side.
struct PacketTerms {
    bool dialled = false;
    /// What arriving packets carry, and what ours must.
    std::uint64_t token = 0, peer_token = 0;
    /// The credits that we have given the peer, and that it has given us.
    std::uint32_t window = 0, peer_window = 0;
    std::size_t mtu = 0;
    /// More than `packet_bytes` where the device has larger buffers too.
    std::size_t largest_packet = packet_bytes;

    /// The receive buffers that the peer can fill: its window, a proof and two `credit` packets.
    std::uint32_t buffers() const { return window + 3; }
};

}  // namespace shunt::runtime

#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "actors/verbs/qp_details.hpp"
#include "shunt/basics.hpp"

namespace shunt::actors {

/// A message of the `cm` handshake, in the layout of InfiniBand's communication manager.
///
///     0         1       2   3        8        16          24       28       32      240    256
///     | version | class | 2 | method | ticket | attribute | own id | their id | fields | seal |
///
/// Big-endian. The ticket is the transaction id, and the seal ends the private data.
struct CmMessage {
    enum class Kind : std::uint16_t { req = 0x10, mra, rej, rep, rtu, dreq, drep };
    enum class Reason : std::uint16_t { no_resources = 3, bad_mtu = 26 };

    static constexpr std::size_t size = 256, sealed_size = 240;
    using Packed = std::array<std::byte, size>;

    Kind kind{};
    std::uint64_t ticket = 0;
    /// REQ and REP. As with `oob`, the sequence number is the one that their sender starts with.
    QpDetails details{};
    /// REQ: an `ibv_mtu` and an `ibv_rate`.
    std::uint8_t mtu = 0, rate = 0;
    /// REJ.
    Reason reason{};

    std::string_view name() const;
    /// With the seal left as zeros.
    Packed pack(bool from_dialler) const;
    static std::optional<CmMessage> unpack(ConstBytes bytes);

    bool operator==(const CmMessage&) const = default;
};

}  // namespace shunt::actors

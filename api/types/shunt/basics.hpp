#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>

namespace shunt {

/// Another endpoint: ranks first, then peers added later. A number is never reused.
using Peer = int;
using Tag = std::uint64_t;
/// Messages on different channels never match, whatever the wildcards.
using Channel = std::uint16_t;

using Duration = std::chrono::nanoseconds;
/// A reading of an endpoint's monotonic clock, which is virtual in a simulation.
using Time = std::chrono::time_point<std::chrono::steady_clock, Duration>;
inline constexpr Duration forever = Duration::max();

using Bytes = std::span<std::byte>;
using ConstBytes = std::span<const std::byte>;

/// The `.ignore` mask that matches every tag.
inline constexpr Tag all_tag_bits = ~Tag{0};

struct AnyPeer {};
struct NoPeer {};
/// Receives from whichever peer sends first.
inline constexpr AnyPeer any_peer{};
/// Completes at once and moves nothing: the missing neighbour at the edge of a grid.
inline constexpr NoPeer no_peer{};

/// Where a send goes: a peer or `no_peer`. No integer stands for `no_peer`.
class Destination {
public:
    constexpr Destination(Peer peer) : peer_(peer) {}
    constexpr Destination(NoPeer) : peer_(none) {}
    Destination(AnyPeer) = delete;

    constexpr bool is_none() const { return peer_ == none; }
    constexpr Peer peer() const { return static_cast<Peer>(peer_); }

private:
    static constexpr std::int64_t none = INT64_MIN;
    std::int64_t peer_;
};

/// Where a receive takes from: a peer, `any_peer` or `no_peer`. No integer is a wildcard.
class Source {
public:
    constexpr Source(Peer peer) : peer_(peer) {}
    constexpr Source(AnyPeer) : peer_(any) {}
    constexpr Source(NoPeer) : peer_(none) {}
    constexpr Source(Destination other) : peer_(other.is_none() ? none : other.peer()) {}

    constexpr bool is_any() const { return peer_ == any; }
    constexpr bool is_none() const { return peer_ == none; }
    constexpr Peer peer() const { return static_cast<Peer>(peer_); }

private:
    static constexpr std::int64_t none = INT64_MIN, any = INT64_MAX;
    std::int64_t peer_;
};

}  // namespace shunt

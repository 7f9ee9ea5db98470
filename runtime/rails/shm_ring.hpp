#pragma once

#include <atomic>

#include "runtime/rails/frame.hpp"

namespace shunt::runtime {

/// One direction between two endpoints, in memory that both map. It starts as zeros.
///
/// Each frame takes one slot, a cache line that holds its ready stamp, its header and, if it fits,
/// its payload. A longer payload is in `data` or in the sender's pool. Stamps share no bytes with
/// payloads, so old contents can never look like a new frame. The peer can write to all of this:
/// whatever is read from it is copied first and checked after.
///
/// Nothing here rests on the store order of x86:
/// - A frame, with its bytes in `data` or the pool, is written before a release of `stamp`, and
/// read
///   after an acquire of it. A relaxed look at `stamp` only decides whether to look properly.
/// - Those bytes are read before a release of `consumed`, and reused after an acquire of it.
/// - A sleeper sets its flag and then reads the count; the other side sets the count and then reads
///   the flag. Each has a sequentially consistent fence, or such a store and load, in between, so
///   at least one sees the other.
struct ShmRing {
    static constexpr std::uint32_t slot_count = 256;
    static constexpr std::size_t inline_bytes = 24;
    static constexpr std::size_t data_bytes = 39 << 10;
    /// Set in `Slot::place` when the offset is into the pool.
    static constexpr std::uint32_t in_pool = 1U << 31;

    struct alignas(64) Slot {
        /// The number of frames up to and including this one. Written last.
        std::atomic<std::uint32_t> stamp;
        std::uint32_t place;
        Header::Words header;
        std::array<std::byte, inline_bytes> payload;
    };

    // Each flag has lines of its own, two because cores fetch them in pairs. The flags change only
    // around a sleep, so the side that tests one on every frame finds it in its own cache.

    /// Written by the receiver: the frames that it has finished with.
    alignas(128) std::atomic<std::uint32_t> consumed;
    /// Set by a side that is about to sleep, and cleared by whoever rings its doorbell.
    alignas(128) std::atomic<std::uint32_t> receiver_asleep;
    alignas(128) std::atomic<std::uint32_t> sender_asleep;

    alignas(1024) std::array<Slot, slot_count> slots;
    std::array<std::byte, data_bytes> data;

    Slot& slot(std::uint32_t frame) { return slots[frame % slot_count]; }
};
static_assert(sizeof(ShmRing::Slot) == 64 && sizeof(ShmRing) == 56 << 10);

}  // namespace shunt::runtime

#pragma once

#include "runtime/rails/rail.hpp"
#include "runtime/rails/shm_pool.hpp"
#include "runtime/rails/shm_ring.hpp"

namespace shunt::runtime {

/// The memory of one `shm` rail, mapped.
struct ShmMemory {
    std::shared_ptr<ShmPool> pool;
    Mapping outgoing, incoming, peer_pool;
};

/// Frames through a pair of shared rings. The Unix socket that carried the memory stays as the
/// doorbell of a sleeping side, and its end tells that the peer is gone.
class ShmRail final : public Rail {
public:
    ShmRail(Platform& platform, std::unique_ptr<Stream> doorbell, ShmMemory memory);
    ~ShmRail() override;

    bool post(const Header& header, const std::byte* payload) override;
    std::size_t post_fragment(Header header, ConstBytes payload) override;
    void flush() override;

    std::size_t poll() override;
    bool arm() override;
    void disarm() override;
    int fd() const override { return doorbell_->fd(); }
    void on_ready(const Readiness& readiness) override;

private:
    bool reread_consumed();
    /// Moves `offset_` to where a record with that much payload fits, if there is such a place.
    bool make_room(std::uint32_t length);
    bool post_long(const Header& header, const std::byte* payload);
    bool post_in_pool(const Header& header, const std::byte* payload);
    /// `word` is what follows the header, unless the caller has put the payload in place.
    void publish(const Header& header, std::uint64_t flags, std::uint32_t end,
                 const std::uint64_t* word);
    void claim_ahead();
    std::uint32_t posted() const { return lap_ + offset_; }
    std::size_t read_frames();
    std::size_t read_batch(std::size_t most);
    bool read_long(Frame& frame, std::uint64_t first_word, std::uint32_t& offset);
    void release();
    void wake(std::atomic<std::uint32_t>& asleep);

    ShmRing& out_;
    ShmRing& in_;
    /// Offsets in `out_`: of the next record, of the end of the room that is known to be free,
    /// of the end of the lines that have been asked for, and of the units that are cleared.
    std::uint32_t offset_ = 0, limit_ = ShmRing::capacity, claimed_ = 0, cleared_ = 0;
    /// Counts of bytes over all laps: at the start of this lap, and so on.
    std::uint32_t lap_ = 0, consumed_seen_ = 0, flushed_ = 0;
    std::uint32_t read_offset_ = 0, read_lap_ = 0, released_ = 0, pooled_bytes_ = 0;

    bool hung_up_ = false, uses_pool_ = false;
    /// Whether the last poll found nothing, and whether the last flush had several frames.
    bool paused_ = true, bursty_ = false;
    /// The frames that were read since the pause before.
    std::size_t spell_frames_ = 0;

    Platform& platform_;
    std::unique_ptr<Stream> doorbell_;
    ShmMemory memory_;
};

}  // namespace shunt::runtime

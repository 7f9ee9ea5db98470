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
    bool has_slot();
    bool reread_consumed();
    std::optional<std::uint32_t> reserve_data(std::size_t size);
    bool post_in_data(const Header& header, const std::byte* payload);
    void publish(const Header& header);
    ShmRing::Slot& next_slot() { return out_.slot(posted_); }
    const std::byte* payload_at(std::uint32_t place, std::size_t length) const;
    std::size_t read_frames();
    void release();
    void wake(std::atomic<std::uint32_t>& asleep);

    ShmRing& out_;
    ShmRing& in_;
    std::uint32_t posted_ = 0, consumed_seen_ = 0, flushed_ = 0;
    std::uint32_t read_ = 0, released_ = 0, batch_ = 1;
    std::size_t unreleased_bytes_ = 0;
    /// Bytes of `out_.data` that were ever taken, and that count as it stood after each frame.
    std::uint32_t data_taken_ = 0, data_freed_ = 0, data_offset_ = 0;
    std::array<std::uint32_t, ShmRing::slot_count> data_taken_after_{};
    bool hung_up_ = false;
    /// Whether the last flush had several frames, and where reading last resumed after a pause.
    bool bursty_ = false;
    std::uint32_t spell_began_ = 0;

    Platform& platform_;
    std::unique_ptr<Stream> doorbell_;
    ShmMemory memory_;
};

}  // namespace shunt::runtime

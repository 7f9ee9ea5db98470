#include "runtime/rails/shm_rail.hpp"

#include <algorithm>

#include "runtime/support/prefetch.hpp"

namespace shunt::runtime {

namespace {

constexpr std::size_t line_bytes = 64;
/// Also the size of a fragment that finds no room in the pool.
constexpr std::size_t eager_limit = 8 << 10;
constexpr std::size_t smallest_chunk = 32 << 10;
constexpr std::uint32_t poll_batch = 64;

// Stores leave a core in order, so a burst would wait for each line in turn. The sender asks for
// its lines ahead, all at once. The receiver does not look ahead, or it would take them back.
constexpr std::uint32_t slots_claimed_ahead = 32;

// The receiver tells the sender of its progress this often. A sender that finds no room has
// posted more than either, so it always hears.
constexpr std::uint32_t release_frames = ShmRing::slot_count / 4;
constexpr std::size_t release_bytes = 8 << 10;

}  // namespace

ShmRail::ShmRail(Platform& platform, std::unique_ptr<Stream> doorbell, ShmMemory memory)
    : Rail({.lossless = true, .eager_limit = eager_limit}),
      out_(*reinterpret_cast<ShmRing*>(memory.outgoing.data())),
      in_(*reinterpret_cast<ShmRing*>(memory.incoming.data())),
      platform_(platform),
      doorbell_(std::move(doorbell)),
      memory_(std::move(memory)) {}

ShmRail::~ShmRail() {
    if (posted_ == 0) return;
    on_ready({.readable = true});
    memory_.pool->forget(out_.consumed, hung_up_);
}

bool ShmRail::reread_consumed() {
    const std::uint32_t consumed = out_.consumed.load(std::memory_order_acquire);
    if (consumed == consumed_seen_) return false;
    if (consumed - consumed_seen_ > posted_ - consumed_seen_) {
        fail("the peer damaged the shared ring");
        return false;
    }
    consumed_seen_ = consumed;
    data_freed_ = data_taken_after_[(consumed - 1) % ShmRing::slot_count];
    blocked_ = false;
    return true;
}

inline bool ShmRail::has_slot() {
    if (posted_ - consumed_seen_ < ShmRing::slot_count || reread_consumed()) [[likely]]
        return true;
    blocked_ = true;
    return false;
}

inline void ShmRail::publish(const Header& header) {
    ShmRing::Slot& slot = next_slot();
    // Word by word: a wider load would stall on the stores that have just made the header.
    const auto words = std::bit_cast<Header::Words>(header);
    slot.header = {words[0], words[1], words[2], words[3]};
    data_taken_after_[posted_ % ShmRing::slot_count] = data_taken_;
    slot.stamp.store(++posted_, std::memory_order_release);
    if (posted_ - flushed_ == 2) [[unlikely]] {
        for (std::uint32_t i = 1; i < slots_claimed_ahead; ++i)
            prefetch_for_write(&out_.slot(posted_ + i));
    }
    if (posted_ - flushed_ >= 2) prefetch_for_write(&out_.slot(posted_ + slots_claimed_ahead));
    // Without a fence this can miss a receiver that is falling asleep just now. flush() cannot.
    if (out_.receiver_asleep.load(std::memory_order_relaxed) != 0) [[unlikely]]
        wake(out_.receiver_asleep);
}

bool ShmRail::post(const Header& header, const std::byte* payload) {
    if (!has_slot()) return false;
    if (header.length > ShmRing::inline_bytes) return post_in_data(header, payload);
    copy_bytes(next_slot().payload.data(), payload, header.length);
    publish(header);
    return true;
}

std::optional<std::uint32_t> ShmRail::reserve_data(std::size_t size) {
    const auto rounded = static_cast<std::uint32_t>((size + line_bytes - 1) & ~(line_bytes - 1));
    const bool wraps = data_offset_ + rounded > ShmRing::data_bytes;
    const std::uint32_t needed = rounded + (wraps ? ShmRing::data_bytes - data_offset_ : 0);
    while (data_taken_ + needed - data_freed_ > ShmRing::data_bytes) {
        if (!reread_consumed()) return std::nullopt;
    }
    const std::uint32_t offset = wraps ? 0 : data_offset_;
    data_offset_ = offset + rounded;
    data_taken_ += needed;
    return offset;
}

bool ShmRail::post_in_data(const Header& header, const std::byte* payload) {
    const std::optional<std::uint32_t> offset = reserve_data(header.length);
    blocked_ = !offset;
    if (blocked_) return false;
    std::memcpy(&out_.data[*offset], payload, header.length);
    next_slot().place = *offset;
    publish(header);
    return true;
}

std::size_t ShmRail::post_fragment(Header header, ConstBytes payload) {
    if (!has_slot()) return 0;
    ShmPool& pool = *memory_.pool;
    std::optional<std::uint32_t> offset;
    if (payload.size() > ShmRing::inline_bytes) {
        do {
            offset = pool.lend(out_.consumed, consumed_seen_, posted_ + 1);
        } while (!offset && reread_consumed());
    }
    if (offset) {
        // Long copies are quickest, but the receiver's last one overlaps nothing, so they shrink.
        const std::size_t half = (payload.size() / 2) & ~(line_bytes - 1);
        header.length = static_cast<std::uint32_t>(
            std::min(payload.size(), std::clamp(half, smallest_chunk, ShmPool::chunk_bytes)));
        std::memcpy(pool.data() + *offset, payload.data(), header.length);
        next_slot().place = *offset | ShmRing::in_pool;
        publish(header);
    } else if (payload.size() > eager_limit && pool.has_lent_to(out_.consumed, consumed_seen_)) {
        blocked_ = true;
        return 0;
    } else {
        header.length = static_cast<std::uint32_t>(std::min(payload.size(), eager_limit));
        if (!post(header, payload.data())) return 0;
    }
    platform_.copied(header.length);
    return header.length;
}

void ShmRail::flush() {
    if (flushed_ == posted_) return;
    bursty_ = posted_ - std::exchange(flushed_, posted_) > 1;
    std::atomic_thread_fence(std::memory_order_seq_cst);
    if (out_.receiver_asleep.load(std::memory_order_relaxed) != 0) wake(out_.receiver_asleep);
}

void ShmRail::wake(std::atomic<std::uint32_t>& asleep) {
    if (asleep.exchange(0) == 0) return;
    const std::byte ring{};
    const ConstBytes piece(&ring, 1);
    doorbell_->write({&piece, 1});  // A full socket has rung already, and a dead one is read soon.
}

const std::byte* ShmRail::payload_at(std::uint32_t place, std::size_t length) const {
    const bool in_pool = (place & ShmRing::in_pool) != 0;
    const std::size_t offset = place & ~ShmRing::in_pool;
    if (offset + length > (in_pool ? ShmPool::total_bytes : ShmRing::data_bytes)) return nullptr;
    return (in_pool ? memory_.peer_pool.data() : in_.data.data()) + offset;
}

std::size_t ShmRail::poll() {
    if (in_.slot(read_).stamp.load(std::memory_order_relaxed) != read_ + 1 && !blocked_ &&
        !hung_up_) [[likely]] {
        batch_ = 1;
        return 0;
    }
    return read_frames();
}

[[gnu::noinline]] std::size_t ShmRail::read_frames() {
    // After a pause, a frame is likely to be alone. Its receive should not wait for the cache miss
    // that would show it.
    const std::uint32_t batch = std::exchange(batch_, poll_batch);
    // It is also likely to be answered. The answer's line can be on its way while the program
    // works.
    if (batch == 1) {
        if (!bursty_ && read_ - std::exchange(spell_began_, read_) == 1)
            prefetch_for_write(&next_slot());
    }
    std::uint32_t frames = 0;
    for (; frames < batch; ++frames) {
        const ShmRing::Slot& slot = in_.slot(read_);
        if (slot.stamp.load(std::memory_order_acquire) != read_ + 1) break;
        const auto header = std::bit_cast<Header>(slot.header);
        ++read_;

        if (header.length <= ShmRing::inline_bytes) [[likely]] {
            sink_->on_frame(header, slot.payload.data());
        } else {
            const std::uint32_t place = slot.place;
            const std::byte* payload = payload_at(place, header.length);
            if (payload == nullptr) {
                fail("the peer damaged the shared ring");
                return 0;
            }
            sink_->on_frame(header, payload);
            unreleased_bytes_ += (place & ShmRing::in_pool) != 0 ? release_bytes : header.length;
            if (unreleased_bytes_ >= release_bytes) release();
        }
    }
    if (read_ - released_ >= release_frames) release();
    if (hung_up_ && frames == 0) [[unlikely]]
        fail("the peer closed its end");
    return frames + (blocked_ && reread_consumed() ? 1 : 0);
}

void ShmRail::release() {
    released_ = read_;
    unreleased_bytes_ = 0;
    in_.consumed.store(read_, std::memory_order_seq_cst);
    if (in_.sender_asleep.load(std::memory_order_seq_cst) != 0) wake(in_.sender_asleep);
}

bool ShmRail::arm() {
    in_.receiver_asleep.store(1, std::memory_order_relaxed);
    if (blocked_) out_.sender_asleep.store(1, std::memory_order_relaxed);
    std::atomic_thread_fence(std::memory_order_seq_cst);
    return !hung_up_ && in_.slot(read_).stamp.load(std::memory_order_relaxed) != read_ + 1 &&
           !(blocked_ && out_.consumed.load(std::memory_order_relaxed) != consumed_seen_);
}

void ShmRail::disarm() {
    in_.receiver_asleep.store(0, std::memory_order_relaxed);
    if (blocked_) out_.sender_asleep.store(0, std::memory_order_relaxed);
}

void ShmRail::on_ready(const Readiness& /*readiness*/) {
    std::array<std::byte, 64> rings;
    if (doorbell_->read(rings).error) hung_up_ = true;
}

}  // namespace shunt::runtime

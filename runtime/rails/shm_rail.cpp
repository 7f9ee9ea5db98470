#include "runtime/rails/shm_rail.hpp"

#include <algorithm>

#include "runtime/support/prefetch.hpp"

namespace shunt::runtime {

namespace {

constexpr std::uint32_t line_bytes = ShmRing::line;
/// Also the size of a fragment that finds no room in the pool.
constexpr std::size_t eager_limit = 8 << 10;
constexpr std::size_t smallest_chunk = 16 << 10;
/// A burst of such payloads would soon fill the ring, so they go through the pool.
constexpr std::uint32_t pooled_in_burst = 2 << 10;

// Stores leave a core in order, so a burst would wait for each line in turn. The sender asks for
// its lines ahead, all at once. The receiver reads little at a time, or it would take them back.
constexpr std::uint32_t bytes_claimed_ahead = 2 << 10, longest_claiming = 512;
constexpr std::size_t batch_frames = 8, batch_bytes = 512, batches_per_poll = 8;
/// A lone frame should wait for no line but its own, so first words are cleared this far ahead.
constexpr std::uint32_t bytes_cleared_ahead = 3 * line_bytes;

// The receiver tells the sender of its progress this often. A sender that finds no room has
// posted more, so it always hears.
constexpr std::uint32_t release_bytes = 16 << 10;

}  // namespace

ShmRail::ShmRail(Platform& platform, std::unique_ptr<Stream> doorbell, ShmMemory memory)
    : Rail({.lossless = true, .eager_limit = eager_limit}),
      out_(*reinterpret_cast<ShmRing*>(memory.outgoing.data())),
      in_(*reinterpret_cast<ShmRing*>(memory.incoming.data())),
      platform_(platform),
      doorbell_(std::move(doorbell)),
      memory_(std::move(memory)) {}

ShmRail::~ShmRail() {
    if (!uses_pool_) return;
    on_ready({.readable = true});
    memory_.pool->forget(out_.consumed, hung_up_);
}

bool ShmRail::reread_consumed() {
    const std::uint32_t consumed = out_.consumed.load(std::memory_order_acquire);
    if (consumed == consumed_seen_) return false;
    if (consumed - consumed_seen_ > posted() - consumed_seen_) {
        fail("the peer damaged the shared ring");
        return false;
    }
    consumed_seen_ = consumed;
    blocked_ = false;
    return true;
}

bool ShmRail::make_room(std::uint32_t length) {
    do {
        // The unit behind a record must be free too, for its first word is cleared.
        const bool wraps = ShmRing::end_of(offset_, length) + ShmRing::unit > ShmRing::capacity;
        const std::uint32_t free = ShmRing::capacity - (posted() - consumed_seen_);
        if (wraps &&
            free >= ShmRing::capacity - offset_ + ShmRing::end_of(0, length) + ShmRing::unit) {
            out_.first_word(0).store(0, std::memory_order_relaxed);
            out_.first_word(offset_).store(ShmRing::wrap, std::memory_order_release);

            lap_ += ShmRing::capacity;
            offset_ = claimed_ = cleared_ = 0;
        }
        limit_ = std::min(ShmRing::capacity, consumed_seen_ + ShmRing::capacity - lap_);
        if (ShmRing::end_of(offset_, length) + ShmRing::unit <= limit_) return true;
    } while (reread_consumed());
    blocked_ = true;
    return false;
}

inline void ShmRail::claim_ahead() {
    const std::uint32_t wanted = std::min(offset_ + bytes_claimed_ahead, limit_);
    std::uint32_t line = std::max(claimed_, (offset_ + line_bytes) & ~(line_bytes - 1));
    for (; line < wanted; line += line_bytes) prefetch_for_write(out_.at(line));
    claimed_ = line;
}

inline void ShmRail::publish(const Header& header, std::uint64_t flags, std::uint32_t end,
                             const std::uint64_t* word) {
    ShmRing& ring = out_;
    const std::uint32_t start = offset_;
    const bool in_burst = lap_ + start != flushed_;
    const std::uint64_t first_word = header.first_word() | flags, tag = header.tag,
                        data = header.data;
    offset_ = end;
    std::uint64_t* record = ring.record(start);
    if (word != nullptr) record[3] = *word;
    record[1] = tag;
    record[2] = data;
    if (end >= cleared_) ring.first_word(end).store(0, std::memory_order_relaxed);
    ring.first_word(start).store(first_word, std::memory_order_release);
    if (in_burst && end + bytes_claimed_ahead > claimed_ && end - start <= longest_claiming)
        claim_ahead();
    // Without a fence this can miss a receiver that is falling asleep just now. flush() cannot.
    if (ring.receiver_asleep.load(std::memory_order_relaxed) != 0) [[unlikely]]
        wake(ring.receiver_asleep);
}

bool ShmRail::post(const Header& header, const std::byte* payload) {
    if (header.length != ShmRing::tiny_bytes || offset_ + 2 * ShmRing::unit > limit_)
        return post_long(header, payload);
    std::uint64_t word = 0;
    std::memcpy(&word, payload, sizeof word);
    publish(header, 0, offset_ + ShmRing::unit, &word);
    return true;
}

[[gnu::noinline]] bool ShmRail::post_long(const Header& header, const std::byte* payload) {
    const std::uint32_t length = header.length;
    if (length >= pooled_in_burst && posted() != flushed_ && post_in_pool(header, payload))
        return true;
    if (ShmRing::end_of(offset_, length) + ShmRing::unit > limit_ && !make_room(length))
        return false;
    copy_bytes(out_.at(ShmRing::payload_at(offset_, length)), payload, length);
    publish(header, 0, ShmRing::end_of(offset_, length), nullptr);
    return true;
}

bool ShmRail::post_in_pool(const Header& header, const std::byte* payload) {
    if (!make_room(ShmRing::tiny_bytes)) return false;
    ShmPool& pool = *memory_.pool;
    std::optional<std::uint32_t> place;
    do {
        place = pool.lend(out_.consumed, consumed_seen_, posted() + ShmRing::unit, header.length);
    } while (!place && reread_consumed());
    if (!place) return false;
    uses_pool_ = true;
    std::memcpy(pool.data() + *place, payload, header.length);
    const std::uint64_t word = *place;
    publish(header, ShmRing::in_pool, offset_ + ShmRing::unit, &word);
    return true;
}

std::size_t ShmRail::post_fragment(Header header, ConstBytes payload) {
    // Long copies are quickest, but the receiver's last one overlaps nothing, so they shrink.
    const std::size_t half = (payload.size() / 2) & ~std::size_t{line_bytes - 1};
    header.length = static_cast<std::uint32_t>(
        std::min(payload.size(), std::clamp(half, smallest_chunk, ShmPool::chunk_bytes)));
    if (header.length <= ShmRing::packed_bytes || !post_in_pool(header, payload.data())) {
        if (payload.size() > eager_limit &&
            memory_.pool->has_lent_to(out_.consumed, consumed_seen_)) {
            blocked_ = true;
            return 0;
        }
        header.length = static_cast<std::uint32_t>(std::min(payload.size(), eager_limit));
        if (!post(header, payload.data())) return 0;
    }
    platform_.copied(header.length);
    return header.length;
}

void ShmRail::flush() {
    if (std::exchange(flushed_, posted()) == posted()) return;
    // The receiver runs past the end of a burst, and takes those lines back.
    bursty_ = std::exchange(claimed_, 0) != 0;
    std::atomic_thread_fence(std::memory_order_seq_cst);
    if (out_.receiver_asleep.load(std::memory_order_relaxed) != 0) wake(out_.receiver_asleep);
    if (bursty_) return;
    cleared_ = std::max(cleared_, offset_ + ShmRing::unit);
    for (; cleared_ < std::min(offset_ + bytes_cleared_ahead, limit_); cleared_ += ShmRing::unit)
        out_.first_word(cleared_).store(0, std::memory_order_relaxed);
}

void ShmRail::wake(std::atomic<std::uint32_t>& asleep) {
    if (asleep.exchange(0) == 0) return;
    const std::byte ring{};
    const ConstBytes piece(&ring, 1);
    doorbell_->write({&piece, 1});  // A full socket has rung already, and a dead one is read soon.
}

std::size_t ShmRail::poll() {
    if (in_.first_word(read_offset_).load(std::memory_order_relaxed) == 0 && !blocked_ && !hung_up_)
        [[likely]] {
        paused_ = true;
        return 0;
    }
    return read_frames();
}

/// Finds the payload and moves `offset` past the record. Returns false if they are out of bounds.
inline bool ShmRail::read_long(Frame& frame, std::uint64_t first_word, std::uint32_t& offset) {
    const std::uint32_t length = frame.header.length;
    std::uint32_t end = offset + ShmRing::unit;
    if ((first_word & ShmRing::in_pool) != 0) {
        const std::uint64_t place = in_.record(offset)[3];
        if (place > ShmPool::total_bytes || length > ShmPool::total_bytes - place) return false;
        frame.payload = memory_.peer_pool.data() + place;
        pooled_bytes_ += frame.header.kind == FrameKind::fragment ? release_bytes : length + 1;
    } else {
        if (length > eager_limit) return false;
        frame.payload = in_.at(ShmRing::payload_at(offset, length));
        end = ShmRing::end_of(offset, length);
    }
    if (end >= ShmRing::capacity) return false;
    offset = end;
    return true;
}

[[gnu::noinline]] std::size_t ShmRail::read_frames() {
    // After a pause, a frame is likely to be alone. Its receive should not wait for the cache miss
    // that would show it. It is also likely to be answered, and the answer's line can be on its way
    // while the program works.
    const bool paused = std::exchange(paused_, false);
    if (paused && !bursty_ && std::exchange(spell_frames_, 0) == 1)
        prefetch_for_write(out_.at(offset_));
    std::size_t frames = 0;
    for (std::size_t batch = 0; batch < (paused ? 1 : batches_per_poll); ++batch) {
        const std::size_t count = read_batch(paused ? 1 : batch_frames);
        if (read_lap_ + read_offset_ + pooled_bytes_ - released_ >= release_bytes) release();
        if (count == 0) break;
        frames += count;
    }
    // The sender may be waiting for that part of its pool, for us or for another peer.
    if (pooled_bytes_ != 0 && in_.first_word(read_offset_).load(std::memory_order_relaxed) == 0)
        release();
    spell_frames_ += frames;
    if (hung_up_ && frames == 0) [[unlikely]]
        fail("the peer closed its end");
    return frames + (blocked_ && reread_consumed() ? 1 : 0);
}

inline std::size_t ShmRail::read_batch(std::size_t most) {
    Frames<batch_frames> frames;
    std::size_t count = 0, long_bytes = 0;
    ShmRing& ring = in_;
    std::uint32_t offset = read_offset_;
    while (count < most && long_bytes < batch_bytes) {
        const std::uint64_t first_word = ring.first_word(offset).load(std::memory_order_acquire);
        if (first_word == 0) break;
        const std::uint64_t* record = ring.record(offset);
        Frame& frame = frames.all[count];
        frame.header.set_first_word(first_word);
        frame.header.tag = record[1];
        frame.header.data = record[2];
        if (first_word >> 32 <= ShmRing::tiny_bytes && offset + ShmRing::unit < ShmRing::capacity)
            [[likely]] {
            // The sender may take the line back at any moment, for the record beside this one.
            frame.word = record[3];
            frame.payload = reinterpret_cast<const std::byte*>(&frame.word);
            offset += ShmRing::unit;
        } else if (first_word == ShmRing::wrap && offset != 0) {
            read_lap_ += ShmRing::capacity;
            offset = 0;
            continue;
        } else if (read_long(frame, first_word, offset)) {
            long_bytes += frame.header.length;
        } else {
            fail("the peer damaged the shared ring");
            break;
        }
        ++count;
    }
    read_offset_ = offset;
    if (count != 0) sink_->on_frames(std::span(frames.all).first(count));
    return count;
}

void ShmRail::release() {
    released_ = read_lap_ + read_offset_;
    pooled_bytes_ = 0;
    in_.consumed.store(released_, std::memory_order_seq_cst);
    if (in_.sender_asleep.load(std::memory_order_seq_cst) != 0) wake(in_.sender_asleep);
}

bool ShmRail::arm() {
    in_.receiver_asleep.store(1, std::memory_order_relaxed);
    if (blocked_) out_.sender_asleep.store(1, std::memory_order_relaxed);
    std::atomic_thread_fence(std::memory_order_seq_cst);
    return !hung_up_ && in_.first_word(read_offset_).load(std::memory_order_relaxed) == 0 &&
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

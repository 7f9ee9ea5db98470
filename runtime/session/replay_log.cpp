#include "runtime/session/replay_log.hpp"

#include <algorithm>

namespace shunt::runtime {

namespace {

bool precedes(std::uint32_t a, std::uint32_t b) { return static_cast<std::int32_t>(a - b) < 0; }

}  // namespace

BlockPool::Block BlockPool::take() {
    if (spare_.empty()) return std::make_unique_for_overwrite<std::byte[]>(block_bytes);
    Block block = std::move(spare_.back());
    spare_.pop_back();
    return block;
}

void BlockPool::give_back(Block block) {
    if (spare_.size() < spare_blocks) spare_.push_back(std::move(block));
}

void ReplayLog::append(const Header& header, const std::byte* payload) {
    const std::size_t size = header.frame_bytes();
    if (runs_.empty() || runs_.back().size + size > BlockPool::block_bytes) {
        runs_.push_back({pool_.take()});
        if (unwritten_bytes_ == 0) cursor_ = runs_.size() - 1;
    }
    Run& run = runs_.back();
    std::memcpy(&run.block[run.size], &header, sizeof header);
    copy_bytes(run.block.get() + run.size + sizeof header, payload, header.length);
    run.size += size;
    run.last_sequence = header.sequence;
    bytes_ += size;
    unwritten_bytes_ += size;
    pool_.logged_bytes += size;
    pool_.peak_logged_bytes = std::max(pool_.peak_logged_bytes, pool_.logged_bytes);
}

ConstBytes ReplayLog::unwritten() const {
    const Run& run = runs_[cursor_];
    return {run.block.get() + run.written, run.size - run.written};
}

void ReplayLog::advance(std::size_t bytes) {
    Run& run = runs_[cursor_];
    run.written += bytes;
    unwritten_bytes_ -= bytes;
    if (run.written == run.size && cursor_ + 1 < runs_.size()) ++cursor_;
}

void ReplayLog::drop_first() {
    Run& run = runs_.front();
    bytes_ -= run.size;
    unwritten_bytes_ -= run.size - run.written;
    pool_.logged_bytes -= run.size;
    pool_.give_back(std::move(run.block));
    runs_.erase(runs_.begin());
    if (cursor_ > 0) --cursor_;
}

void ReplayLog::acknowledge(std::uint32_t next_expected) {
    while (!runs_.empty() && precedes(runs_.front().last_sequence, next_expected)) drop_first();
}

std::size_t ReplayLog::rewind(std::uint32_t next_expected) {
    acknowledge(next_expected);
    const std::size_t before = unwritten_bytes_;
    for (Run& run : runs_) run.written = 0;
    unwritten_bytes_ = bytes_;
    cursor_ = 0;
    while (!empty()) {
        const Header header = Header::read(unwritten().data());
        if (!precedes(header.sequence, next_expected)) break;
        advance(header.frame_bytes());
    }
    return unwritten_bytes_ - std::min(before, unwritten_bytes_);
}

std::size_t ReplayLog::count_messages(std::uint32_t next_expected) const {
    std::size_t count = 0;
    for (const Run& run : runs_) {
        for (std::size_t at = 0; at < run.size;) {
            const Header header = Header::read(&run.block[at]);
            if (header.kind == FrameKind::message && !precedes(header.sequence, next_expected))
                ++count;
            at += header.frame_bytes();
        }
    }
    return count;
}

void ReplayLog::clear() {
    while (!runs_.empty()) drop_first();
}

}  // namespace shunt::runtime

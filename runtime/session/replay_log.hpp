#pragma once

#include <memory>

#include "runtime/rails/frame.hpp"

namespace shunt::runtime {

/// The memory of an engine's replay logs. A few blocks are kept for reuse.
class BlockPool {
public:
    static constexpr std::size_t block_bytes = 4 * (envelope_payload_limit + sizeof(Header));
    using Block = std::unique_ptr<std::byte[]>;

    BlockPool() { spare_.reserve(spare_blocks); }

    Block take();
    void give_back(Block block);

    /// The bytes of all envelopes that are being kept; now and at most.
    std::size_t logged_bytes = 0, peak_logged_bytes = 0;

private:
    static constexpr std::size_t spare_blocks = 32;

    std::vector<Block> spare_;
};

/// The envelopes that a peer has not acknowledged, back to back as they go on the wire, and the
/// place up to which the current rail has taken them.
class ReplayLog {
public:
    explicit ReplayLog(BlockPool& pool) : pool_(pool) {}
    ReplayLog(const ReplayLog&) = delete;
    ~ReplayLog() { clear(); }

    /// Changes nothing if it throws.
    void append(const Header& header, const std::byte* payload);

    /// The next run of whole frames that the rail has not taken.
    ConstBytes unwritten() const;
    void advance(std::size_t bytes);

    /// Frees what comes before that envelope.
    void acknowledge(std::uint32_t next_expected);
    /// Goes back to that envelope for another rail. Returns the bytes that will be written again.
    std::size_t rewind(std::uint32_t next_expected);
    /// The number of whole messages from that envelope on.
    std::size_t count_messages(std::uint32_t next_expected) const;
    void clear();

    bool empty() const { return bytes_ == 0; }
    std::size_t bytes() const { return bytes_; }
    std::size_t unwritten_bytes() const { return unwritten_bytes_; }

private:
    struct Run {
        BlockPool::Block block;
        std::size_t size = 0, written = 0;
        std::uint32_t last_sequence = 0;
    };

    void drop_first();

    BlockPool& pool_;
    std::vector<Run> runs_;
    std::size_t bytes_ = 0, unwritten_bytes_ = 0;
    /// The first run that has unwritten frames, or else the last.
    std::size_t cursor_ = 0;
};

}  // namespace shunt::runtime

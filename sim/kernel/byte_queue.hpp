#pragma once

#include <cstring>
#include <list>

#include "sim/kernel/file.hpp"

namespace shunt::sim {

/// One direction of a stream: the bytes that were written and not yet read.
class ByteQueue {
public:
    std::uint64_t written() const { return written_; }
    std::uint64_t consumed() const { return consumed_; }
    std::size_t size() const { return written_ - consumed_; }

    /// Takes up to `most` bytes, and returns its copy of them.
    Bytes push(std::span<const ConstBytes> pieces, std::size_t most, const Files& passed) {
        std::size_t offered = 0;
        for (const ConstBytes piece : pieces) offered += piece.size();
        most = std::min(most, offered);
        if (most == 0) return {};
        Chunk& chunk = chunks_.emplace_back(Chunk{{}, passed});
        chunk.bytes.reserve(most);
        for (ConstBytes piece : pieces) {
            piece = piece.first(std::min(piece.size(), most - chunk.bytes.size()));
            chunk.bytes.insert(chunk.bytes.end(), piece.begin(), piece.end());
        }
        written_ += most;
        return chunk.bytes;
    }

    /// As on Linux, a read ends with the bytes that carried descriptors.
    std::size_t pop(Bytes into, Files& passed) {
        std::size_t count = 0;
        while (count < into.size() && !chunks_.empty() && passed.empty()) {
            Chunk& chunk = chunks_.front();
            const std::size_t size = std::min(into.size() - count, chunk.bytes.size() - offset_);
            std::memcpy(&into[count], &chunk.bytes[offset_], size);
            passed.swap(chunk.passed);
            count += size;
            offset_ += size;
            if (offset_ < chunk.bytes.size()) break;
            chunks_.pop_front();
            offset_ = 0;
        }
        consumed_ += count;
        return count;
    }

private:
    struct Chunk {
        std::vector<std::byte> bytes;
        Files passed;
    };

    std::list<Chunk> chunks_;
    std::size_t offset_ = 0;
    std::uint64_t written_ = 0, consumed_ = 0;
};

}  // namespace shunt::sim

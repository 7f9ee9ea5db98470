#pragma once

#include "runtime/rails/packet.hpp"
#include "runtime/verbs/device.hpp"

namespace shunt::runtime {

class BufferPool;

/// Registered memory for one packet.
struct Buffer {
    std::byte* data = nullptr;
    std::uint32_t key = 0;
    BufferPool* pool = nullptr;
};

/// Buffers, made a slab at a time up to a limit, or until the device refuses.
class BufferPool {
public:
    static constexpr std::uint32_t slab_buffers = 32;

    /// Makes the first slab, or throws `Error`.
    BufferPool(const Device& device, std::uint32_t limit);

    /// Null if there is none to be had.
    Buffer* take() {
        if (free_.empty() && !grow()) [[unlikely]]
            return nullptr;
        Buffer* buffer = free_.back();
        free_.pop_back();
        return buffer;
    }
    void give_back(Buffer& buffer) { free_.push_back(&buffer); }
    std::uint32_t limit() const { return limit_; }

private:
    struct alignas(4096) Pages {
        std::array<std::byte, slab_buffers * packet_bytes> bytes;
    };
    struct Slab {
        std::unique_ptr<Pages> pages;
        Region region;
        std::array<Buffer, slab_buffers> buffers{};
    };

    bool grow();

    const Device& device_;
    const std::uint32_t limit_;
    /// The errno value with which the device refused a slab.
    int refusal_ = 0;
    std::vector<std::unique_ptr<Slab>> slabs_;
    std::vector<Buffer*> free_;
};

/// A shared receive queue. It holds as many buffers as its rails' peers can fill, up to the pool's
/// limit. Beyond that a sender's device may be told to wait. A completion's `wr_id` is its buffer.
class ReceiveQueue : public BufferPool {
public:
    /// With `xrc_domain`, XRC senders name the queue by its `number()`.
    ReceiveQueue(const Device& device, std::uint32_t limit, ibv_cq* completions,
                 ibv_xrcd* xrc_domain);

    ibv_srq* get() const { return queue_.get(); }
    std::uint32_t number() const { return number_; }

    void promise(std::uint32_t buffers) { promised_ += buffers; }
    void release(std::uint32_t buffers) { promised_ -= buffers; }
    void on_completed(Buffer& buffer) {
        give_back(buffer);
        --posted_;
    }
    /// Posts buffers, in chains, until the promises are kept. Returns an errno value.
    int refill();

private:
    Owned<ibv_srq, &Verbs::destroy_srq> queue_;
    std::uint32_t number_ = 0, promised_ = 0, posted_ = 0;
};

}  // namespace shunt::runtime

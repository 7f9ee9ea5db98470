#pragma once

#include "runtime/verbs/verbs_hub.hpp"

namespace shunt::runtime {

/// A rail over a reliable queue pair. A large message is written from the sender's buffer into the
/// receiver's, which is registered for that transfer alone. Everything else goes in packets.
class VerbsRail final : public PacketRail {
public:
    struct Parts {
        std::shared_ptr<VerbsHub> hub;
        std::shared_ptr<QueuePair> sender{};
        ReceiveQueue* receives = nullptr;
        /// For XRC: the reference that keeps the peer's way in open, and the peer's receive queue.
        std::shared_ptr<QueuePair> receiver{};
        std::uint32_t target = 0;
    };

    VerbsRail(Parts parts, const PacketTerms& terms);
    ~VerbsRail() override;

    std::shared_ptr<Hub> start() override;
    std::optional<WireHealth> health(Platform& platform) override;

    std::optional<Window> expose(std::uint64_t transfer, Bytes buffer) override;
    void conceal(std::uint64_t transfer) override { exposed_.erase(transfer); }
    void aim(std::uint64_t transfer, Window window, ConstBytes source) override;
    std::size_t place_fragment(Header header, ConstBytes payload) override;
    bool pins(std::uint64_t transfer) override;
    void unpin(std::uint64_t transfer) override;

private:
    struct Aim {
        Window window;
        ConstBytes source;
        /// Made for the first write.
        std::shared_ptr<ibv_mr> region{};
        /// The queue's `posted()` after the last write.
        std::uint64_t until = 0;
    };

    std::byte* reserve(std::size_t size) override { return queue_->reserve(size); }
    void commit(std::size_t size) override { queue_->add_send(size, parts_.target); }
    void submit() override { queue_->submit(); }
    bool in_use(const Aim& aim) const { return aim.until > queue_->completed(); }

    Parts parts_;
    SendQueue* queue_ = nullptr;
    std::map<std::uint64_t, std::shared_ptr<ibv_mr>> exposed_;
    std::map<std::uint64_t, Aim> aims_;
};

}  // namespace shunt::runtime

#pragma once

#include "runtime/platform/silence.hpp"
#include "runtime/rails/packet_rail.hpp"
#include "runtime/verbs/buffers.hpp"
#include "runtime/verbs/queue_pair.hpp"

namespace shunt::runtime {

/// What the send queues of a hub share. Each submits its chain before another starts one.
struct SendShare {
    static constexpr std::size_t chain_limit = 16;

    SendShare(const Device& device, std::uint32_t buffer_limit, std::uint32_t request_limit)
        : buffers(device, buffer_limit), budget(request_limit) {}

    BufferPool buffers;
    /// Any request may complete, so the completion queue's size bounds their number.
    const std::uint32_t budget;
    std::uint32_t outstanding = 0;

    std::size_t chained = 0;
    std::array<ibv_send_wr, chain_limit> chain{};
    std::array<ibv_sge, chain_limit> sources{};
    std::array<std::array<std::byte, QueuePair::inline_limit>, chain_limit> inline_data{};
};

/// The sending side of a queue pair: its slots, and which requests ask for a completion. An RC
/// queue pair has one rail, and an XRC one has a rail for each peer on the remote host.
/// `target` is the peer's receive queue under XRC. Belongs to the engine's thread.
class SendQueue {
public:
    SendQueue(SendShare& share, std::shared_ptr<QueuePair> pair, std::uint32_t number);
    SendQueue(const SendQueue&) = delete;
    ~SendQueue();

    bool has_room(std::uint32_t requests) const {
        return posted_ - completed_ + requests <= slots_.size() &&
               share_.outstanding + requests <= share_.budget && !pair_->wrecked();
    }
    /// Memory for the next packet, or null.
    std::byte* reserve(std::size_t size);
    void add_send(std::size_t size, std::uint32_t target);
    void add_write(ConstBytes source, std::uint32_t key, Window to, std::uint32_t target);
    void submit();

    /// A send's `wr_id` is odd, and holds its queue's number in the upper half.
    static bool is_send(std::uint64_t id) { return (id & 1) != 0; }
    static std::uint32_t number_in(std::uint64_t id) {
        return static_cast<std::uint32_t>(id >> 32);
    }
    void on_completed(const ibv_wc& completion);
    void wreck(const std::string& why);

    /// Requests so far. Those below `completed()` have left the device's hands.
    std::uint64_t posted() const { return posted_; }
    std::uint64_t completed() const { return completed_; }
    std::size_t bytes_in_flight() const { return posted_bytes_ - completed_bytes_; }
    /// Also makes sure that what was posted ends in a completion.
    WireHealth health(std::uint32_t target, Time now);
    QueuePair& pair() const { return *pair_; }
    std::uint32_t number() const { return number_; }

    /// Whether a rail or a handshake holds the queue pair too.
    bool shares_pair() const { return pair_.use_count() > 1; }

    std::vector<PacketRail*> rails;
    Time retires_at = never;

private:
    struct Slot {
        Buffer* buffer = nullptr;
        std::size_t bytes = 0;
    };

    ibv_send_wr& add(ibv_wr_opcode opcode, ConstBytes source, std::uint32_t key,
                     std::uint32_t target);
    void release_next();

    SendShare& share_;
    std::shared_ptr<QueuePair> pair_;
    std::uint32_t number_;
    /// Their number is a power of two.
    std::vector<Slot> slots_;
    std::uint64_t posted_ = 0, signalled_ = 0, completed_ = 0;
    std::uint64_t posted_bytes_ = 0, completed_bytes_ = 0;
    UsualWait usual_wait_;
    /// That of the packet that is reserved, or null if it goes inline.
    Buffer* reserved_ = nullptr;
    /// The chain holds memory that somebody waits to get back.
    bool urgent_ = false;
};

}  // namespace shunt::runtime

#pragma once

#include "sim/rdma/segments.hpp"

namespace shunt::sim::rdma {

/// The receiving half of a queue pair.
class Responder {
public:
    explicit Responder(QueuePair& pair) : pair_(pair) {}

    void start(std::uint32_t psn);
    void take(const Segment& segment);
    void take_datagram(const Segment& segment);
    /// Fails the receive in progress, and those of the pair's own queue.
    void flush();
    /// Forgets them.
    void reset();

private:
    /// A receive that has been taken from its queue.
    struct Filling {
        Receive receive;
        std::shared_ptr<ReceiveQueue> queue;
    };

    /// Each returns whether it took the bytes, and has answered if not.
    bool write(const Header& header, const ibv_pd* domain, std::uint64_t offset, ConstBytes bytes);
    bool receive(const Header& header, const std::shared_ptr<ReceiveQueue>& queue,
                 std::uint64_t offset, ConstBytes bytes);
    bool refuse(ibv_wc_status error, std::optional<ibv_event_type> event);
    void answer(Answer::Kind kind, ibv_wc_status error = IBV_WC_SUCCESS);

    bool begin(const std::shared_ptr<ReceiveQueue>& queue);
    /// Completes the receive with an error unless the bytes fit and its keys are good.
    ibv_wc_status fill(std::uint64_t offset, ConstBytes bytes);
    void finish(ibv_wc entry, bool solicited);
    void abandon(ibv_wc_status status);

    QueuePair& pair_;
    std::uint32_t expected_psn_ = 0;
    /// How much of the message in progress has arrived.
    std::uint64_t arrived_bytes_ = 0;
    /// It has asked for a resend, and is silent until that comes.
    bool awaits_resend_ = false, heard_ = false;
    std::optional<Filling> filling_;
};

}  // namespace shunt::sim::rdma

#pragma once

#include "sim/rdma/segments.hpp"

namespace shunt::sim::rdma {

/// A request in a send queue.
struct Work {
    std::uint64_t id = 0;
    Header header{};
    bool signalled = false;
    Pieces pieces{};
    std::optional<std::vector<std::byte>> inlined{};
    /// For a datagram.
    std::weak_ptr<const Route> address{};
    const Fault* fault = nullptr;
    /// Its packets, and the error that ends it once all before it have completed.
    std::uint64_t first_psn = 0, end_psn = 0;
    ibv_wc_status error = IBV_WC_SUCCESS;
};

/// The sending half of a queue pair. It keeps one segment in its port's queue, so that the queue
/// pairs of a port take turns.
class Requester : public std::enable_shared_from_this<Requester> {
public:
    explicit Requester(QueuePair& pair);

    void start(std::uint32_t psn);
    int post(Holdings& caller, ibv_send_wr* request, ibv_send_wr** refused);
    /// The segment is leaving. Returns false if it is no longer to be sent.
    bool load(Segment& segment);
    void take(const Answer& answer);
    void flush();
    std::uint64_t unacknowledged_bytes() const;

private:
    int enqueue(Holdings& caller, const ibv_send_wr& request);
    std::size_t mtu() const;
    Work& work_at(std::uint64_t psn);
    void pump();
    bool read(Segment& segment);
    void pace(const Segment& segment);
    void acknowledge(std::uint64_t psn);
    void complete(ibv_wc_status status);
    void fail(ibv_wc_status status);
    void retry();
    void rewind();
    void arm();

    QueuePair& pair_;
    Scheduler& scheduler_;
    Holdings* owner_ = nullptr;
    std::deque<Work> works_;
    Slots slots_;
    /// Finished requests whose slots the next completion frees.
    std::uint32_t unreported_ = 0;
    /// Packet numbers: the first that is not acknowledged, the next to queue, and those after the
    /// last that has left in this round, ever, and that was posted.
    std::uint64_t acknowledged_ = 0, next_ = 0, departed_ = 0, highest_ = 0, end_ = 0;
    /// Counts the rewinds. A segment of an earlier round is not sent.
    std::uint32_t round_ = 0;
    int retries_ = 0, rnr_retries_ = 0;
    bool queued_ = false;
    /// The static rate, or the receiver's RNR timer, holds it back until then.
    Time held_until_{};
    Timer release_{[this] { pump(); }}, timeout_{[this] { retry(); }};
};

}  // namespace shunt::sim::rdma

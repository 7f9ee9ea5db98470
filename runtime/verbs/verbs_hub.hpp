#pragma once

#include "runtime/verbs/send_queue.hpp"

namespace shunt::runtime {

/// What an endpoint's verbs rails on one port share: a completion queue, receive queues and
/// buffers. The control plane makes it, and makes queue pairs on it; the rest is the engine's.
class VerbsHub final : public Hub {
public:
    /// Throws `Error`.
    VerbsHub(Platform& platform, const Log& log, const std::string& device_name, std::uint8_t port);

    // For the control plane. The first call opens the domain and the queue, or throws `Error`.

    ibv_xrcd* xrc_domain();
    ReceiveQueue& xrc_receives();

    // For the engine.

    bool arm() override;
    int fd() const override { return completions.fd(); }
    void on_ready() override { completions.clear_fd(); }
    void remember(ConstBytes memory) override;
    void forget(ConstBytes memory) override;

    SendQueue& enter(PacketRail& rail, const std::shared_ptr<QueuePair>& pair);
    /// The last rail to leave a queue retires it.
    void leave(PacketRail& rail, SendQueue& queue);
    void refill(ReceiveQueue& queue);
    /// Null if the device refuses, which is logged once. Memory to be read may be cached.
    std::shared_ptr<ibv_mr> register_memory(ConstBytes memory, unsigned access);

    const Device device;
    CompletionQueue completions;
    ReceiveQueue receives;

private:
    std::size_t poll_device() override;
    void on_due(Time now) override;
    void retire(SendQueue& queue);

    Owned<ibv_xrcd, &Verbs::close_xrcd> xrc_domain_;
    std::optional<ReceiveQueue> xrc_receives_;

    /// By address.
    std::multimap<std::uint64_t, std::shared_ptr<ibv_mr>> remembered_;
    bool refusal_logged_ = false;
    SendShare share_;
    std::map<std::uint32_t, SendQueue> queues_;
    std::uint32_t last_queue_ = 0;
    /// Queues with no rail, and when to look at each again.
    std::deque<std::pair<Time, std::uint32_t>> retired_;
};

}  // namespace shunt::runtime

#pragma once

#include "sim/rdma/requester.hpp"
#include "sim/rdma/responder.hpp"

namespace shunt::sim::rdma {

/// A queue pair's state and attributes. It belongs to the device, so it goes on while its process
/// is frozen.
class QueuePair : public std::enable_shared_from_this<QueuePair> {
public:
    QueuePair(Device& its_device, const ibv_qp_init_attr_ex& made_with);

    ibv_qp_state state() const { return attributes.qp_state; }
    bool connected() const { return type != IBV_QPT_UD; }
    /// Whether it is past RESET, has not failed, and belongs to the fault's port or rank.
    bool meets(const Fault& fault) const;

    void hold(PairHandle& handle);
    /// It leaves the device with its last reference.
    void release(PairHandle& handle);

    /// Returns an error number, and then has changed nothing.
    int modify(Holdings& caller, const ibv_qp_attr& wanted, int mask);
    int post_receive(Holdings& caller, ibv_recv_wr* request, ibv_recv_wr** refused);
    /// Goes to ERR and flushes its queues.
    void fail(std::optional<ibv_event_type> event = {});
    /// Goes to RESET. Its requests and completions are forgotten.
    void reset();
    void raise(ibv_event_type event);

    Device& device;
    const ibv_qp_type type;
    const std::uint32_t number;
    const ibv_qp_cap capacity;
    const bool signals_all;
    const ibv_pd* const domain;
    /// Each is null where the type has no use for it.
    CompletionQueue* const send_completions;
    CompletionQueue* const receive_completions;
    std::shared_ptr<ReceiveQueue> receives;
    const bool shares_receives;

    ibv_qp_attr attributes{};
    DevicePort* port = nullptr;
    Route route;
    /// Packets in a port's queue refer to it weakly, and RESET replaces it.
    std::shared_ptr<Requester> requester = std::make_shared<Requester>(*this);
    Responder responder{*this};

private:
    std::vector<PairHandle*> handles_;
};

}  // namespace shunt::sim::rdma

#include "sim/rdma/queue_pair.hpp"

#include "sim/kernel/process.hpp"
#include "sim/rdma/holdings.hpp"
#include "sim/rdma/transitions.hpp"

namespace shunt::sim::rdma {

namespace {

/// Only a privileged process may use a Q_Key with this bit.
constexpr std::uint32_t controlled_qkey = 1U << 31;

}  // namespace

QueuePair::QueuePair(Device& its_device, const ibv_qp_init_attr_ex& made_with)
    : device(its_device),
      type(made_with.qp_type),
      number(device.new_number()),
      capacity(made_with.cap),
      signals_all(made_with.sq_sig_all != 0),
      domain(made_with.pd),
      send_completions(static_cast<CompletionQueue*>(made_with.send_cq)),
      receive_completions(static_cast<CompletionQueue*>(made_with.recv_cq)),
      shares_receives(made_with.srq != nullptr) {
    if (shares_receives) {
        receives = static_cast<SharedQueue*>(made_with.srq)->queue;
    } else if (receive_completions != nullptr) {
        receives = std::make_shared<ReceiveQueue>(
            ReceiveQueue{domain, capacity.max_recv_sge, {capacity.max_recv_wr}});
    }
    device.pairs[number] = this;
    if (connected()) device.devices.count_pair(device.host, 1);
}

bool QueuePair::meets(const Fault& fault) const {
    if (state() == IBV_QPS_RESET || state() == IBV_QPS_ERR) return false;
    if (fault.port) return port->index == *fault.port;
    return std::ranges::any_of(handles_, [&](const PairHandle* handle) {
        return handle->owner->process.rank() == fault.rank;
    });
}

void QueuePair::hold(PairHandle& handle) { handles_.push_back(&handle); }

void QueuePair::release(PairHandle& handle) {
    if (std::erase(handles_, &handle) == 0 || !handles_.empty()) return;
    if (type == IBV_QPT_XRC_RECV) fail();
    device.pairs.erase(number);
    if (connected()) device.devices.count_pair(device.host, -1);
}

int QueuePair::modify(Holdings& caller, const ibv_qp_attr& wanted, int mask) {
    const ibv_qp_state next = (mask & IBV_QP_STATE) != 0 ? wanted.qp_state : state();
    // The caller cannot know that it has just failed, and tearing down a fresh one does no harm.
    if (!can_move(state(), next) && (state() == IBV_QPS_ERR || next == IBV_QPS_ERR))
        return errno = EINVAL;
    if (const std::string fault = check_transition(type, state(), next, wanted, mask);
        !fault.empty())
        return caller.misuse(fault);
    if ((mask & IBV_QP_QKEY) != 0 && (wanted.qkey & controlled_qkey) != 0) return errno = EPERM;
    DevicePort* const new_port = (mask & IBV_QP_PORT) != 0 ? device.port(wanted.port_num) : port;
    if (new_port == nullptr && next == IBV_QPS_INIT)
        return caller.misuse("it gave a queue pair a port that its device lacks");
    if ((mask & IBV_QP_AV) != 0) {
        const int error = device.port(wanted.ah_attr.port_num) == port
                              ? device.devices.resolve(device, wanted.ah_attr, route)
                              : EINVAL;
        if (error == EINVAL) return caller.misuse(bad_address_vector);
        if (error != 0) return errno = error;
    }

    port = new_port;
    copy_attributes(wanted, mask, attributes);
    if ((mask & IBV_QP_RQ_PSN) != 0) responder.start(wanted.rq_psn);
    if ((mask & IBV_QP_SQ_PSN) != 0) requester->start(wanted.sq_psn);
    if (next == IBV_QPS_ERR) fail();
    if (next == IBV_QPS_RESET) reset();
    attributes.qp_state = next;
    return 0;
}

int QueuePair::post_receive(Holdings& caller, ibv_recv_wr* request, ibv_recv_wr** refused) {
    *refused = request;
    if (!receives || shares_receives)
        return caller.misuse("it posted a receive to a queue pair that has no receive queue");
    if (state() == IBV_QPS_RESET)
        return caller.misuse("it posted a receive to a queue pair in RESET");
    const int error = receives->post(caller, request, refused);
    if (state() == IBV_QPS_ERR) responder.flush();
    return error;
}

void QueuePair::fail(std::optional<ibv_event_type> event) {
    if (std::exchange(attributes.qp_state, IBV_QPS_ERR) == IBV_QPS_ERR) return;
    if (event) raise(*event);
    requester->flush();
    responder.flush();
    if (shares_receives) raise(IBV_EVENT_QP_LAST_WQE_REACHED);
}

void QueuePair::reset() {
    responder.reset();
    for (CompletionQueue* queue : {send_completions, receive_completions}) {
        if (queue != nullptr) queue->drop(this);
    }
    requester = std::make_shared<Requester>(*this);
    attributes = {};
}

void QueuePair::raise(ibv_event_type event) {
    for (PairHandle* handle : handles_)
        context_of(*handle).events.push({{{.qp = handle}, event}, handle});
}

}  // namespace shunt::sim::rdma

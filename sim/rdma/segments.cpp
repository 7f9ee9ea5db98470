#include "sim/rdma/segments.hpp"

#include "sim/rdma/queue_pair.hpp"

namespace shunt::sim::rdma {

void Segment::departed() {
    const std::shared_ptr<Requester> requester = sender.lock();
    if (!requester || !requester->load(*this)) lost = true;
}

void Segment::deliver() {
    QueuePair* pair = receiver(header.to_pair);
    const ibv_qp_type wanted = header.type == IBV_QPT_XRC_SEND ? IBV_QPT_XRC_RECV : header.type;
    if (pair == nullptr || pair->type != wanted) return;
    if (!pair->connected()) return pair->responder.take_datagram(*this);
    if (pair->route.to == route.from) pair->responder.take(*this);
}

void Answer::deliver() {
    QueuePair* pair = receiver(to_pair);
    if (pair != nullptr && pair->state() == IBV_QPS_RTS && pair->route.to == route.from)
        pair->requester->take(*this);
}

}  // namespace shunt::sim::rdma

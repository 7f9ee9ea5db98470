#include "sim/rdma/frame.hpp"

#include "sim/rdma/queue_pair.hpp"

namespace shunt::sim::rdma {

void Frame::send(const Route& way, std::size_t bytes, std::size_t mtu, bool urgent) {
    route = way;
    path = way.path;
    carrier = Carrier::verbs;
    payload_bytes = bytes;
    packet_bytes = mtu;
    lost = !way.open() ||
           std::min(bytes, mtu) > mtu_bytes(std::min(way.from->active_mtu(), way.to->active_mtu()));
    way.from->device.devices.fabric.send(shared_from_this(), urgent);
}

std::size_t Frame::wire_bytes() const {
    // LRH, BTH and two checksums; or Ethernet's framing, IP, UDP, BTH and a checksum.
    constexpr std::size_t infiniband_header_bytes = 26, roce_header_bytes = 82;
    const std::size_t packets =
        std::max<std::size_t>(1, (payload_bytes + packet_bytes - 1) / packet_bytes);
    return payload_bytes +
           packets * (route.from->ethernet() ? roce_header_bytes : infiniband_header_bytes);
}

void Frame::arrived() {
    if (fault == nullptr || fault->action == Action::repeat) deliver();
    if (fault == nullptr || fault->action == Action::drop) return;
    route.to->device.devices.scheduler.after(fault->latency,
                                             [self = shared_from_this()] { self->deliver(); });
}

QueuePair* Frame::receiver(std::uint32_t number) const {
    const auto entry = route.to->device.pairs.find(number);
    if (entry == route.to->device.pairs.end()) return nullptr;
    QueuePair& pair = *entry->second;
    const bool ready = pair.state() == IBV_QPS_RTR || pair.state() == IBV_QPS_RTS;
    return ready && pair.port == route.to ? &pair : nullptr;
}

}  // namespace shunt::sim::rdma

#include "actors/transport/rdma_port.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace shunt::actors {

std::shared_ptr<RdmaPort> RdmaPort::open(Station& station, const runtime::Port& port) {
    std::shared_ptr<RdmaPort>& held = station.rdma_ports[port.name];
    if (!held || held->hub->lost || held->hub->device.name != port.verbs)
        held = std::make_shared<RdmaPort>(station, port);
    return held;
}

RdmaPort::RdmaPort(Station& station, const runtime::Port& port)
    : hub(std::make_shared<runtime::VerbsHub>(station.platform, station.log, port.verbs,
                                              port.verbs_port)),
      station_(station),
      name_(port.name + " on " + station.platform.identity().host_name),
      watch_(station.reactor, hub->device.context->async_fd, [this] { take_events(); }) {}

std::shared_ptr<Datagrams> RdmaPort::datagrams() {
    if (datagrams_ && !datagrams_->broken()) return datagrams_;
    return datagrams_ =
               std::make_shared<Datagrams>(hub->device, station_.reactor, [this](ConstBytes bytes) {
                   const std::optional<CmMessage> message = CmMessage::unpack(bytes);
                   const auto member = message ? members.find(message->ticket) : members.end();
                   if (member != members.end()) {
                       member->second.actor.send(Datagram{{bytes.begin(), bytes.end()}});
                   } else if (!message || message->kind == CmMessage::Kind::req) {
                       count_stranger();
                   }
               });
}

CmChannel& RdmaPort::cm_channel() {
    if (cm_channel_) return *cm_channel_;
    return cm_channel_.emplace(
        hub->device, station_.reactor, [this](std::uint64_t ticket, CmEvent event) {
            if (const auto member = members.find(ticket); member != members.end())
                member->second.actor.send(std::move(event));
        });
}

void RdmaPort::count_stranger() const {
    station_.bridge.strangers_dropped.fetch_add(1, std::memory_order_relaxed);
}

std::uint32_t RdmaPort::next_window() const {
    // The first rails share a generous part of the pool. The rest keeps the least for many more.
    constexpr std::int64_t most = 64, generous = 1024;
    const std::int64_t limit = hub->receives.limit();
    std::int64_t left = std::min(limit / 2, generous);
    for (const auto& [ticket, member] : members)
        left -= runtime::PacketTerms{.window = member.window}.buffers();
    return static_cast<std::uint32_t>(
        std::clamp<std::int64_t>(left / 3, limit > generous ? 8 : 4, most));
}

void RdmaPort::on_load(std::uint64_t ticket, std::uint64_t rate, std::uint64_t port_rate) {
    for (const PortShares::Share& share : shares_.on_load(ticket, rate, port_rate)) {
        if (const auto member = members.find(share.sender); member != members.end())
            member->second.actor.send(ShareChanged{share.bits_per_second});
    }
}

void RdmaPort::fail_rails(const std::string& reason, std::optional<std::uint32_t> pair) const {
    for (const auto& [ticket, member] : members) {
        if (!pair || std::ranges::count(member.pairs, *pair) != 0)
            member.actor.send(DeviceFault{reason});
    }
}

void RdmaPort::take_events() {
    const runtime::Device& device = hub->device;
    ibv_async_event event{};
    while (device.verbs.get_async_event(device.context.get(), &event) == 0) {
        const std::string report =
            fmt::format("{} reports: {}", name_, ibv_event_type_str(event.event_type));
        switch (event.event_type) {
            case IBV_EVENT_QP_FATAL:
            case IBV_EVENT_QP_REQ_ERR:
            case IBV_EVENT_QP_ACCESS_ERR:
                fail_rails(report, event.element.qp->qp_num);
                break;
            case IBV_EVENT_CQ_ERR:
            case IBV_EVENT_SRQ_ERR:
            case IBV_EVENT_DEVICE_FATAL:
                break_down(report);
                break;
            case IBV_EVENT_PORT_ERR:
            case IBV_EVENT_LID_CHANGE:
                if (event.element.port_num == device.port)
                    fail_rails(event.event_type == IBV_EVENT_PORT_ERR ? name_ + " is down"
                                                                      : report);
                [[fallthrough]];
            case IBV_EVENT_PORT_ACTIVE:
            case IBV_EVENT_GID_CHANGE:
                station_.transport.send(RefreshPorts{});
                break;
            default:
                break;
        }
        device.verbs.ack_async_event(&event);
    }
    if (errno != EAGAIN) break_down(name_ + " has lost its device");
}

void RdmaPort::break_down(const std::string& reason) {
    // The descriptors of a device that is gone stay ready, so both planes must let go of them.
    if (hub->lost.exchange(true)) return;
    fail_rails(reason);
    station_.transport.send(RefreshPorts{});
}

}  // namespace shunt::actors

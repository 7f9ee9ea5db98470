#include "actors/transport/cm_channel.hpp"

namespace shunt::actors {

using runtime::Verbs;

CmChannel::CmChannel(const runtime::Device& device, Reactor& reactor,
                     std::function<void(std::uint64_t, CmEvent)> receive)
    : device_(device),
      receive_(std::move(receive)),
      channel_(device.own<&Verbs::destroy_event_channel>(
          device.verbs.create_event_channel(), "use rdmacm, which needs the rdma_ucm module")),
      watch_(reactor, channel_->fd, [this] { take_events(); }) {}

CmChannel::Id CmChannel::own(rdma_cm_id* id) const {
    return {id, [&verbs = device_.verbs, channel = channel_](rdma_cm_id* ending) {
                verbs.destroy_id(ending);
            }};
}

CmChannel::Id CmChannel::make_id(std::uint64_t ticket) const {
    rdma_cm_id* id = nullptr;
    if (device_.verbs.create_id(channel_.get(), &id) != 0)
        device_.refuse(errno, "make an rdmacm id");
    id->context = std::bit_cast<void*>(ticket);
    return own(id);
}

void CmChannel::take_events() {
    constexpr int events_per_turn = 64;
    rdma_cm_event* event = nullptr;
    for (int i = 0; i < events_per_turn && device_.verbs.get_cm_event(channel_.get(), &event) == 0;
         ++i) {
        CmEvent news{.kind = event->event, .id = event->id};
        // A new id has inherited the context of its listener.
        const auto ticket = std::bit_cast<std::uint64_t>(event->id->context);
        if (event->event == RDMA_CM_EVENT_CONNECT_REQUEST) news.request = own(event->id);
        if (event->event == RDMA_CM_EVENT_CONNECT_REQUEST ||
            event->event == RDMA_CM_EVENT_CONNECT_RESPONSE) {
            const auto* data = static_cast<const std::byte*>(event->param.conn.private_data);
            news.private_data.assign(
                data, data + (data == nullptr ? 0 : event->param.conn.private_data_len));
        }
        device_.verbs.ack_cm_event(event);
        receive_(ticket, std::move(news));
    }
}

}  // namespace shunt::actors

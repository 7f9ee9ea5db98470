// The calls of librdmacm.
#include "sim/kernel/process.hpp"
#include "sim/rdma/cm_id.hpp"
#include "sim/rdma/process_verbs.hpp"

namespace shunt::sim::rdma {

namespace {

using Milliseconds = std::chrono::milliseconds;

/// librdmacm fails with -1, and leaves the error in `errno`.
int outcome(int error) {
    if (error != 0) errno = error;
    return error == 0 ? 0 : -1;
}

}  // namespace

rdma_event_channel* ProcessVerbs::create_event_channel() {
    spend(system_call);
    auto* channel = holdings.make<EventChannel>({});
    if (channel != nullptr) channel->fd = holdings.open(*channel, channel->events.signal);
    return channel;
}

void ProcessVerbs::destroy_event_channel(rdma_event_channel* channel) {
    holdings.destroy(enter<EventChannel>(channel));
}

int ProcessVerbs::get_cm_event(rdma_event_channel* channel, rdma_cm_event** event) {
    auto* open = enter<EventChannel>(channel);
    if (open == nullptr) return -1;
    const std::optional<std::shared_ptr<CmEvent>> next = open->events.pop();
    if (!next) return outcome(EAGAIN);
    ++(*next)->subject->unacknowledged;
    *event = cm_events_.emplace_back(*next).get();
    return 0;
}

int ProcessVerbs::ack_cm_event(rdma_cm_event* event) {
    const auto taken = std::ranges::find(cm_events_, event, &std::shared_ptr<CmEvent>::get);
    if (taken == cm_events_.end())
        return outcome(holdings.misuse("it acknowledged an event twice"));
    if (auto* subject = holdings.find<CmId>(event->listen_id ? event->listen_id : event->id))
        --subject->unacknowledged;
    cm_events_.erase(taken);
    return 0;
}

int ProcessVerbs::create_id(rdma_event_channel* channel, rdma_cm_id** id) {
    auto* open = enter<EventChannel>(channel);
    CmId* made = open ? CmId::make(holdings, *open) : nullptr;
    if (made != nullptr) *id = made;
    return made == nullptr ? -1 : 0;
}

int ProcessVerbs::destroy_id(rdma_cm_id* id) { return outcome(holdings.destroy(enter<CmId>(id))); }

int ProcessVerbs::on_id(rdma_cm_id* id, const std::function<int(CmId&)>& call) {
    auto* live = enter<CmId>(id);
    return outcome(live == nullptr ? EINVAL : process_.killed() ? EIO : call(*live));
}

int ProcessVerbs::bind_addr(rdma_cm_id* id, sockaddr* address) {
    return on_id(id, [&](CmId& live) { return live.bind(*address); });
}

int ProcessVerbs::listen(rdma_cm_id* id, int backlog) {
    return on_id(id, [&](CmId& live) { return live.listen(backlog); });
}

int ProcessVerbs::resolve_addr(rdma_cm_id* id, sockaddr* from, sockaddr* to, int timeout_ms) {
    return on_id(
        id, [&](CmId& live) { return live.resolve_address(from, *to, Milliseconds(timeout_ms)); });
}

int ProcessVerbs::resolve_route(rdma_cm_id* id, int timeout_ms) {
    return on_id(id, [&](CmId& live) { return live.resolve_route(Milliseconds(timeout_ms)); });
}

int ProcessVerbs::init_qp_attr(rdma_cm_id* id, ibv_qp_attr* attributes, int* mask) {
    return on_id(id, [&](CmId& live) { return live.pair_attributes(*attributes, *mask); });
}

int ProcessVerbs::connect(rdma_cm_id* id, rdma_conn_param* parameters) {
    return on_id(id, [&](CmId& live) { return live.connect(*parameters); });
}

int ProcessVerbs::accept(rdma_cm_id* id, rdma_conn_param* parameters) {
    return on_id(id, [&](CmId& live) { return live.accept(*parameters); });
}

int ProcessVerbs::reject(rdma_cm_id* id, const void* private_data, std::uint8_t length) {
    return on_id(id, [&](CmId& live) { return live.reject(private_data, length); });
}

int ProcessVerbs::establish(rdma_cm_id* id) {
    return on_id(id, [](CmId& live) { return live.establish(); });
}

}  // namespace shunt::sim::rdma

// The calls for completion queues, receive queues and queue pairs.
#include "sim/kernel/process.hpp"
#include "sim/rdma/process_verbs.hpp"
#include "sim/rdma/queue_pair.hpp"

namespace shunt::sim::rdma {

namespace {

// What an entry of each kind of queue locks.
constexpr std::uint64_t completion_bytes = 64, send_bytes = 64, piece_bytes = 16;

std::uint64_t receive_bytes(std::uint64_t requests, std::uint64_t pieces) {
    return requests * piece_bytes * (pieces + 1);
}

/// Pays for a call through the function table, and then looks the object up.
template <class Kind>
Kind* enter_table(typename Kind::Base* address, Duration cost) {
    Holdings& holdings = *context_of(*address).owner;
    holdings.process.spend(cost);
    return holdings.find<Kind>(address);
}

/// Clears what the type has no use for.
ibv_qp_init_attr_ex relevant(ibv_qp_init_attr_ex wanted) {
    const bool xrc_receiver = wanted.qp_type == IBV_QPT_XRC_RECV;
    const bool xrc = xrc_receiver || wanted.qp_type == IBV_QPT_XRC_SEND;
    if (xrc_receiver || (wanted.comp_mask & IBV_QP_INIT_ATTR_PD) == 0) wanted.pd = nullptr;
    if (!xrc_receiver || (wanted.comp_mask & IBV_QP_INIT_ATTR_XRCD) == 0) wanted.xrcd = nullptr;
    if (xrc || wanted.srq != nullptr) wanted.cap.max_recv_wr = wanted.cap.max_recv_sge = 0;
    if (xrc) {
        wanted.recv_cq = nullptr;
        wanted.srq = nullptr;
    }
    if (xrc_receiver) {
        wanted.send_cq = nullptr;
        wanted.cap = {};
    }
    return wanted;
}

bool has_type(const Device& device, ibv_qp_type type) {
    if (type == IBV_QPT_UD) return device.identity.transport_type != IBV_TRANSPORT_IWARP;
    return type == IBV_QPT_RC ||
           (device.xrc && (type == IBV_QPT_XRC_SEND || type == IBV_QPT_XRC_RECV));
}

/// Collects the objects that a new one is made from.
struct Parts {
    template <class Kind>
    void add(typename Kind::Base* address) {
        Kind* part = holdings.find<Kind>(address);
        if (part != nullptr && part->context != context)
            holdings.misuse("it combined the objects of two device contexts");
        good = good && part != nullptr && part->context == context;
        all.push_back(part);
    }

    Holdings& holdings;
    const ibv_context* context;
    std::vector<Object*> all{};
    bool good = true;
};

}  // namespace

ibv_context_ops ProcessVerbs::function_table() {
    ibv_context_ops table{};
    table.post_send = [](ibv_qp* pair, ibv_send_wr* request, ibv_send_wr** refused) {
        auto* handle = enter_table<PairHandle>(pair, 2 * quick_call);
        if (handle == nullptr) return EINVAL;
        if (const auto& hook = handle->pair->device.devices.on_post) hook();
        return handle->pair->requester->post(*handle->owner, request, refused);
    };
    table.post_recv = [](ibv_qp* pair, ibv_recv_wr* request, ibv_recv_wr** refused) {
        auto* handle = enter_table<PairHandle>(pair, quick_call);
        return handle ? handle->pair->post_receive(*handle->owner, request, refused) : EINVAL;
    };
    table.post_srq_recv = [](ibv_srq* queue, ibv_recv_wr* request, ibv_recv_wr** refused) {
        auto* shared = enter_table<SharedQueue>(queue, quick_call);
        return shared ? shared->queue->post(*shared->owner, request, refused) : EINVAL;
    };
    table.poll_cq = [](ibv_cq* queue, int most, ibv_wc* entries) {
        auto* completions = enter_table<CompletionQueue>(queue, quick_call);
        if (completions == nullptr) return -EINVAL;
        const int count = completions->poll({entries, std::size_t(most)});
        if (count > 0) completions->owner->process.copied(count * completion_bytes);
        return count;
    };
    table.req_notify_cq = [](ibv_cq* queue, int solicited_only) {
        auto* completions = enter_table<CompletionQueue>(queue, quick_call);
        if (completions != nullptr) completions->arm(solicited_only != 0);
        return completions == nullptr ? EINVAL : 0;
    };
    return table;
}

ibv_comp_channel* ProcessVerbs::create_comp_channel(ibv_context* context) {
    auto* open = enter<Context>(context);
    CompletionChannel* channel = open ? holdings.make<CompletionChannel>({open}) : nullptr;
    if (channel == nullptr) return nullptr;
    channel->context = context;
    channel->fd = holdings.open(*channel, channel->events.signal);
    return channel;
}

int ProcessVerbs::destroy_comp_channel(ibv_comp_channel* channel) {
    return holdings.destroy(enter<CompletionChannel>(channel));
}

void ProcessVerbs::drain_cq_events(ibv_comp_channel* channel) {
    if (auto* open = enter<CompletionChannel>(channel))
        open->events.drop([](const ibv_cq* /*queue*/) { return true; });
}

ibv_cq* ProcessVerbs::create_cq(ibv_context* context, int entries, ibv_comp_channel* channel) {
    Parts parts{holdings, context, {enter<Context>(context, command)}};
    if (channel != nullptr) parts.add<CompletionChannel>(channel);
    if (parts.all[0] == nullptr || !parts.good || entries < 1 || entries > most_completions)
        return no_object(EINVAL);
    auto* queue = holdings.make<CompletionQueue>(parts.all, entries * completion_bytes);
    if (queue == nullptr) return nullptr;
    queue->context = context;
    queue->channel = channel;
    queue->cqe = entries;
    return queue;
}

int ProcessVerbs::destroy_cq(ibv_cq* queue) {
    return holdings.destroy(enter<CompletionQueue>(queue, command));
}

ibv_srq* ProcessVerbs::create_srq_ex(ibv_context* context, ibv_srq_init_attr_ex* attributes) {
    const auto* open = enter<Context>(context, command);
    if (open == nullptr) return nullptr;
    const auto given = [&](std::uint32_t bit, auto* part) {
        return (attributes->comp_mask & bit) != 0 ? part : nullptr;
    };
    const bool xrc = (attributes->comp_mask & IBV_SRQ_INIT_ATTR_TYPE) != 0 &&
                     attributes->srq_type == IBV_SRQT_XRC;
    Parts parts{holdings, context};
    parts.add<Domain>(given(IBV_SRQ_INIT_ATTR_PD, attributes->pd));
    if (xrc) {
        parts.add<XrcDomain>(given(IBV_SRQ_INIT_ATTR_XRCD, attributes->xrcd));
        parts.add<CompletionQueue>(given(IBV_SRQ_INIT_ATTR_CQ, attributes->cq));
    }
    const ibv_srq_attr& size = attributes->attr;
    if (!parts.good || size.max_wr == 0 || size.max_wr > most_requests ||
        size.max_sge > most_pieces)
        return no_object(EINVAL);
    auto* shared = holdings.make<SharedQueue>(parts.all, receive_bytes(size.max_wr, size.max_sge));
    if (shared == nullptr) return nullptr;
    shared->context = context;
    shared->srq_context = attributes->srq_context;
    shared->pd = attributes->pd;
    shared->queue =
        std::make_shared<ReceiveQueue>(ReceiveQueue{attributes->pd, size.max_sge, {size.max_wr}});
    if (xrc) {
        shared->queue->completions = static_cast<CompletionQueue*>(attributes->cq);
        shared->number = open->hardware->new_number();
        open->hardware->xrc_queues[shared->number] = shared->queue;
    }
    return shared;
}

int ProcessVerbs::get_srq_num(ibv_srq* queue, std::uint32_t* number) {
    const auto* shared = enter<SharedQueue>(queue, quick_call);
    if (shared == nullptr || shared->number == 0) return EOPNOTSUPP;
    *number = shared->number;
    return 0;
}

int ProcessVerbs::destroy_srq(ibv_srq* queue) {
    return holdings.destroy(enter<SharedQueue>(queue, command));
}

ibv_qp* ProcessVerbs::create_qp_ex(ibv_context* context, ibv_qp_init_attr_ex* attributes) {
    const auto* open = enter<Context>(context, command);
    if (open == nullptr) return nullptr;
    Device& device = *open->hardware;
    const ibv_qp_init_attr_ex wanted = relevant(*attributes);
    if (!has_type(device, wanted.qp_type)) return no_object(EOPNOTSUPP);
    Parts parts{holdings, context};
    if (wanted.qp_type == IBV_QPT_XRC_RECV) {
        parts.add<XrcDomain>(wanted.xrcd);
    } else {
        parts.add<Domain>(wanted.pd);
        parts.add<CompletionQueue>(wanted.send_cq);
        if (wanted.qp_type != IBV_QPT_XRC_SEND) parts.add<CompletionQueue>(wanted.recv_cq);
        if (wanted.srq != nullptr) parts.add<SharedQueue>(wanted.srq);
    }
    if (!parts.good) return no_object(EINVAL);
    if (wanted.srq != nullptr && static_cast<SharedQueue*>(wanted.srq)->number != 0)
        return no_object(holdings.misuse("it gave an XRC receive queue to another kind of pair"));
    const ibv_qp_cap& size = wanted.cap;
    if (std::max(size.max_send_wr, size.max_recv_wr) > most_requests ||
        std::max(size.max_send_sge, size.max_recv_sge) > most_pieces ||
        size.max_inline_data > most_inline_bytes)
        return no_object(EINVAL);
    if (device.pairs.size() >= device.most_pairs) return no_object(ENOMEM);

    auto* handle = holdings.make<PairHandle>(
        parts.all, size.max_send_wr * (send_bytes + size.max_inline_data) +
                       receive_bytes(size.max_recv_wr, size.max_recv_sge));
    if (handle == nullptr) return nullptr;
    attributes->cap = size;
    handle->qp_context = wanted.qp_context;
    handle->pd = wanted.pd;
    handle->send_cq = wanted.send_cq;
    handle->recv_cq = wanted.recv_cq;
    handle->srq = wanted.srq;
    handle->refer(context, std::make_shared<QueuePair>(device, wanted));
    return handle;
}

ibv_qp* ProcessVerbs::open_qp(ibv_context* context, ibv_qp_open_attr* attributes) {
    constexpr std::uint32_t required =
        IBV_QP_OPEN_ATTR_NUM | IBV_QP_OPEN_ATTR_XRCD | IBV_QP_OPEN_ATTR_TYPE;
    const auto* open = enter<Context>(context);
    if (open == nullptr) return nullptr;
    if ((attributes->comp_mask & required) != required || attributes->qp_type != IBV_QPT_XRC_RECV)
        return no_object(holdings.misuse("it opened a queue pair without number, domain and type"));
    Parts parts{holdings, context};
    parts.add<XrcDomain>(attributes->xrcd);
    const auto entry = open->hardware->pairs.find(attributes->qp_num);
    if (!parts.good || entry == open->hardware->pairs.end() ||
        entry->second->type != IBV_QPT_XRC_RECV)
        return no_object(EINVAL);
    auto* handle = holdings.make<PairHandle>(parts.all);
    if (handle == nullptr) return nullptr;
    if ((attributes->comp_mask & IBV_QP_OPEN_ATTR_CONTEXT) != 0)
        handle->qp_context = attributes->qp_context;
    handle->refer(context, entry->second->shared_from_this());
    return handle;
}

int ProcessVerbs::modify_qp(ibv_qp* pair, ibv_qp_attr* attributes, int mask) {
    auto* handle = enter<PairHandle>(pair, command);
    if (handle == nullptr) return EINVAL;
    if (process_.killed()) return attributes->qp_state == IBV_QPS_ERR ? 0 : errno = EIO;
    const int error = handle->pair->modify(holdings, *attributes, mask);
    if (error == 0 && (mask & IBV_QP_STATE) != 0) pair->state = attributes->qp_state;
    return error;
}

int ProcessVerbs::destroy_qp(ibv_qp* pair) {
    return holdings.destroy(enter<PairHandle>(pair, command));
}

}  // namespace shunt::sim::rdma

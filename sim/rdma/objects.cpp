#include "sim/rdma/objects.hpp"

#include <fmt/core.h>

#include "sim/rdma/holdings.hpp"
#include "sim/rdma/queue_pair.hpp"

namespace shunt::sim::rdma {

void Context::withdraw(bool /*destroyed*/) { std::erase(hardware->contexts, this); }

void Context::forget(const Object& subject) {
    events.drop([&](const Event& one) { return one.subject == &subject; });
}

void Region::withdraw(bool /*destroyed*/) { context_of(*this).hardware->regions.erase(handle); }

ibv_wc failed_entry(std::uint64_t id, ibv_wc_status status, std::uint32_t pair_number) {
    constexpr std::uint32_t nonsense = 0xdeadbeef;
    ibv_wc entry{};
    entry.wr_id = id;
    entry.status = status;
    entry.qp_num = pair_number;
    entry.opcode = static_cast<ibv_wc_opcode>(0x7f);
    entry.byte_len = entry.src_qp = entry.imm_data = nonsense;
    return entry;
}

void CompletionQueue::withdraw(bool /*destroyed*/) {
    context_of(*this).forget(*this);
    if (channel == nullptr) return;
    static_cast<CompletionChannel*>(channel)->events.drop(
        [this](const ibv_cq* queue) { return queue == this; });
}

void CompletionQueue::add(const Completion& completion) {
    if (overrun_) return;
    if (std::ssize(waiting_) == cqe) {
        overrun_ = true;
        owner->misuse(fmt::format("it overran a completion queue of {} entries", cqe));
        return context_of(*this).events.push({{{.cq = this}, IBV_EVENT_CQ_ERR}, this});
    }
    waiting_.push_back(completion);
    const bool urgent = completion.solicited || completion.entry.status != IBV_WC_SUCCESS;
    if (armed_ == Armed::no || (armed_ == Armed::for_solicited && !urgent)) return;
    armed_ = Armed::no;
    if (channel != nullptr) static_cast<CompletionChannel*>(channel)->events.push(this);
}

int CompletionQueue::poll(std::span<ibv_wc> into) {
    std::size_t count = 0;
    for (; count < into.size() && !waiting_.empty(); waiting_.pop_front()) {
        into[count++] = waiting_.front().entry;
        waiting_.front().slots->taken -= waiting_.front().count;
    }
    return static_cast<int>(count);
}

void CompletionQueue::arm(bool solicited_only) {
    armed_ = std::max(armed_, solicited_only ? Armed::for_solicited : Armed::for_any);
}

void CompletionQueue::drop(const void* source) {
    std::erase_if(waiting_, [&](const Completion& completion) {
        if (completion.source == source) completion.slots->taken -= completion.count;
        return completion.source == source;
    });
}

std::uint64_t length_of(const Pieces& pieces) {
    std::uint64_t length = 0;
    for (const ibv_sge& piece : pieces) length += piece.length;
    return length;
}

int ReceiveQueue::post(Holdings& owner, ibv_recv_wr* request, ibv_recv_wr** refused) {
    for (; request != nullptr; request = request->next) {
        *refused = request;
        if (std::uint32_t(request->num_sge) > most_pieces)
            return owner.misuse("it posted a receive with more pieces than its queue takes");
        if (slots.taken == slots.capacity) {
            return owner.misuse(
                fmt::format("it posted to a full receive queue of {} requests", slots.capacity),
                ENOMEM);
        }
        ++slots.taken;
        posted.push_back(
            {request->wr_id, Pieces(request->sg_list, request->sg_list + request->num_sge)});
    }
    *refused = nullptr;
    return 0;
}

void SharedQueue::withdraw(bool /*destroyed*/) {
    queue->closed = true;
    context_of(*this).hardware->xrc_queues.erase(number);
    if (queue->completions != nullptr) queue->completions->drop(queue.get());
}

void PairHandle::refer(ibv_context* its_context, std::shared_ptr<QueuePair> its_pair) {
    context = its_context;
    pair = std::move(its_pair);
    qp_num = pair->number;
    qp_type = pair->type;
    pair->hold(*this);
}

void PairHandle::withdraw(bool destroyed) {
    // A killed process still unwinds, and may wait for its requests to be flushed.
    if (!destroyed && qp_type != IBV_QPT_XRC_RECV) pair->fail();
    pair->release(*this);
    if (!destroyed) return;
    context_of(*this).forget(*this);
    if (qp_type != IBV_QPT_XRC_RECV) pair->reset();
}

}  // namespace shunt::sim::rdma

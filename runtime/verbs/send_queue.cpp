#include "runtime/verbs/send_queue.hpp"

#include <fmt/core.h>

#include <utility>

namespace shunt::runtime {

namespace {

/// A device frees a slot only when a later request's completion is polled.
constexpr std::uint64_t most_unsignalled = 16;

std::string explain(ibv_wc_status status) {
    if (status == IBV_WC_RETRY_EXC_ERR) return "the peer's device stopped acknowledging";
    if (status == IBV_WC_WR_FLUSH_ERR) return "its queue pair is in error";
    if (status == IBV_WC_REM_ACCESS_ERR) return "the peer ended a receive in mid-transfer";
    return fmt::format("the device reports: {}", ibv_wc_status_str(status));
}

}  // namespace

SendQueue::SendQueue(SendShare& share, std::shared_ptr<QueuePair> pair, std::uint32_t number)
    : share_(share),
      pair_(std::move(pair)),
      number_(number),
      slots_(std::bit_floor(pair_->capacity().max_send_wr)) {}

SendQueue::~SendQueue() {
    while (completed_ != posted_) release_next();
}

std::byte* SendQueue::reserve(std::size_t size) {
    if (share_.chained == SendShare::chain_limit) submit();
    // The last slot is kept for `health`.
    if (!has_room(2)) return nullptr;
    if (size <= pair_->capacity().max_inline_data) return share_.inline_data[share_.chained].data();
    reserved_ = share_.buffers.take();
    return reserved_ == nullptr ? nullptr : reserved_->data;
}

ibv_send_wr& SendQueue::add(ibv_wr_opcode opcode, ConstBytes source, std::uint32_t key,
                            std::uint32_t target) {
    const std::size_t slot = posted_++ & (slots_.size() - 1), link = share_.chained++;
    slots_[slot] = {std::exchange(reserved_, nullptr), source.size()};
    posted_bytes_ += source.size();
    ++share_.outstanding;
    share_.sources[link] = {std::bit_cast<std::uint64_t>(source.data()),
                            static_cast<std::uint32_t>(source.size()), key};
    ibv_send_wr& request = share_.chain[link];
    request.wr_id = std::uint64_t{number_} << 32 | slot << 1 | 1;
    request.next = share_.chain.data() + link + 1;
    request.sg_list = &share_.sources[link];
    request.num_sge = source.empty() ? 0 : 1;
    request.opcode = opcode;
    request.send_flags = 0;
    request.qp_type.xrc.remote_srqn = target;
    return request;
}

void SendQueue::add_send(std::size_t size, std::uint32_t target) {
    if (reserved_ == nullptr) {
        add(IBV_WR_SEND, {share_.inline_data[share_.chained].data(), size}, 0, target).send_flags =
            IBV_SEND_INLINE;
    } else {
        add(IBV_WR_SEND, {reserved_->data, size}, reserved_->key, target);
        urgent_ = true;
    }
}

void SendQueue::add_write(ConstBytes source, std::uint32_t key, Window to, std::uint32_t target) {
    add(IBV_WR_RDMA_WRITE, source, key, target).wr.rdma = {to.address, to.key};
    urgent_ = true;
}

void SendQueue::submit() {
    if (share_.chained == 0) return;
    ibv_send_wr& last = share_.chain[std::exchange(share_.chained, 0) - 1];
    last.next = nullptr;
    if (std::exchange(urgent_, false) || posted_ - signalled_ >= most_unsignalled ||
        share_.outstanding >= share_.budget / 2) {
        last.send_flags |= IBV_SEND_SIGNALED;
        signalled_ = posted_;
    }
    ibv_send_wr* refused = nullptr;
    if (const int error = ibv_post_send(pair_->get(), share_.chain.data(), &refused))
        wreck("the device refused a send: " + std::generic_category().message(error));
}

void SendQueue::release_next() {
    const Slot& slot = slots_[completed_++ & (slots_.size() - 1)];
    if (slot.buffer != nullptr) share_.buffers.give_back(*slot.buffer);
    completed_bytes_ += slot.bytes;
    --share_.outstanding;
}

void SendQueue::on_completed(const ibv_wc& completion) {
    if (completion.status != IBV_WC_SUCCESS) [[unlikely]]
        wreck(explain(completion.status));
    const std::uint64_t slot = static_cast<std::uint32_t>(completion.wr_id) >> 1;
    const std::uint64_t end = completed_ + ((slot - completed_) & (slots_.size() - 1)) + 1;
    while (end <= posted_ && completed_ != end) release_next();
}

void SendQueue::wreck(const std::string& why) {
    pair_->wreck();
    for (PacketRail* rail : rails) rail->give_up(why);
}

WireHealth SendQueue::health(std::uint32_t target, Time now) {
    const Duration usual_wait = usual_wait_.note(completed_, completed_ != posted_, now);
    // A write of no bytes needs no key and no receive, and the peer's device acknowledges it.
    if (signalled_ != posted_ && has_room(1)) {
        add_write({}, 0, {}, target);
        submit();
    }
    return {.expecting = completed_ != posted_,
            .acknowledged_bytes = completed_bytes_ + completed_,
            .round_trip = usual_wait};
}

}  // namespace shunt::runtime

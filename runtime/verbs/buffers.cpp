#include "runtime/verbs/buffers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "runtime/support/quantity.hpp"

namespace shunt::runtime {

BufferPool::BufferPool(const Device& device, std::uint32_t limit) : device_(device), limit_(limit) {
    if (!grow()) device.refuse(refusal_, "register buffers");
}

bool BufferPool::grow() {
    if (refusal_ != 0 || slabs_.size() * slab_buffers >= limit_) return false;
    auto slab = std::make_unique<Slab>(Slab{std::make_unique_for_overwrite<Pages>(), {}});
    slab->region = device_.register_memory(slab->pages->bytes, IBV_ACCESS_LOCAL_WRITE);
    if (!slab->region) {
        refusal_ = errno;
        if (slabs_.empty()) return false;
        device_.log.write(
            LogLevel::warning,
            fmt::format("a pool of buffers on {} stays at {}: {}", device_.name,
                        format_size(slabs_.size() * sizeof(Pages)), device_.explain(refusal_)));
        return false;
    }
    std::byte* data = slab->pages->bytes.data();
    for (Buffer& buffer : slab->buffers) {
        buffer = {std::exchange(data, data + packet_bytes), slab->region->lkey, this};
        give_back(buffer);
    }
    slabs_.push_back(std::move(slab));
    return true;
}

ReceiveQueue::ReceiveQueue(const Device& device, std::uint32_t limit, ibv_cq* completions,
                           ibv_xrcd* xrc_domain)
    : BufferPool(device, limit) {
    ibv_srq_init_attr_ex attributes{};
    attributes.attr = {.max_wr = limit, .max_sge = 1, .srq_limit = 0};
    attributes.comp_mask = IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD;
    attributes.srq_type = IBV_SRQT_BASIC;
    attributes.pd = device.domain.get();
    if (xrc_domain != nullptr) {
        attributes.comp_mask |= IBV_SRQ_INIT_ATTR_XRCD | IBV_SRQ_INIT_ATTR_CQ;
        attributes.srq_type = IBV_SRQT_XRC;
        attributes.xrcd = xrc_domain;
        attributes.cq = completions;
    }
    queue_ = device.own<&Verbs::destroy_srq>(
        device.verbs.create_srq_ex(device.context.get(), &attributes), "make a receive queue");
    if (xrc_domain != nullptr)
        device.check(device.verbs.get_srq_num(get(), &number_), "number a receive queue");
    device.check(refill(), "post receives");
}

int ReceiveQueue::refill() {
    // A hello may come before its rail has made a promise.
    const std::uint32_t wanted = std::min(std::max(promised_, slab_buffers), limit());
    std::array<ibv_sge, slab_buffers> places;
    std::array<ibv_recv_wr, slab_buffers> chain;
    while (posted_ < wanted) {
        std::size_t count = 0;
        for (; count < chain.size() && posted_ < wanted; ++count, ++posted_) {
            Buffer* buffer = take();
            if (buffer == nullptr) break;
            places[count] = {std::bit_cast<std::uint64_t>(buffer->data), packet_bytes, buffer->key};
            chain[count] = {std::bit_cast<std::uint64_t>(buffer), chain.data() + count + 1,
                            &places[count], 1};
        }
        if (count == 0) break;
        chain[count - 1].next = nullptr;
        ibv_recv_wr* refused = nullptr;
        if (const int error = ibv_post_srq_recv(get(), chain.data(), &refused)) return error;
    }
    return 0;
}

}  // namespace shunt::runtime

#include "sim/rdma/responder.hpp"

#include <cstring>

#include "sim/rdma/queue_pair.hpp"

namespace shunt::sim::rdma {

namespace {

using Grh = std::array<std::byte, sizeof(ibv_grh)>;

/// What precedes a datagram. Where nothing is defined, it is nonsense.
Grh routing_header(const Route& route) {
    Grh bytes;
    bytes.fill(std::byte{0xa5});
    if (route.vector.is_global == 0) return bytes;
    const ibv_global_route& global = route.vector.grh;
    if (route.source.type == IBV_GID_TYPE_ROCE_V2 && route.source.ip.is_v4()) {
        // The last 20 bytes are the IPv4 header, which ends with the two addresses.
        bytes[20] = std::byte{0x45};
        std::memcpy(&bytes[32], &route.source.ip.octets[12], 4);
        std::memcpy(&bytes[36], &global.dgid.raw[12], 4);
        return bytes;
    }
    return std::bit_cast<Grh>(
        ibv_grh{htobe32(6U << 28), 0, 0, global.hop_limit, to_gid(route.source.ip), global.dgid});
}

ibv_wc received_entry(std::uint64_t length) {
    ibv_wc entry{};
    entry.opcode = IBV_WC_RECV;
    entry.byte_len = static_cast<std::uint32_t>(length);
    return entry;
}

}  // namespace

void Responder::start(std::uint32_t psn) {
    expected_psn_ = psn;
    arrived_bytes_ = 0;
    awaits_resend_ = heard_ = false;
}

void Responder::take(const Segment& segment) {
    const std::uint32_t seen = (expected_psn_ - segment.psn) & psn_mask;
    if (seen > psn_mask / 2) {
        if (!std::exchange(awaits_resend_, true)) answer(Answer::Kind::gap);
        return;
    }
    if (seen >= segment.packets) return answer(Answer::Kind::ack);
    awaits_resend_ = false;
    if (!std::exchange(heard_, true) && pair_.state() == IBV_QPS_RTR)
        pair_.raise(IBV_EVENT_COMM_EST);

    const Header& header = segment.header;
    const std::uint64_t offset = segment.offset + seen * segment.packet_bytes;
    const ConstBytes bytes = ConstBytes(segment.data).subspan(seen * segment.packet_bytes);
    std::shared_ptr<ReceiveQueue> queue = pair_.receives;
    if (const auto entry = pair_.device.xrc_queues.find(header.xrc_queue);
        entry != pair_.device.xrc_queues.end())
        queue = entry->second;
    // Every packet but a message's last must be exactly as long as the receiver's MTU.
    const std::size_t mtu = mtu_bytes(pair_.attributes.path_mtu);
    const bool fits =
        mtu == segment.packet_bytes || header.length <= std::min(mtu, segment.packet_bytes);
    if (!queue || !fits || offset != arrived_bytes_) {
        refuse(IBV_WC_REM_INV_REQ_ERR, IBV_EVENT_QP_REQ_ERR);
        return;
    }
    if (!(header.is_write ? write(header, queue->domain, offset, bytes)
                          : receive(header, queue, offset, bytes)))
        return;
    arrived_bytes_ = offset + bytes.size() == header.length ? 0 : offset + bytes.size();
    expected_psn_ = (segment.psn + segment.packets) & psn_mask;
    answer(Answer::Kind::ack);
}

bool Responder::write(const Header& header, const ibv_pd* domain, std::uint64_t offset,
                      ConstBytes bytes) {
    if ((pair_.attributes.qp_access_flags & IBV_ACCESS_REMOTE_WRITE) == 0)
        return refuse(IBV_WC_REM_INV_REQ_ERR, IBV_EVENT_QP_REQ_ERR);
    if (header.length == 0) return true;
    // RC writes to the pair's own domain, and XRC to that of the queue that the sender names.
    std::byte* memory = pair_.device.memory(pair_.domain != nullptr ? pair_.domain : domain,
                                            {header.remote_address, header.length, header.key},
                                            IBV_ACCESS_REMOTE_WRITE);
    if (memory == nullptr) return refuse(IBV_WC_REM_ACCESS_ERR, IBV_EVENT_QP_ACCESS_ERR);
    std::ranges::copy(bytes, memory + offset);
    return true;
}

bool Responder::receive(const Header& header, const std::shared_ptr<ReceiveQueue>& queue,
                        std::uint64_t offset, ConstBytes bytes) {
    if (!filling_ && !begin(queue)) {
        awaits_resend_ = true;
        answer(Answer::Kind::not_ready);
        return false;
    }
    if (const ibv_wc_status status = fill(offset, bytes); status != IBV_WC_SUCCESS) {
        return refuse(status == IBV_WC_LOC_LEN_ERR ? IBV_WC_REM_INV_REQ_ERR : IBV_WC_REM_OP_ERR,
                      std::nullopt);
    }
    if (offset + bytes.size() == header.length)
        finish(received_entry(header.length), header.solicited);
    return true;
}

void Responder::take_datagram(const Segment& segment) {
    if (segment.header.key != pair_.attributes.qkey || !begin(pair_.receives)) return;
    if (fill(sizeof(Grh), segment.data) != IBV_WC_SUCCESS ||
        fill(0, routing_header(segment.route)) != IBV_WC_SUCCESS)
        return pair_.fail();
    ibv_wc entry = received_entry(sizeof(Grh) + segment.data.size());
    entry.src_qp = segment.header.from_pair;
    entry.slid = segment.route.from->lid;
    entry.wc_flags = segment.route.vector.is_global != 0 ? IBV_WC_GRH : 0;
    finish(entry, segment.header.solicited);
}

bool Responder::refuse(ibv_wc_status error, std::optional<ibv_event_type> event) {
    answer(Answer::Kind::error, error);
    pair_.fail(event);
    return false;
}

void Responder::answer(Answer::Kind kind, ibv_wc_status error) {
    const auto answer = std::make_shared<Answer>();
    answer->kind = kind;
    answer->to_pair = pair_.attributes.dest_qp_num;
    answer->psn = expected_psn_;
    answer->rnr_timer = pair_.attributes.min_rnr_timer;
    answer->error = error;
    answer->send(pair_.route, 0, mtu_bytes(pair_.attributes.path_mtu), true);
}

bool Responder::begin(const std::shared_ptr<ReceiveQueue>& queue) {
    if (queue->posted.empty()) return false;
    filling_ = {std::move(queue->posted.front()), queue};
    queue->posted.pop_front();
    return true;
}

ibv_wc_status Responder::fill(std::uint64_t offset, ConstBytes bytes) {
    const Pieces& pieces = filling_->receive.pieces;
    const ibv_wc_status status =
        offset + bytes.size() > length_of(pieces) ? IBV_WC_LOC_LEN_ERR
        : pair_.device.scatter(filling_->queue->domain, pieces, offset, bytes)
            ? IBV_WC_SUCCESS
            : IBV_WC_LOC_PROT_ERR;
    if (status != IBV_WC_SUCCESS) abandon(status);
    return status;
}

void Responder::finish(ibv_wc entry, bool solicited) {
    const Filling done = *std::exchange(filling_, std::nullopt);
    ReceiveQueue& queue = *done.queue;
    if (queue.closed) return;
    entry.wr_id = done.receive.id;
    entry.qp_num = pair_.number;
    if (queue.completions != nullptr)
        return queue.completions->add({entry, &queue, &queue.slots, 1, solicited});
    pair_.receive_completions->add({entry, &pair_, &queue.slots, 1, solicited});
}

void Responder::abandon(ibv_wc_status status) { finish(failed_entry(0, status, 0), false); }

void Responder::flush() {
    if (filling_) abandon(IBV_WC_WR_FLUSH_ERR);
    if (!pair_.receives || pair_.shares_receives) return;
    while (begin(pair_.receives)) abandon(IBV_WC_WR_FLUSH_ERR);
}

void Responder::reset() {
    if (filling_) --filling_->queue->slots.taken;
    filling_.reset();
    if (!pair_.receives || pair_.shares_receives) return;
    pair_.receives->slots.taken -= pair_.receives->posted.size();
    pair_.receives->posted.clear();
}

}  // namespace shunt::sim::rdma

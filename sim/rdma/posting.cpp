// How requests enter a send queue, and how they leave it.
#include <fmt/core.h>

#include "sim/kernel/process.hpp"
#include "sim/rdma/holdings.hpp"
#include "sim/rdma/queue_pair.hpp"

namespace shunt::sim::rdma {

namespace {

/// What forbids the request. Empty if nothing.
std::string check_request(const QueuePair& pair, const ibv_send_wr& request) {
    if (pair.type == IBV_QPT_XRC_RECV) return "it posted a send to an XRC receive queue pair";
    if (pair.state() != IBV_QPS_RTS && pair.state() != IBV_QPS_ERR)
        return "it posted a send to a queue pair before RTS";
    if (request.opcode != IBV_WR_SEND && (request.opcode != IBV_WR_RDMA_WRITE || !pair.connected()))
        return fmt::format("it posted opcode {}, which this queue pair lacks", int(request.opcode));
    if (std::uint32_t(request.num_sge) > pair.capacity.max_send_sge)
        return "it posted a send with more pieces than its queue takes";
    return {};
}

std::vector<std::byte> copy_of(const Pieces& pieces) {
    std::vector<std::byte> bytes;
    for (const ibv_sge& piece : pieces) {
        const auto* first = std::bit_cast<const std::byte*>(piece.addr);
        bytes.insert(bytes.end(), first, first + piece.length);
    }
    return bytes;
}

}  // namespace

int Requester::post(Holdings& caller, ibv_send_wr* request, ibv_send_wr** refused) {
    owner_ = &caller;
    int error = 0;
    while (request != nullptr && (error = enqueue(caller, *request)) == 0) request = request->next;
    if (error != 0) *refused = request;
    pair_.state() == IBV_QPS_ERR ? flush() : pump();
    return error;
}

int Requester::enqueue(Holdings& caller, const ibv_send_wr& request) {
    if (const std::string fault = check_request(pair_, request); !fault.empty())
        return caller.misuse(fault);
    if (slots_.taken == slots_.capacity) {
        return caller.misuse(fmt::format("it posted to a full send queue of {} requests; only "
                                         "polling a later completion frees a place",
                                         slots_.capacity),
                             ENOMEM);
    }
    Work work{.id = request.wr_id,
              .signalled = pair_.signals_all || (request.send_flags & IBV_SEND_SIGNALED) != 0,
              .pieces = Pieces(request.sg_list, request.sg_list + request.num_sge)};
    const std::uint64_t length = length_of(work.pieces);
    if ((request.send_flags & IBV_SEND_INLINE) != 0) {
        if (length > pair_.capacity.max_inline_data) {
            return caller.misuse(fmt::format("it posted {} bytes inline, and the limit is {}",
                                             length, pair_.capacity.max_inline_data));
        }
        work.inlined = copy_of(work.pieces);
    }

    Header& header = work.header;
    header = {.type = pair_.type,
              .from_pair = pair_.number,
              .to_pair = pair_.attributes.dest_qp_num,
              .is_write = request.opcode == IBV_WR_RDMA_WRITE,
              .solicited = (request.send_flags & IBV_SEND_SOLICITED) != 0,
              .length = static_cast<std::uint32_t>(length)};
    if (pair_.type == IBV_QPT_XRC_SEND) header.xrc_queue = request.qp_type.xrc.remote_srqn;
    if (header.is_write) {
        header.remote_address = request.wr.rdma.remote_addr;
        header.key = request.wr.rdma.rkey;
    }
    if (!pair_.connected()) {
        const AddressHandle* address = caller.find<AddressHandle>(request.wr.ud.ah);
        if (address == nullptr) return EINVAL;
        if (address->pd != pair_.domain || address->route->from != pair_.port)
            return caller.misuse("it sent a datagram by an address of another domain or port");
        work.address = address->route;
        work.fault = caller.process.announce(&pair_.port->adapter);
        header.to_pair = request.wr.ud.remote_qpn;
        header.key = request.wr.ud.remote_qkey;
    }
    if (length > (pair_.connected() ? most_message_bytes : mtu())) work.error = IBV_WC_LOC_LEN_ERR;

    work.first_psn = end_;
    work.end_psn = end_ += std::max<std::uint64_t>(1, (length + mtu() - 1) / mtu());
    ++slots_.taken;
    works_.push_back(std::move(work));
    return 0;
}

void Requester::complete(ibv_wc_status status) {
    const Work& work = works_.front();
    ++unreported_;
    if (work.signalled || status != IBV_WC_SUCCESS) {
        ibv_wc entry = failed_entry(work.id, status, pair_.number);
        if (status == IBV_WC_SUCCESS)
            entry.opcode = work.header.is_write ? IBV_WC_RDMA_WRITE : IBV_WC_SEND;
        pair_.send_completions->add({entry, &pair_, &slots_, std::exchange(unreported_, 0)});
    }
    works_.pop_front();
}

void Requester::fail(ibv_wc_status status) {
    complete(status);
    pair_.fail();
}

void Requester::flush() {
    while (!works_.empty()) complete(IBV_WC_WR_FLUSH_ERR);
    acknowledged_ = highest_ = end_;
    rewind();
    release_.cancel();
}

std::uint64_t Requester::unacknowledged_bytes() const {
    std::uint64_t bytes = 0;
    for (const Work& work : works_) bytes += work.header.length;
    return bytes;
}

}  // namespace shunt::sim::rdma

#include "actors/transport/datagrams.hpp"

#include <bit>

namespace shunt::actors {

using runtime::Verbs;

namespace {
/// "SHNT". A key with the top bit set needs privilege.
constexpr std::uint32_t queue_key = 0x53484e54;
}  // namespace

Datagrams::Datagrams(const runtime::Device& device, Reactor& reactor,
                     std::function<void(ConstBytes)> receive)
    : device_(device),
      receive_(std::move(receive)),
      region_(device.register_memory(std::as_bytes(std::span(slots_)), IBV_ACCESS_LOCAL_WRITE)),
      completions_(device, 2 * slots_each_way),
      watch_(reactor, completions_.fd(), [this] {
          completions_.clear_fd();
          completions_.arm();
          take_completions();
      }) {
    if (!region_) device.refuse(ENOMEM, "register buffers for datagrams");
    ibv_qp_init_attr_ex wanted{};
    wanted.qp_type = IBV_QPT_UD;
    wanted.comp_mask = IBV_QP_INIT_ATTR_PD;
    wanted.pd = device.domain.get();
    wanted.send_cq = wanted.recv_cq = completions_.get();
    wanted.cap = {slots_each_way, slots_each_way, 1, 1, 0};
    wanted.sq_sig_all = 1;
    pair_ = device.own<&Verbs::destroy_qp>(device.verbs.create_qp_ex(device.context.get(), &wanted),
                                           "make a UD queue pair, which cm needs");

    ibv_qp_attr attributes{};
    attributes.port_num = device.port;
    attributes.qkey = queue_key;
    const auto enter = [&](ibv_qp_state state, int mask) {
        attributes.qp_state = state;
        device.check(device.verbs.modify_qp(pair_.get(), &attributes, IBV_QP_STATE | mask),
                     "start a UD queue pair");
    };
    enter(IBV_QPS_INIT, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY);
    for (std::uint64_t slot = 0; slot < slots_each_way; ++slot) post_receive(slot);
    completions_.arm();
    enter(IBV_QPS_RTR, 0);
    enter(IBV_QPS_RTS, IBV_QP_SQ_PSN);
}

Datagrams::Address Datagrams::address(ibv_ah_attr way) const {
    return device_.own<&Verbs::destroy_ah>(device_.verbs.create_ah(device_.domain.get(), &way),
                                           "find the peer's port");
}

void Datagrams::post_receive(std::uint64_t slot) {
    ibv_sge place{std::bit_cast<std::uint64_t>(&slots_[slot]), sizeof(Slot), region_->lkey};
    ibv_recv_wr request{slot, nullptr, &place, 1};
    ibv_recv_wr* refused = nullptr;
    ibv_post_recv(pair_.get(), &request, &refused);
}

void Datagrams::send(const Address& to, std::uint32_t number, const CmMessage::Packed& message) {
    const std::uint64_t index = sent_ % slots_each_way;
    if (addresses_[index]) take_completions();
    if (addresses_[index]) return;
    CmMessage::Packed& copy = slots_[slots_each_way + index].message = message;
    ibv_sge source{std::bit_cast<std::uint64_t>(copy.data()), CmMessage::size, region_->lkey};
    ibv_send_wr request{};
    request.wr_id = slots_each_way + index;
    request.sg_list = &source;
    request.num_sge = 1;
    request.opcode = IBV_WR_SEND;
    request.wr.ud = {to.get(), number, queue_key};
    ibv_send_wr* refused = nullptr;
    if (ibv_post_send(pair_.get(), &request, &refused) != 0) return;
    addresses_[index] = to;
    ++sent_;
}

void Datagrams::take_completions() {
    // One pass over the queue. Whatever comes later has signalled the descriptor again.
    ibv_wc completion{};
    for (std::size_t taken = 0;
         taken < slots_.size() && ibv_poll_cq(completions_.get(), 1, &completion) == 1; ++taken) {
        if (completion.wr_id >= slots_each_way) {
            addresses_.at(completion.wr_id - slots_each_way).reset();
            broken_ |= completion.status != IBV_WC_SUCCESS;
            continue;
        }
        // A stranger's datagram that is too long ends a UD queue pair on some devices.
        broken_ |= completion.status == IBV_WC_WR_FLUSH_ERR;
        const bool whole =
            completion.status == IBV_WC_SUCCESS && completion.byte_len == sizeof(Slot);
        if (broken_) continue;
        receive_(whole ? ConstBytes(slots_[completion.wr_id].message) : ConstBytes{});
        post_receive(completion.wr_id);
    }
}

}  // namespace shunt::actors

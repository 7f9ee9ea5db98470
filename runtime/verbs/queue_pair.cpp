#include "runtime/verbs/queue_pair.hpp"

#include <fmt/core.h>

#include "runtime/verbs/verbs_hub.hpp"

namespace shunt::runtime {

namespace {

/// 67 ms, so that one lost packet is resent before the silence counts as a failure. Soft-RoCE takes
/// a retry count of 7 for endless.
constexpr std::uint8_t ack_timeout = 14, retries = 6;
/// A receiver that is out of buffers is asked again every 0.64 ms, for as long as it lives.
constexpr std::uint8_t not_ready_timer = 12, not_ready_retries = 7;

}  // namespace

QueuePair::QueuePair(VerbsHub& hub, ibv_qp_type type, std::uint32_t depth) : device_(hub.device) {
    ibv_qp_init_attr_ex wanted{};
    wanted.qp_type = type;
    if (type == IBV_QPT_XRC_RECV) {
        wanted.comp_mask = IBV_QP_INIT_ATTR_XRCD;
        wanted.xrcd = hub.xrc_domain();
    } else {
        wanted.comp_mask = IBV_QP_INIT_ATTR_PD;
        wanted.pd = device_.domain.get();
        wanted.send_cq = hub.completions.get();
        wanted.cap.max_send_wr = depth;
        wanted.cap.max_send_sge = 1;
    }
    if (type == IBV_QPT_RC) {
        wanted.recv_cq = hub.completions.get();
        wanted.srq = hub.receives.get();
    }
    const std::string what =
        fmt::format("make another of its {} queue pairs", device_.limits.max_qp);
    // A device tells its inline limit only by refusing more.
    ibv_qp* made = nullptr;
    for (const std::uint32_t inline_bytes : {inline_limit, 64U, 0U}) {
        ibv_qp_init_attr_ex attributes = wanted;
        attributes.cap.max_inline_data = depth == 0 ? 0 : inline_bytes;
        made = device_.verbs.create_qp_ex(device_.context.get(), &attributes);
        capacity_ = attributes.cap;
        if (made != nullptr) break;
    }
    pair_ = device_.own<&Verbs::destroy_qp>(made, what);
    capacity_.max_send_wr = depth;
    capacity_.max_inline_data = std::min(capacity_.max_inline_data, inline_limit);

    ibv_qp_attr attributes{};
    attributes.qp_state = IBV_QPS_INIT;
    attributes.port_num = device_.port;
    modify(attributes, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);
}

QueuePair::QueuePair(VerbsHub& hub, std::uint32_t number) : device_(hub.device) {
    ibv_qp_open_attr attributes{};
    attributes.comp_mask = IBV_QP_OPEN_ATTR_NUM | IBV_QP_OPEN_ATTR_XRCD | IBV_QP_OPEN_ATTR_TYPE;
    attributes.qp_num = number;
    attributes.xrcd = hub.xrc_domain();
    attributes.qp_type = IBV_QPT_XRC_RECV;
    pair_ = device_.own<&Verbs::destroy_qp>(
        device_.verbs.open_qp(device_.context.get(), &attributes), "open a shared queue pair");
}

void QueuePair::connect(const QpPath& path) {
    ibv_qp_attr attributes{};
    attributes.qp_state = IBV_QPS_RTR;
    attributes.ah_attr = path.address;
    attributes.path_mtu = path.mtu;
    attributes.dest_qp_num = path.peer_number;
    attributes.rq_psn = path.peer_sequence;
    attributes.sq_psn = path.sequence;
    const int to_receive = IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
    modify(attributes, IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
                           IBV_QP_RQ_PSN | (pair_->qp_type == IBV_QPT_XRC_SEND ? 0 : to_receive));
    if (pair_->qp_type == IBV_QPT_XRC_RECV) return;
    attributes.qp_state = IBV_QPS_RTS;
    modify(attributes, IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
                           IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC);
}

void QueuePair::modify(ibv_qp_attr attributes, int mask) {
    attributes.qp_access_flags = IBV_ACCESS_REMOTE_WRITE;
    attributes.timeout = ack_timeout;
    attributes.retry_cnt = retries;
    attributes.min_rnr_timer = not_ready_timer;
    attributes.rnr_retry = not_ready_retries;
    device_.check(device_.verbs.modify_qp(get(), &attributes, mask), "connect a queue pair");
}

void QueuePair::wreck() {
    if (wrecked_.exchange(true)) return;
    ibv_qp_attr attributes{};
    attributes.qp_state = IBV_QPS_ERR;
    device_.verbs.modify_qp(get(), &attributes, IBV_QP_STATE);
}

}  // namespace shunt::runtime

#include "sim/rdma/transitions.hpp"

#include <fmt/core.h>

#include "sim/rdma/frame.hpp"

namespace shunt::sim::rdma {

namespace {

constexpr std::array state_names{"RESET", "INIT", "RTR", "RTS", "SQD", "SQE", "ERR", "UNKNOWN"};

struct Masks {
    int required = 0, optional = 0;
};

Masks datagram_masks(ibv_qp_state from, ibv_qp_state to) {
    constexpr int init = IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY;
    if (to == IBV_QPS_INIT) return from == to ? Masks{0, init} : Masks{init};
    if (to == IBV_QPS_RTR) return {0, IBV_QP_PKEY_INDEX | IBV_QP_QKEY};
    return {from == to ? 0 : IBV_QP_SQ_PSN, IBV_QP_CUR_STATE | IBV_QP_QKEY};
}

Masks connected_masks(ibv_qp_type type, ibv_qp_state from, ibv_qp_state to) {
    const bool sends = type != IBV_QPT_XRC_RECV, receives = type != IBV_QPT_XRC_SEND;
    constexpr int init = IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS;
    if (to == IBV_QPS_INIT) return from == to ? Masks{0, init} : Masks{init};
    if (to == IBV_QPS_RTR) {
        return {IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                    (receives ? IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER : 0),
                IBV_QP_ACCESS_FLAGS | IBV_QP_PKEY_INDEX};
    }
    const int required =
        IBV_QP_SQ_PSN | IBV_QP_TIMEOUT |
        (sends ? IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC : 0);
    return {from == to ? 0 : required,
            IBV_QP_CUR_STATE | IBV_QP_ACCESS_FLAGS | (receives ? IBV_QP_MIN_RNR_TIMER : 0)};
}

/// The name of an attribute in the mask whose value does not fit its field, or null.
const char* out_of_range(const ibv_qp_attr& wanted, int mask) {
    const auto over = [&](int bit, const auto& value, std::uint32_t most) {
        return (mask & bit) != 0 && std::uint32_t(value) > most;
    };
    if (over(IBV_QP_PKEY_INDEX, wanted.pkey_index, 0)) return "pkey_index";
    if (over(IBV_QP_PATH_MTU, wanted.path_mtu, IBV_MTU_4096) ||
        ((mask & IBV_QP_PATH_MTU) != 0 && wanted.path_mtu < IBV_MTU_256))
        return "path_mtu";
    if (over(IBV_QP_DEST_QPN, wanted.dest_qp_num, psn_mask)) return "dest_qp_num";
    if (over(IBV_QP_RQ_PSN, wanted.rq_psn, psn_mask)) return "rq_psn";
    if (over(IBV_QP_SQ_PSN, wanted.sq_psn, psn_mask)) return "sq_psn";
    if (over(IBV_QP_TIMEOUT, wanted.timeout, 31)) return "timeout";
    if (over(IBV_QP_MIN_RNR_TIMER, wanted.min_rnr_timer, 31)) return "min_rnr_timer";
    if (over(IBV_QP_RETRY_CNT, wanted.retry_cnt, 7)) return "retry_cnt";
    if (over(IBV_QP_RNR_RETRY, wanted.rnr_retry, 7)) return "rnr_retry";
    if (over(IBV_QP_MAX_QP_RD_ATOMIC, wanted.max_rd_atomic, most_reads)) return "max_rd_atomic";
    if (over(IBV_QP_MAX_DEST_RD_ATOMIC, wanted.max_dest_rd_atomic, most_reads))
        return "max_dest_rd_atomic";
    return nullptr;
}

}  // namespace

bool can_move(ibv_qp_state from, ibv_qp_state to) {
    switch (to) {
        case IBV_QPS_RESET:
            return true;
        case IBV_QPS_INIT:
            return from == IBV_QPS_RESET || from == IBV_QPS_INIT;
        case IBV_QPS_RTR:
            return from == IBV_QPS_INIT;
        case IBV_QPS_RTS:
            return from == IBV_QPS_RTR || from == IBV_QPS_RTS;
        default:
            return to == IBV_QPS_ERR && from != IBV_QPS_RESET;
    }
}

std::string check_transition(ibv_qp_type type, ibv_qp_state from, ibv_qp_state to,
                             const ibv_qp_attr& wanted, int mask) {
    const auto refusal = [&](const std::string& why) {
        return fmt::format("it moved a queue pair from {} to {}{}", state_names.at(from),
                           state_names.at(to), why);
    };
    if (!can_move(from, to)) return refusal(", which is no valid step");
    const Masks masks = to == IBV_QPS_RESET || to == IBV_QPS_ERR ? Masks{}
                        : type == IBV_QPT_UD                     ? datagram_masks(from, to)
                                                                 : connected_masks(type, from, to);
    if (const int missing = masks.required & ~mask; missing != 0)
        return refusal(fmt::format(" without the attributes {:#x}", missing));
    if (const int extra = mask & ~(masks.required | masks.optional | IBV_QP_STATE); extra != 0)
        return refusal(fmt::format(" with the attributes {:#x}, which do not belong there", extra));
    if (const char* name = out_of_range(wanted, mask))
        return refusal(fmt::format(" with {} out of range", name));
    return {};
}

void copy_attributes(const ibv_qp_attr& from, int mask, ibv_qp_attr& to) {
    const auto copy = [&](int bit, auto member) {
        if ((mask & bit) != 0) to.*member = from.*member;
    };
    copy(IBV_QP_ACCESS_FLAGS, &ibv_qp_attr::qp_access_flags);
    copy(IBV_QP_QKEY, &ibv_qp_attr::qkey);
    copy(IBV_QP_PATH_MTU, &ibv_qp_attr::path_mtu);
    copy(IBV_QP_DEST_QPN, &ibv_qp_attr::dest_qp_num);
    copy(IBV_QP_MIN_RNR_TIMER, &ibv_qp_attr::min_rnr_timer);
    copy(IBV_QP_TIMEOUT, &ibv_qp_attr::timeout);
    copy(IBV_QP_RETRY_CNT, &ibv_qp_attr::retry_cnt);
    copy(IBV_QP_RNR_RETRY, &ibv_qp_attr::rnr_retry);
}

}  // namespace shunt::sim::rdma

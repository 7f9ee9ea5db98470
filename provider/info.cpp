// Checks a program's hints, and answers them as fi_getinfo(3) says.
#include "provider/info.hpp"

#include <rdma/fi_errno.h>

#include <cstring>

namespace shunt::provider {

namespace {

constexpr std::uint64_t interfaces = FI_MSG | FI_TAGGED, directions = FI_SEND | FI_RECV;
constexpr std::uint64_t reach = FI_LOCAL_COMM | FI_REMOTE_COMM;
constexpr std::uint64_t receive_only = FI_RECV | FI_DIRECTED_RECV | FI_SOURCE;
constexpr std::uint64_t all_caps = interfaces | directions | reach | receive_only;

constexpr std::size_t cq_data_size = 4, longest_message = PTRDIFF_MAX;
/// Nothing but descriptors and memory limits the endpoints and queues of a domain.
constexpr std::size_t object_count = 1024;
constexpr std::size_t error_text_size = 1024;
constexpr std::uint32_t protocol = FI_PROV_SPECIFIC | 0x5348;
/// 64 fields of one bit: any bits of a tag can be ignored.
constexpr std::uint64_t generic_tag_format = 0xAAAA'AAAA'AAAA'AAAA;

bool within(std::uint64_t wanted, std::uint64_t offered) { return (wanted & ~offered) == 0; }

bool is_ours(const char* name) { return name == nullptr || std::strcmp(name, provider_name) == 0; }

bool fits(const fi_tx_attr& wish) {
    return within(wish.caps, all_caps) && within(wish.op_flags, send_op_flags) &&
           within(wish.msg_order, FI_ORDER_SAS) && wish.comp_order == FI_ORDER_NONE &&
           wish.inject_size <= inject_size && wish.size <= queue_size &&
           wish.iov_limit <= iov_limit && wish.rma_iov_limit == 0;
}

bool fits(const fi_rx_attr& wish) {
    return within(wish.caps, all_caps) && within(wish.op_flags, receive_op_flags) &&
           within(wish.msg_order, FI_ORDER_SAS) && wish.comp_order == FI_ORDER_NONE &&
           wish.size <= queue_size && wish.iov_limit <= iov_limit;
}

bool fits(const fi_ep_attr& wish) {
    return (wish.type == FI_EP_UNSPEC || wish.type == FI_EP_RDM) &&
           (wish.protocol == FI_PROTO_UNSPEC || wish.protocol == protocol) &&
           wish.protocol_version <= 1 && wish.max_msg_size <= longest_message &&
           wish.max_order_raw_size == 0 && wish.max_order_war_size == 0 &&
           wish.max_order_waw_size == 0 && wish.tx_ctx_cnt <= 1 && wish.rx_ctx_cnt <= 1 &&
           wish.auth_key_size == 0;
}

bool fits(const fi_domain_attr& wish) {
    return is_ours(wish.name) && within(wish.caps, reach) && wish.cq_data_size <= cq_data_size &&
           wish.cq_cnt <= object_count && wish.ep_cnt <= object_count &&
           wish.tx_ctx_cnt <= object_count && wish.rx_ctx_cnt <= object_count &&
           wish.max_ep_tx_ctx <= 1 && wish.max_ep_rx_ctx <= 1 && wish.max_ep_stx_ctx == 0 &&
           wish.max_ep_srx_ctx == 0 && wish.cntr_cnt == 0 && wish.mr_cnt == 0 &&
           wish.mr_iov_limit == 0 && wish.auth_key_size == 0;
}

bool fits(const fi_fabric_attr& wish) { return is_ours(wish.name); }

template <class Attributes>
Attributes or_blank(const Attributes* attributes) {
    return attributes != nullptr ? *attributes : Attributes{};
}

/// Every kind of "unspecified" is zero.
template <class Value>
Value wish_or(Value wish, Value otherwise) {
    return wish != Value{} ? wish : otherwise;
}

/// Primary capabilities are given only when they are asked for.
std::uint64_t caps_for(std::uint64_t wish) {
    if (wish == 0) return all_caps;
    if ((wish & interfaces) == 0) wish |= interfaces;
    if ((wish & directions) == 0) wish |= directions;
    return wish | reach;
}

void answer(const fi_info& hints, fi_info& info) {
    info.caps = caps_for(hints.caps);
    info.addr_format = FI_FORMAT_UNSPEC;

    fi_tx_attr& tx = *info.tx_attr;
    tx.caps = info.caps & ~receive_only;
    tx.op_flags = or_blank(hints.tx_attr).op_flags;
    tx.inject_size = inject_size;

    fi_rx_attr& rx = *info.rx_attr;
    rx.caps = info.caps & ~FI_SEND;
    rx.op_flags = or_blank(hints.rx_attr).op_flags;
    tx.msg_order = rx.msg_order = FI_ORDER_SAS;
    tx.size = rx.size = queue_size;
    tx.iov_limit = rx.iov_limit = iov_limit;

    fi_ep_attr& endpoint = *info.ep_attr;
    endpoint.type = FI_EP_RDM;
    endpoint.protocol = protocol;
    endpoint.protocol_version = 1;
    endpoint.max_msg_size = longest_message;
    endpoint.mem_tag_format = wish_or(or_blank(hints.ep_attr).mem_tag_format, generic_tag_format);
    endpoint.tx_ctx_cnt = endpoint.rx_ctx_cnt = 1;

    const fi_domain_attr wish = or_blank(hints.domain_attr);
    fi_domain_attr& domain = *info.domain_attr;
    domain.threading = wish_or(wish.threading, FI_THREAD_SAFE);
    domain.control_progress = wish_or(wish.control_progress, FI_PROGRESS_AUTO);
    domain.data_progress = wish_or(wish.data_progress, FI_PROGRESS_AUTO);
    domain.resource_mgmt = FI_RM_ENABLED;
    domain.av_type = wish_or(wish.av_type, FI_AV_TABLE);
    domain.cq_data_size = cq_data_size;
    domain.cq_cnt = domain.ep_cnt = domain.tx_ctx_cnt = domain.rx_ctx_cnt = object_count;
    domain.max_ep_tx_ctx = domain.max_ep_rx_ctx = 1;
    domain.caps = reach;
    domain.max_err_data = error_text_size;
}

}  // namespace

bool satisfies(const fi_info& hints) {
    // An endpoint picks its own address.
    return within(hints.caps, all_caps) && hints.addr_format == FI_FORMAT_UNSPEC &&
           hints.src_addr == nullptr && hints.dest_addr == nullptr &&
           fits(or_blank(hints.tx_attr)) && fits(or_blank(hints.rx_attr)) &&
           fits(or_blank(hints.ep_attr)) && fits(or_blank(hints.domain_attr)) &&
           fits(or_blank(hints.fabric_attr));
}

int get_info(std::uint32_t version, const char* node, const char* service, std::uint64_t /*flags*/,
             const fi_info* hints, fi_info** info) {
    // Before 1.5 the structures were shorter. An address holds a secret, so no name leads to one.
    if (version < FI_VERSION(1, 5) || node != nullptr || service != nullptr ||
        !satisfies(or_blank(hints))) {
        return -FI_ENODATA;
    }
    fi_info* made = fi_allocinfo();
    if (made == nullptr) return -FI_ENOMEM;
    answer(or_blank(hints), *made);
    made->fabric_attr->name = ::strdup(provider_name);
    made->domain_attr->name = ::strdup(provider_name);
    if (made->fabric_attr->name == nullptr || made->domain_attr->name == nullptr) {
        fi_freeinfo(made);
        return -FI_ENOMEM;
    }
    *info = made;
    return 0;
}

}  // namespace shunt::provider

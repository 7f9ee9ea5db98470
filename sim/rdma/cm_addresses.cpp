// An rdma_cm ID's addresses, path and events.
#include <cstring>

#include "sim/kernel/process.hpp"
#include "sim/rdma/cm_id.hpp"
#include "sim/rdma/process_verbs.hpp"

namespace shunt::sim::rdma {

using runtime::Cidr;
using runtime::Ip;
using runtime::SocketAddress;

namespace {

constexpr Duration lookup_time = 50us;
constexpr std::uint16_t first_ephemeral_port = 32768;
constexpr std::size_t longest_backlog = 1024;
constexpr std::uint8_t roce_hop_limit = 64, packet_life_code = 18;

/// Nothing for another family, or for a link-local address that names no interface.
std::optional<SocketAddress> parse(const sockaddr& address) {
    if (address.sa_family == AF_INET) {
        const auto& v4 = reinterpret_cast<const sockaddr_in&>(address);
        const std::uint32_t ip = be32toh(v4.sin_addr.s_addr);
        return SocketAddress{.ip = ip == 0 ? Ip{} : Ip::v4(ip), .tcp_port = be16toh(v4.sin_port)};
    }
    if (address.sa_family != AF_INET6) return std::nullopt;
    const auto& v6 = reinterpret_cast<const sockaddr_in6&>(address);
    const Ip ip{std::to_array(v6.sin6_addr.s6_addr)};
    if (ip.is_link_local() && v6.sin6_scope_id == 0) return std::nullopt;
    return SocketAddress{.ip = ip, .tcp_port = be16toh(v6.sin6_port)};
}

void store(const SocketAddress& address, bool is_v4, const DevicePort* port, void* into) {
    if (is_v4) {
        sockaddr_in v4{AF_INET, htobe16(address.tcp_port), {}, {}};
        std::memcpy(&v4.sin_addr, &address.ip.octets[12], sizeof v4.sin_addr);
        std::memcpy(into, &v4, sizeof v4);
        return;
    }
    const sockaddr_in6 v6{
        AF_INET6, htobe16(address.tcp_port), 0, std::bit_cast<in6_addr>(address.ip.octets),
        port && address.ip.is_link_local() ? interface_index(port->index.port) : 0};
    std::memcpy(into, &v6, sizeof v6);
}

Ip gid_for(const DevicePort& port, const Ip& address) {
    return port.ethernet() ? address : port.default_gid();
}

}  // namespace

CmId* CmId::make(Holdings& owner, EventChannel& channel) {
    CmId* id = owner.make<CmId>({&channel});
    if (id == nullptr) return nullptr;
    id->channel = &channel;
    id->ps = RDMA_PS_TCP;
    id->qp_type = IBV_QPT_RC;
    id->devices_ = &owner.process.devices();
    id->id_ = ++id->devices_->cm_ids_made;
    id->psn_ = scramble(id->id_) & psn_mask;
    id->devices_->cm_ids[id->id_] = id;
    return id;
}

int CmId::bind(const sockaddr& to) {
    const std::optional<SocketAddress> parsed = parse(to);
    return parsed ? bind(*parsed, to.sa_family == AF_INET) : EINVAL;
}

int CmId::bind(SocketAddress wanted, bool is_v4) {
    if (state_ != State::idle) return owner->misuse("it bound a communication ID twice");
    const std::size_t host = owner->process.host();
    const std::span<Adapter> adapters = devices_->fabric.adapters(host);
    const auto adapter = std::ranges::find_if(adapters, [&](const Adapter& one) {
        return std::ranges::count(one.entry->port.addresses, wanted.ip, &Cidr::ip) > 0;
    });
    if (!wanted.ip.is_any() && adapter == adapters.end()) return EADDRNOTAVAIL;
    DevicePort* port = wanted.ip.is_any() ? nullptr : devices_->port_of(&*adapter);
    if (!wanted.ip.is_any() && port == nullptr) return ENODEV;

    auto& bindings = devices_->cm_bindings;
    for (std::uint32_t step = id_; wanted.tcp_port == 0; ++step) {
        const std::uint16_t number = first_ephemeral_port + step % first_ephemeral_port;
        if (!bindings.contains({host, number})) wanted.tcp_port = number;
    }
    for (auto [at, end] = bindings.equal_range({host, wanted.tcp_port}); at != end; ++at) {
        const Ip& other = at->second->local_.ip;
        if (other == wanted.ip || other.is_any() || wanted.ip.is_any()) return EADDRINUSE;
    }
    bindings.insert({{host, wanted.tcp_port}, this});
    local_ = wanted;
    is_v4_ = is_v4;
    state_ = State::bound;
    store(local_, is_v4_, port, &route.addr.src_storage);
    if (port != nullptr) attach(*port);
    return 0;
}

int CmId::listen(int backlog) {
    if (state_ == State::idle) bind({}, true);
    if (state_ != State::bound) return owner->misuse("it listened on a communication ID in use");
    backlog_ = std::size_t(backlog) - 1 < longest_backlog ? backlog : longest_backlog;
    state_ = State::listening;
    return 0;
}

CmId* CmId::listener_for(DevicePort& port, const SocketAddress& address) {
    const auto& bindings = port.device.devices.cm_bindings;
    for (auto [at, end] = bindings.equal_range({port.device.host, address.tcp_port}); at != end;
         ++at) {
        CmId& id = *at->second;
        const bool any = id.local_.ip.is_any() && (!id.is_v4_ || address.ip.is_v4());
        if (id.state_ == State::listening && (any || id.local_.ip == address.ip)) return &id;
    }
    return nullptr;
}

void CmId::attach(DevicePort& port) {
    port_ = &port;
    verbs = owner->process.rdma().library_context(port.device);
    port_num = port.described().verbs_port;
    store(local_, is_v4_, port_, &route.addr.src_storage);
    store(remote_, is_v4_, port_, &route.addr.dst_storage);
    route.addr.addr.ibaddr.sgid = to_gid(gid_for(port, local_.ip));
    route.addr.addr.ibaddr.pkey = 0xffff;
}

DevicePort* CmId::port_towards(const Ip& ip) const {
    if (port_ != nullptr) return port_;
    const std::size_t host = owner->process.host();
    return devices_->port_of(devices_->fabric.source(host, ip, ""));
}

int CmId::resolve_address(const sockaddr* from, const sockaddr& to, Duration timeout) {
    const std::optional<SocketAddress> remote = parse(to);
    if (!remote) return EINVAL;
    if (state_ == State::idle) {
        const bool given = from != nullptr && from->sa_family != AF_UNSPEC;
        if (const int error = given ? bind(*from) : bind({}, remote->ip.is_v4())) return error;
    }
    if (state_ != State::bound) return owner->misuse("it resolved an address on an ID in use");
    if (is_v4_ != remote->ip.is_v4()) return EINVAL;
    remote_ = *remote;
    DevicePort* near = port_towards(remote_.ip);
    DevicePort* far =
        near ? devices_->port_of(devices_->fabric.find(near->adapter, remote_.ip)) : nullptr;
    if (near == nullptr || !near->adapter.up()) {
        conclude(lookup_time, State::bound, RDMA_CM_EVENT_ADDR_ERROR, -ENETUNREACH);
    } else if (far == nullptr || !far->adapter.up()) {
        conclude(timeout, State::bound, RDMA_CM_EVENT_ADDR_ERROR, -ETIMEDOUT);
    } else {
        if (local_.ip.is_any()) local_.ip = near->adapter.address_towards(remote_.ip);
        attach(*near);
        way_ = devices_->route(*near, far);
        route.addr.addr.ibaddr.dgid = to_gid(gid_for(*far, remote_.ip));
        conclude(lookup_time, State::address_resolved, RDMA_CM_EVENT_ADDR_RESOLVED);
    }
    return 0;
}

int CmId::resolve_route(Duration timeout) {
    if (state_ != State::address_resolved)
        return owner->misuse("it resolved a route on an ID with no resolved address");
    // RoCE has no subnet administrator, so all that it knows is the local port.
    if (port_->ethernet()) {
        set_path(port_->active_mtu(), IBV_RATE_MAX);
    } else if (port_->adapter.up() && way_.to->adapter.up()) {
        const auto slowest = devices_->cluster.slowest_hop(port_->index, way_.to->index);
        set_path(std::min(port_->active_mtu(), way_.to->active_mtu()),
                 slowest ? rate_within(slowest->signalling) : IBV_RATE_MAX);
    } else {
        conclude(timeout, State::address_resolved, RDMA_CM_EVENT_ROUTE_ERROR, -ETIMEDOUT);
        return 0;
    }
    conclude(lookup_time, State::route_resolved, RDMA_CM_EVENT_ROUTE_RESOLVED);
    return 0;
}

void CmId::set_path(std::uint8_t mtu, std::uint8_t rate) {
    path_.sgid = route.addr.addr.ibaddr.sgid;
    path_.dgid = route.addr.addr.ibaddr.dgid = to_gid(gid_for(*way_.to, remote_.ip));
    path_.slid = htobe16(port_->lid);
    path_.dlid = htobe16(way_.to->lid);
    path_.hop_limit = port_->ethernet() ? roce_hop_limit : 0;
    path_.reversible = 1;
    path_.pkey = route.addr.addr.ibaddr.pkey;
    path_.mtu = mtu;
    path_.rate = rate;
    path_.packet_life_time = packet_life_code;
    route.path_rec = &path_;
    route.num_paths = 1;
}

int CmId::pair_attributes(ibv_qp_attr& attributes, int& mask) const {
    const ibv_qp_state wanted = attributes.qp_state;
    const bool begun = state_ >= State::req_sent && state_ != State::over;
    if (port_ == nullptr || state_ == State::over) return EINVAL;
    attributes = {};
    attributes.qp_state = wanted;
    if (wanted == IBV_QPS_INIT) {
        mask = IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS;
        attributes.port_num = port_num;
        attributes.qp_access_flags = begun ? IBV_ACCESS_REMOTE_WRITE : 0;
        return 0;
    }
    if (!begun || state_ == State::req_sent) return EINVAL;
    if (wanted == IBV_QPS_RTR) {
        mask = IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
               IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
        ibv_ah_attr& vector = attributes.ah_attr;
        vector.port_num = port_num;
        vector.dlid = way_.to->lid;
        vector.static_rate = path_.rate;
        vector.is_global = port_->ethernet() ? 1 : 0;
        if (port_->ethernet()) {
            vector.grh = {path_.dgid, 0, std::uint8_t(port_->gid_index_for(local_.ip)),
                          path_.hop_limit, 0};
        }
        attributes.path_mtu = static_cast<ibv_mtu>(path_.mtu);
        attributes.dest_qp_num = theirs_.parameters.qp_num;
        attributes.rq_psn = psn_;
        attributes.max_dest_rd_atomic = theirs_.parameters.initiator_depth;
        return 0;
    }
    if (wanted != IBV_QPS_RTS) return EINVAL;
    mask = IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
           IBV_QP_MAX_QP_RD_ATOMIC;
    const CmMessage& request = theirs_.kind == CmMessage::Kind::req ? theirs_ : own_;
    attributes.sq_psn = theirs_.psn;
    attributes.timeout = packet_life_code + 1;
    attributes.retry_cnt = request.parameters.retry_count;
    attributes.rnr_retry = theirs_.parameters.rnr_retry_count;
    attributes.max_rd_atomic = theirs_.parameters.responder_resources;
    return 0;
}

void CmId::conclude(Duration delay, State state, rdma_cm_event_type type, int status) {
    state_ = State::resolving;
    on_timer_ = [this, state, type, status] {
        state_ = state;
        raise(type, status);
    };
    devices_->scheduler.set(timer_, runtime::after(devices_->scheduler.now(), delay));
}

CmEvent& CmId::raise(rdma_cm_event_type type, int status, const CmMessage* cause) {
    const auto raised = std::make_shared<CmEvent>();
    raised->id = raised->subject = this;
    raised->event = type;
    raised->status = status;
    if (cause != nullptr) {
        rdma_conn_param& parameters = raised->param.conn = cause->parameters;
        std::swap(parameters.responder_resources, parameters.initiator_depth);
        raised->data = cause->data;
        parameters.private_data = raised->data.data();
        parameters.private_data_len = static_cast<std::uint8_t>(raised->data.size());
    }
    mailbox().events.push(raised);
    return *raised;
}

}  // namespace shunt::sim::rdma

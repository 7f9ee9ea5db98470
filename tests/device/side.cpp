#include "tests/device/side.hpp"

#include <cstring>

namespace shunt::device {

using runtime::Verbs;

namespace {

ibv_sge piece_of(const Side& side, std::uint32_t bytes) {
    return {reinterpret_cast<std::uintptr_t>(side.buffer.data()), bytes, side.region->lkey};
}

}  // namespace

Side::Side(runtime::Platform& its_platform, const std::string& device)
    : platform(its_platform), verbs(platform.verbs()), buffer(buffer_bytes) {
    platform.random(buffer);
    context = keep(verbs.open_device(device), &Verbs::close_device);
    domain = keep(verbs.alloc_pd(context), &Verbs::dealloc_pd);
    channel = keep(verbs.create_comp_channel(context), &Verbs::destroy_comp_channel);
    completions = keep(verbs.create_cq(context, 4 * queue_depth, channel), &Verbs::destroy_cq);
    region = make_region(buffer_bytes, full_access);
    REQUIRE(verbs.query_port(context, 1, &port) == 0);

    runtime::Ip ip;
    for (const ibv_gid_entry& entry : verbs.query_gid_table(context)) {
        const runtime::Ip own{std::to_array(entry.gid.raw)};
        if (entry.gid_type == IBV_GID_TYPE_IB) {
            gid = entry;
            ip = platform.ports().at(0).addresses.at(0).ip;
        } else if (entry.gid_type == IBV_GID_TYPE_ROCE_V2 && own.is_v4()) {
            gid = entry;
            ip = own;
        }
    }
    REQUIRE(ip.is_v4());
    address.sin_family = AF_INET;
    std::memcpy(&address.sin_addr, &ip.octets[12], sizeof address.sin_addr);
}

Side::~Side() {
    for (const auto& [object, destroyer] : kept_) destroyer();
}

void Side::destroy(const void* object) {
    const auto entry = std::ranges::find(kept_, object, [](const auto& one) { return one.first; });
    entry->second();
    kept_.erase(entry);
}

ibv_mr* Side::make_region(std::size_t bytes, unsigned access) {
    return keep(verbs.reg_mr(domain, buffer.data(), bytes, access), &Verbs::dereg_mr);
}

ibv_srq* Side::make_shared_queue(ibv_xrcd* xrc_domain) {
    ibv_srq_init_attr_ex recipe{};
    recipe.attr = {queue_depth, 1, 0};
    recipe.comp_mask = IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD;
    recipe.pd = domain;
    if (xrc_domain != nullptr) {
        recipe.comp_mask |= IBV_SRQ_INIT_ATTR_XRCD | IBV_SRQ_INIT_ATTR_CQ;
        recipe.srq_type = IBV_SRQT_XRC;
        recipe.xrcd = xrc_domain;
        recipe.cq = completions;
    }
    return keep(verbs.create_srq_ex(context, &recipe), &Verbs::destroy_srq);
}

ibv_qp_init_attr_ex Side::pair_recipe(ibv_qp_type type) const {
    ibv_qp_init_attr_ex recipe{};
    recipe.qp_type = type;
    recipe.send_cq = recipe.recv_cq = completions;
    recipe.cap = {queue_depth, queue_depth, 1, 1, 64};
    recipe.comp_mask = type == IBV_QPT_XRC_RECV ? IBV_QP_INIT_ATTR_XRCD : IBV_QP_INIT_ATTR_PD;
    recipe.pd = domain;
    return recipe;
}

ibv_qp* Side::make_pair(ibv_qp_init_attr_ex recipe) {
    ibv_qp* pair = keep(verbs.create_qp_ex(context, &recipe), &Verbs::destroy_qp);
    const bool datagrams = recipe.qp_type == IBV_QPT_UD;
    ibv_qp_attr wanted{};
    wanted.port_num = 1;
    wanted.qkey = qkey;
    wanted.qp_access_flags = IBV_ACCESS_REMOTE_WRITE;
    REQUIRE(move(pair, IBV_QPS_INIT, init_mask | (datagrams ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS),
                 wanted) == 0);
    if (!datagrams) return pair;
    REQUIRE(move(pair, IBV_QPS_RTR) == 0);
    REQUIRE(move(pair, IBV_QPS_RTS, IBV_QP_STATE | IBV_QP_SQ_PSN) == 0);
    return pair;
}

ibv_ah_attr Side::way_to(const Side& other) const {
    ibv_ah_attr way{};
    way.port_num = 1;
    way.dlid = other.port.lid;
    way.is_global = port.link_layer == IBV_LINK_LAYER_ETHERNET ? 1 : 0;
    way.grh = {other.gid.gid, 0, static_cast<std::uint8_t>(gid.gid_index), 64, 0};
    return way;
}

ibv_qp_attr Side::attributes_for(const Side& other, std::uint32_t number, Tuning tuning) const {
    ibv_qp_attr wanted{};
    wanted.ah_attr = way_to(other);
    wanted.ah_attr.static_rate = tuning.rate;
    wanted.dest_qp_num = number;
    wanted.path_mtu = tuning.mtu;
    wanted.rq_psn = wanted.sq_psn = tuning.psn;
    wanted.timeout = tuning.timeout;
    wanted.retry_cnt = tuning.retries;
    wanted.rnr_retry = tuning.rnr_retries;
    wanted.min_rnr_timer = tuning.rnr_timer;
    return wanted;
}

void Side::connect(ibv_qp* pair, const Side& other, std::uint32_t number, Tuning tuning) {
    const ibv_qp_attr wanted = attributes_for(other, number, tuning);
    const int responds = pair->qp_type == IBV_QPT_XRC_SEND ? 0 : responder_mask;
    REQUIRE(move(pair, IBV_QPS_RTR, rtr_mask | responds, wanted) == 0);
    if (pair->qp_type != IBV_QPT_XRC_RECV) REQUIRE(move(pair, IBV_QPS_RTS, rts_mask, wanted) == 0);
}

int Side::move(ibv_qp* pair, ibv_qp_state state, int mask, ibv_qp_attr wanted) {
    wanted.qp_state = state;
    return verbs.modify_qp(pair, &wanted, mask);
}

int Side::send(ibv_qp* pair, const Sending& sending) {
    ibv_sge piece = piece_of(*this, sending.bytes);
    piece.lkey = sending.key.value_or(piece.lkey);
    ibv_send_wr request{}, *refused = nullptr;
    request.wr_id = sending.id;
    request.sg_list = &piece;
    request.num_sge = sending.bytes == 0 ? 0 : 1;
    request.opcode = sending.into == nullptr ? IBV_WR_SEND : IBV_WR_RDMA_WRITE;
    request.send_flags = sending.flags;
    request.qp_type.xrc.remote_srqn = sending.xrc_queue;
    if (sending.into != nullptr)
        request.wr.rdma = {reinterpret_cast<std::uintptr_t>(sending.into->addr),
                           sending.into->rkey};
    if (sending.address != nullptr)
        request.wr.ud = {sending.address, sending.to_pair, sending.to_qkey};
    return ibv_post_send(pair, &request, &refused);
}

int Side::receive(ibv_qp* pair, std::uint64_t id, std::uint32_t bytes) {
    ibv_sge piece = piece_of(*this, bytes);
    ibv_recv_wr request{id, nullptr, &piece, 1}, *refused = nullptr;
    return ibv_post_recv(pair, &request, &refused);
}

int Side::receive(ibv_srq* queue, std::uint64_t id) {
    ibv_sge piece = piece_of(*this, buffer_bytes);
    ibv_recv_wr request{id, nullptr, &piece, 1}, *refused = nullptr;
    return ibv_post_srq_recv(queue, &request, &refused);
}

bool Side::wait_for(const std::function<bool()>& condition, Duration limit) {
    const Time start = platform.now();
    while (!condition()) {
        const Time now = platform.now();
        if (now - start >= limit) return false;
        platform.sleep({}, now + 1us + (now - start) / 64);
    }
    return true;
}

bool Side::readable(int fd) {
    const int poller = platform.open_poller().fd;
    REQUIRE(!platform.watch(poller, fd, 0, false));
    runtime::Readiness ready;
    const bool is_ready = platform.poll(poller, {&ready, 1}) == 1;
    platform.close(poller);
    return is_ready;
}

ibv_wc Side::completion() {
    ibv_wc entry{};
    REQUIRE(wait_for([&] { return ibv_poll_cq(completions, 1, &entry) == 1; }));
    return entry;
}

ibv_event_type Side::event() {
    ibv_async_event taken{};
    REQUIRE(wait_for([&] { return readable(context->async_fd); }));
    REQUIRE(verbs.get_async_event(context, &taken) == 0);
    verbs.ack_async_event(&taken);
    return taken.event_type;
}

bool Side::quiet() {
    ibv_wc entry{};
    return !wait_for([&] { return ibv_poll_cq(completions, 1, &entry) != 0; }, 100ms);
}

bool Side::holds_start_of(const Side& other, std::size_t bytes, std::size_t from) const {
    return std::memcmp(&buffer[from], other.buffer.data(), bytes) == 0;
}

}  // namespace shunt::device

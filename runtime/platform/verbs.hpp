#pragma once

#include <infiniband/verbs.h>
#include <rdma/rdma_cma.h>

#include <cstdint>
#include <string>
#include <vector>

namespace shunt::runtime {

/// The part of the seam that stands for libibverbs and librdmacm. Each call has the arguments and
/// the results of the library's function of that name, `errno` included. Posting, polling and
/// `ibv_req_notify_cq` are not here, since they go through the context's function table. The
/// descriptors of contexts and channels are the platform's, and non-blocking.
class Verbs {
public:
    /// The bytes that the process may lock, as `ulimit -l` says.
    virtual std::uint64_t locked_memory_limit() = 0;

    virtual ibv_context* open_device(const std::string& name) = 0;
    virtual int close_device(ibv_context* context) = 0;
    virtual int query_device(ibv_context* context, ibv_device_attr* attributes) = 0;
    virtual int query_port(ibv_context* context, std::uint8_t port, ibv_port_attr* attributes) = 0;
    /// The valid entries of every port.
    virtual std::vector<ibv_gid_entry> query_gid_table(ibv_context* context) = 0;
    virtual int get_async_event(ibv_context* context, ibv_async_event* event) = 0;
    virtual void ack_async_event(ibv_async_event* event) = 0;

    virtual ibv_pd* alloc_pd(ibv_context* context) = 0;
    virtual int dealloc_pd(ibv_pd* domain) = 0;
    virtual ibv_mr* reg_mr(ibv_pd* domain, void* address, std::size_t length, unsigned access) = 0;
    virtual int dereg_mr(ibv_mr* region) = 0;

    virtual ibv_comp_channel* create_comp_channel(ibv_context* context) = 0;
    virtual int destroy_comp_channel(ibv_comp_channel* channel) = 0;
    virtual ibv_cq* create_cq(ibv_context* context, int entries, ibv_comp_channel* channel) = 0;
    virtual int destroy_cq(ibv_cq* queue) = 0;
    /// Takes and acknowledges every event that waits.
    virtual void drain_cq_events(ibv_comp_channel* channel) = 0;

    /// The XRC domain that the processes of this host share.
    virtual ibv_xrcd* open_xrcd(ibv_context* context) = 0;
    virtual int close_xrcd(ibv_xrcd* domain) = 0;
    virtual ibv_srq* create_srq_ex(ibv_context* context, ibv_srq_init_attr_ex* attributes) = 0;
    virtual int get_srq_num(ibv_srq* queue, std::uint32_t* number) = 0;
    virtual int destroy_srq(ibv_srq* queue) = 0;

    virtual ibv_qp* create_qp_ex(ibv_context* context, ibv_qp_init_attr_ex* attributes) = 0;
    virtual ibv_qp* open_qp(ibv_context* context, ibv_qp_open_attr* attributes) = 0;
    virtual int modify_qp(ibv_qp* pair, ibv_qp_attr* attributes, int mask) = 0;
    virtual int destroy_qp(ibv_qp* pair) = 0;
    virtual ibv_ah* create_ah(ibv_pd* domain, ibv_ah_attr* attributes) = 0;
    virtual int destroy_ah(ibv_ah* handle) = 0;

    // librdmacm, with RDMA_PS_TCP and the caller's own queue pair.

    virtual rdma_event_channel* create_event_channel() = 0;
    virtual void destroy_event_channel(rdma_event_channel* channel) = 0;
    virtual int get_cm_event(rdma_event_channel* channel, rdma_cm_event** event) = 0;
    virtual int ack_cm_event(rdma_cm_event* event) = 0;
    virtual int create_id(rdma_event_channel* channel, rdma_cm_id** id) = 0;
    virtual int destroy_id(rdma_cm_id* id) = 0;
    /// Afterwards `id->route.addr.src_addr` holds the port that was taken.
    virtual int bind_addr(rdma_cm_id* id, sockaddr* address) = 0;
    virtual int listen(rdma_cm_id* id, int backlog) = 0;
    virtual int resolve_addr(rdma_cm_id* id, sockaddr* from, sockaddr* to, int timeout_ms) = 0;
    virtual int resolve_route(rdma_cm_id* id, int timeout_ms) = 0;
    virtual int init_qp_attr(rdma_cm_id* id, ibv_qp_attr* attributes, int* mask) = 0;
    virtual int connect(rdma_cm_id* id, rdma_conn_param* parameters) = 0;
    virtual int accept(rdma_cm_id* id, rdma_conn_param* parameters) = 0;
    virtual int reject(rdma_cm_id* id, const void* private_data, std::uint8_t length) = 0;
    virtual int establish(rdma_cm_id* id) = 0;
    /// The number by which a link-local IPv6 address names a port: `if_nametoindex`.
    virtual std::uint32_t scope_of(const std::string& port) = 0;

protected:
    ~Verbs() = default;
};

}  // namespace shunt::runtime

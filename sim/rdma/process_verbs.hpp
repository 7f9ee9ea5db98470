#pragma once

#include "runtime/platform/verbs.hpp"
#include "sim/rdma/devices.hpp"
#include "sim/rdma/holdings.hpp"

namespace shunt::sim::rdma {

struct CmEvent;

/// libibverbs and librdmacm, as one simulated process sees them. Each call pays first, since other
/// threads may run meanwhile.
class ProcessVerbs final : public runtime::Verbs {
public:
    explicit ProcessVerbs(Process& process);

    /// The context that librdmacm keeps for a device, apart from any that the process has opened.
    ibv_context* library_context(Device& device);

    std::uint64_t locked_memory_limit() override { return holdings.lock_limit_bytes; }

    ibv_context* open_device(const std::string& name) override;
    int close_device(ibv_context* context) override;
    int query_device(ibv_context* context, ibv_device_attr* attributes) override;
    int query_port(ibv_context* context, std::uint8_t port, ibv_port_attr* attributes) override;
    std::vector<ibv_gid_entry> query_gid_table(ibv_context* context) override;
    int get_async_event(ibv_context* context, ibv_async_event* event) override;
    void ack_async_event(ibv_async_event* event) override;

    ibv_pd* alloc_pd(ibv_context* context) override;
    int dealloc_pd(ibv_pd* domain) override;
    ibv_mr* reg_mr(ibv_pd* domain, void* address, std::size_t length, unsigned access) override;
    int dereg_mr(ibv_mr* region) override;

    ibv_comp_channel* create_comp_channel(ibv_context* context) override;
    int destroy_comp_channel(ibv_comp_channel* channel) override;
    ibv_cq* create_cq(ibv_context* context, int entries, ibv_comp_channel* channel) override;
    int destroy_cq(ibv_cq* queue) override;
    void drain_cq_events(ibv_comp_channel* channel) override;

    ibv_xrcd* open_xrcd(ibv_context* context) override;
    int close_xrcd(ibv_xrcd* domain) override;
    ibv_srq* create_srq_ex(ibv_context* context, ibv_srq_init_attr_ex* attributes) override;
    int get_srq_num(ibv_srq* queue, std::uint32_t* number) override;
    int destroy_srq(ibv_srq* queue) override;

    ibv_qp* create_qp_ex(ibv_context* context, ibv_qp_init_attr_ex* attributes) override;
    ibv_qp* open_qp(ibv_context* context, ibv_qp_open_attr* attributes) override;
    int modify_qp(ibv_qp* pair, ibv_qp_attr* attributes, int mask) override;
    int destroy_qp(ibv_qp* pair) override;
    ibv_ah* create_ah(ibv_pd* domain, ibv_ah_attr* attributes) override;
    int destroy_ah(ibv_ah* handle) override;

    rdma_event_channel* create_event_channel() override;
    void destroy_event_channel(rdma_event_channel* channel) override;
    int get_cm_event(rdma_event_channel* channel, rdma_cm_event** event) override;
    int ack_cm_event(rdma_cm_event* event) override;
    int create_id(rdma_event_channel* channel, rdma_cm_id** id) override;
    int destroy_id(rdma_cm_id* id) override;
    int bind_addr(rdma_cm_id* id, sockaddr* address) override;
    int listen(rdma_cm_id* id, int backlog) override;
    int resolve_addr(rdma_cm_id* id, sockaddr* from, sockaddr* to, int timeout_ms) override;
    int resolve_route(rdma_cm_id* id, int timeout_ms) override;
    int init_qp_attr(rdma_cm_id* id, ibv_qp_attr* attributes, int* mask) override;
    int connect(rdma_cm_id* id, rdma_conn_param* parameters) override;
    int accept(rdma_cm_id* id, rdma_conn_param* parameters) override;
    int reject(rdma_cm_id* id, const void* private_data, std::uint8_t length) override;
    int establish(rdma_cm_id* id) override;
    std::uint32_t scope_of(const std::string& port) override;

    Holdings holdings;

private:
    /// A call that stays in the process, one that enters the kernel, and one that waits for the
    /// device's firmware.
    static constexpr Duration quick_call = 50ns, system_call = 1us, command = 10us;

    /// Pays, and then looks the object up.
    template <class Kind>
    Kind* enter(typename Kind::Base* address, Duration cost = system_call) {
        spend(cost);
        return holdings.find<Kind>(address);
    }
    void spend(Duration cost);
    Context* make_context(Device& device);
    static ibv_context_ops function_table();
    int on_id(rdma_cm_id* id, const std::function<int(CmId&)>& call);

    Process& process_;
    Devices& devices_;
    std::map<std::string, Context*> library_contexts_;
    /// Those that were taken and are not yet acknowledged.
    std::vector<std::shared_ptr<CmEvent>> cm_events_;
};

}  // namespace shunt::sim::rdma

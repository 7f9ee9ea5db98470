// The seam's verbs, on libibverbs and librdmacm.
#include "runtime/platform/verbs.hpp"

#include <fcntl.h>
#include <net/if.h>
#include <sys/resource.h>
#include <unistd.h>

#include <map>
#include <mutex>

#include "runtime/linux/linux_platform.hpp"

namespace shunt::runtime {

namespace {

void make_non_blocking(int fd) { fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK); }

class LinuxVerbs final : public Verbs {
public:
    std::uint64_t locked_memory_limit() override {
        rlimit limit{};
        getrlimit(RLIMIT_MEMLOCK, &limit);
        return limit.rlim_cur;
    }

    ibv_context* open_device(const std::string& name) override {
        // Kernels before 5.12 would let a fork take registered pages from under the device.
        if (ibv_is_fork_initialized() == IBV_FORK_DISABLED) ibv_fork_init();
        int count = 0;
        const std::unique_ptr<ibv_device*, decltype(&ibv_free_device_list)> devices(
            ibv_get_device_list(&count), ibv_free_device_list);
        for (ibv_device* device : std::span(devices.get(), static_cast<std::size_t>(count))) {
            if (name != ibv_get_device_name(device)) continue;
            ibv_context* context = ibv_open_device(device);
            if (context != nullptr) make_non_blocking(context->async_fd);
            return context;
        }
        errno = ENODEV;
        return nullptr;
    }
    int close_device(ibv_context* context) override { return ibv_close_device(context); }
    int query_device(ibv_context* context, ibv_device_attr* attributes) override {
        return ibv_query_device(context, attributes);
    }
    int query_port(ibv_context* context, std::uint8_t port, ibv_port_attr* attributes) override {
        return ibv_query_port(context, port, attributes);
    }
    std::vector<ibv_gid_entry> query_gid_table(ibv_context* context) override {
        constexpr std::size_t most_gids = 1024;
        std::vector<ibv_gid_entry> entries(most_gids);
        const ssize_t count = ibv_query_gid_table(context, entries.data(), entries.size(), 0);
        entries.resize(count < 0 ? 0 : static_cast<std::size_t>(count));
        return entries;
    }
    int get_async_event(ibv_context* context, ibv_async_event* event) override {
        return ibv_get_async_event(context, event);
    }
    void ack_async_event(ibv_async_event* event) override { ibv_ack_async_event(event); }

    ibv_pd* alloc_pd(ibv_context* context) override { return ibv_alloc_pd(context); }
    int dealloc_pd(ibv_pd* domain) override { return ibv_dealloc_pd(domain); }
    ibv_mr* reg_mr(ibv_pd* domain, void* address, std::size_t length, unsigned access) override {
        return ibv_reg_mr(domain, address, length, access);
    }
    int dereg_mr(ibv_mr* region) override { return ibv_dereg_mr(region); }

    ibv_comp_channel* create_comp_channel(ibv_context* context) override {
        ibv_comp_channel* channel = ibv_create_comp_channel(context);
        if (channel != nullptr) make_non_blocking(channel->fd);
        return channel;
    }
    int destroy_comp_channel(ibv_comp_channel* channel) override {
        return ibv_destroy_comp_channel(channel);
    }
    ibv_cq* create_cq(ibv_context* context, int entries, ibv_comp_channel* channel) override {
        return ibv_create_cq(context, entries, nullptr, channel, 0);
    }
    int destroy_cq(ibv_cq* queue) override { return ibv_destroy_cq(queue); }
    void drain_cq_events(ibv_comp_channel* channel) override {
        ibv_cq* queue = nullptr;
        void* unused = nullptr;
        while (ibv_get_cq_event(channel, &queue, &unused) == 0) ibv_ack_cq_events(queue, 1);
    }

    // A domain is named by an inode. That of the network namespace is the same for exactly the
    // processes of one host, as long as one of them holds it open, and leaves no file behind.
    ibv_xrcd* open_xrcd(ibv_context* context) override {
        ibv_xrcd_init_attr attributes{
            .comp_mask = IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS,
            .fd = open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC),
            .oflags = O_CREAT};
        if (attributes.fd < 0) return nullptr;
        ibv_xrcd* domain = ibv_open_xrcd(context, &attributes);
        if (domain == nullptr) {
            const int error = errno;
            close(attributes.fd);
            errno = error;
            return nullptr;
        }
        const std::lock_guard guard(mutex_);
        domain_files_[domain] = attributes.fd;
        return domain;
    }
    int close_xrcd(ibv_xrcd* domain) override {
        const std::lock_guard guard(mutex_);
        close(domain_files_.extract(domain).mapped());
        return ibv_close_xrcd(domain);
    }
    ibv_srq* create_srq_ex(ibv_context* context, ibv_srq_init_attr_ex* attributes) override {
        return ibv_create_srq_ex(context, attributes);
    }
    int get_srq_num(ibv_srq* queue, std::uint32_t* number) override {
        return ibv_get_srq_num(queue, number);
    }
    int destroy_srq(ibv_srq* queue) override { return ibv_destroy_srq(queue); }

    ibv_qp* create_qp_ex(ibv_context* context, ibv_qp_init_attr_ex* attributes) override {
        return ibv_create_qp_ex(context, attributes);
    }
    ibv_qp* open_qp(ibv_context* context, ibv_qp_open_attr* attributes) override {
        return ibv_open_qp(context, attributes);
    }
    int modify_qp(ibv_qp* pair, ibv_qp_attr* attributes, int mask) override {
        return ibv_modify_qp(pair, attributes, mask);
    }
    int destroy_qp(ibv_qp* pair) override { return ibv_destroy_qp(pair); }
    ibv_ah* create_ah(ibv_pd* domain, ibv_ah_attr* attributes) override {
        return ibv_create_ah(domain, attributes);
    }
    int destroy_ah(ibv_ah* handle) override { return ibv_destroy_ah(handle); }

    rdma_event_channel* create_event_channel() override {
        rdma_event_channel* channel = rdma_create_event_channel();
        if (channel != nullptr) make_non_blocking(channel->fd);
        return channel;
    }
    void destroy_event_channel(rdma_event_channel* channel) override {
        rdma_destroy_event_channel(channel);
    }
    int get_cm_event(rdma_event_channel* channel, rdma_cm_event** event) override {
        return rdma_get_cm_event(channel, event);
    }
    int ack_cm_event(rdma_cm_event* event) override { return rdma_ack_cm_event(event); }
    int create_id(rdma_event_channel* channel, rdma_cm_id** id) override {
        return rdma_create_id(channel, id, nullptr, RDMA_PS_TCP);
    }
    int destroy_id(rdma_cm_id* id) override { return rdma_destroy_id(id); }
    int bind_addr(rdma_cm_id* id, sockaddr* address) override {
        return rdma_bind_addr(id, address);
    }
    int listen(rdma_cm_id* id, int backlog) override { return rdma_listen(id, backlog); }
    int resolve_addr(rdma_cm_id* id, sockaddr* from, sockaddr* to, int timeout_ms) override {
        return rdma_resolve_addr(id, from, to, timeout_ms);
    }
    int resolve_route(rdma_cm_id* id, int timeout_ms) override {
        return rdma_resolve_route(id, timeout_ms);
    }
    int init_qp_attr(rdma_cm_id* id, ibv_qp_attr* attributes, int* mask) override {
        return rdma_init_qp_attr(id, attributes, mask);
    }
    int connect(rdma_cm_id* id, rdma_conn_param* parameters) override {
        return rdma_connect(id, parameters);
    }
    int accept(rdma_cm_id* id, rdma_conn_param* parameters) override {
        return rdma_accept(id, parameters);
    }
    int reject(rdma_cm_id* id, const void* private_data, std::uint8_t length) override {
        return rdma_reject(id, private_data, length);
    }
    int establish(rdma_cm_id* id) override { return rdma_establish(id); }
    std::uint32_t scope_of(const std::string& port) override {
        return if_nametoindex(port.c_str());
    }

private:
    std::mutex mutex_;
    std::map<ibv_xrcd*, int> domain_files_;
};

}  // namespace

std::shared_ptr<Verbs> make_linux_verbs() { return std::make_shared<LinuxVerbs>(); }

}  // namespace shunt::runtime

// The calls for contexts, domains, memory and addresses.
#include "sim/kernel/process.hpp"
#include "sim/rdma/process_verbs.hpp"
#include "sim/rdma/transitions.hpp"

namespace shunt::sim::rdma {

namespace {

constexpr std::uint64_t page_bytes = 4096;
constexpr Duration pinning_a_page = 50ns;

}  // namespace

ProcessVerbs::ProcessVerbs(Process& process)
    : holdings(process,
               process.devices().cluster.hosts[process.host()].memlock_bytes.value_or(UINT64_MAX)),
      process_(process),
      devices_(process.devices()) {}

void ProcessVerbs::spend(Duration cost) { process_.spend(cost); }

Context* ProcessVerbs::make_context(Device& device) {
    auto* context = holdings.make<Context>({});
    if (context == nullptr) return nullptr;
    context->hardware = &device;
    context->device = &device.identity;
    context->ops = function_table();
    context->cmd_fd = context->async_fd = -1;
    context->num_comp_vectors = 1;
    return context;
}

ibv_context* ProcessVerbs::library_context(Device& device) {
    Context*& context = library_contexts_[device.identity.name];
    if (context == nullptr) context = make_context(device);
    if (context != nullptr) context->of_library = true;
    return context;
}

ibv_context* ProcessVerbs::open_device(const std::string& name) {
    spend(command);
    Device* device = devices_.named(process_.host(), name);
    if (device == nullptr) return no_object(ENODEV);
    Context* context = make_context(*device);
    if (context == nullptr) return nullptr;
    context->async_fd = holdings.open(*context, context->events.signal);
    device->contexts.push_back(context);
    return context;
}

int ProcessVerbs::close_device(ibv_context* context) {
    auto* open = enter<Context>(context);
    if (open != nullptr && open->of_library) {
        holdings.misuse("it closed a context that belongs to librdmacm");
        return -1;
    }
    return holdings.destroy(open) == 0 ? 0 : -1;
}

int ProcessVerbs::query_device(ibv_context* context, ibv_device_attr* attributes) {
    const auto* open = enter<Context>(context);
    if (open == nullptr) return EINVAL;
    *attributes = open->hardware->attributes();
    return 0;
}

int ProcessVerbs::query_port(ibv_context* context, std::uint8_t port, ibv_port_attr* attributes) {
    const auto* open = enter<Context>(context);
    if (open == nullptr || open->hardware->port(port) == nullptr) return errno = EINVAL;
    *attributes = open->hardware->port(port)->attributes();
    return 0;
}

std::vector<ibv_gid_entry> ProcessVerbs::query_gid_table(ibv_context* context) {
    std::vector<ibv_gid_entry> entries;
    const auto* open = enter<Context>(context);
    if (open == nullptr) return entries;
    for (const DevicePort& port : open->hardware->ports) {
        for (const auto& [index, gid] : port.gids()) {
            entries.push_back({to_gid(gid.ip), std::uint32_t(index), port.described().verbs_port,
                               gid.type, port.ethernet() ? interface_index(port.index.port) : 0});
        }
    }
    return entries;
}

int ProcessVerbs::get_async_event(ibv_context* context, ibv_async_event* event) {
    auto* open = enter<Context>(context);
    if (open == nullptr) return -1;
    const std::optional<Context::Event> next = open->events.pop();
    if (!next) {
        errno = EAGAIN;
        return -1;
    }
    if (next->subject != nullptr) ++next->subject->unacknowledged;
    *event = next->event;
    return 0;
}

void ProcessVerbs::ack_async_event(ibv_async_event* event) {
    const ibv_event_type type = event->event_type;
    if (type == IBV_EVENT_PORT_ACTIVE || type == IBV_EVENT_PORT_ERR || type == IBV_EVENT_GID_CHANGE)
        return;
    Object* subject = type == IBV_EVENT_CQ_ERR
                          ? static_cast<Object*>(holdings.find<CompletionQueue>(event->element.cq))
                          : holdings.find<PairHandle>(event->element.qp);
    if (subject != nullptr && --subject->unacknowledged < 0)
        holdings.misuse("it acknowledged an event twice");
}

ibv_pd* ProcessVerbs::alloc_pd(ibv_context* context) {
    auto* open = enter<Context>(context);
    Domain* domain = open ? holdings.make<Domain>({open}) : nullptr;
    if (domain != nullptr) domain->context = context;
    return domain;
}

int ProcessVerbs::dealloc_pd(ibv_pd* domain) { return holdings.destroy(enter<Domain>(domain)); }

ibv_xrcd* ProcessVerbs::open_xrcd(ibv_context* context) {
    auto* open = enter<Context>(context);
    if (open == nullptr) return nullptr;
    if (!open->hardware->xrc) return no_object(EOPNOTSUPP);
    auto* domain = holdings.make<XrcDomain>({open});
    if (domain != nullptr) domain->context = context;
    return domain;
}

int ProcessVerbs::close_xrcd(ibv_xrcd* domain) {
    return holdings.destroy(enter<XrcDomain>(domain));
}

ibv_mr* ProcessVerbs::reg_mr(ibv_pd* domain, void* address, std::size_t length, unsigned access) {
    // What a real process locks depends on where the buffer starts. A run must not.
    const std::uint64_t pages = (length + 2 * page_bytes - 2) / page_bytes;
    auto* owner = enter<Domain>(domain, system_call + pinning_a_page * std::int64_t(pages));
    if (owner == nullptr) return nullptr;
    if (length == 0 || address == nullptr)
        return no_object(holdings.misuse("it registered no memory at all"));
    if ((access & IBV_ACCESS_REMOTE_WRITE) != 0 && (access & IBV_ACCESS_LOCAL_WRITE) == 0)
        return no_object(holdings.misuse("it registered memory for remote but not local writes"));
    auto* region = holdings.make<Region>({owner}, pages * page_bytes);
    if (region == nullptr) return nullptr;
    Device& device = *context_of(*owner).hardware;
    const std::uint32_t handle = device.new_key();
    static_cast<ibv_mr&>(*region) = {domain->context, domain,     address,       length,
                                     handle,          2 * handle, 2 * handle + 1};
    region->access = access;
    device.regions[handle] = region;
    return region;
}

int ProcessVerbs::dereg_mr(ibv_mr* region) { return holdings.destroy(enter<Region>(region)); }

ibv_ah* ProcessVerbs::create_ah(ibv_pd* domain, ibv_ah_attr* attributes) {
    auto* owner = enter<Domain>(domain);
    if (owner == nullptr) return nullptr;
    Route route;
    if (const int error = devices_.resolve(*context_of(*owner).hardware, *attributes, route))
        return no_object(error == EINVAL ? holdings.misuse(bad_address_vector) : error);
    auto* handle = holdings.make<AddressHandle>({owner});
    if (handle == nullptr) return nullptr;
    handle->context = domain->context;
    handle->pd = domain;
    handle->route = std::make_shared<Route>(route);
    return handle;
}

int ProcessVerbs::destroy_ah(ibv_ah* handle) {
    return holdings.destroy(enter<AddressHandle>(handle));
}

std::uint32_t ProcessVerbs::scope_of(const std::string& port) {
    const std::vector<HostPort>& ports = devices_.cluster.hosts[process_.host()].ports;
    for (std::size_t index = 0; index < ports.size(); ++index) {
        if (ports[index].port.name == port) return interface_index(index);
    }
    return 0;
}

}  // namespace shunt::sim::rdma

// Opening, binding and closing.
#include "sim/psm/objects.hpp"

#include <rdma/fi_cm.h>

#include <cstring>

#include "sim/kernel/process.hpp"
#include "sim/rdma/devices.hpp"

namespace shunt::sim::psm {

namespace {

struct OpenFabric : fid_fabric, Object {};
struct Addresses : fid_av, Object {};

Object& object_of(fid* handle) { return *static_cast<Object*>(handle->context); }

template <class Kind>
Kind& as(fid* handle) {
    return dynamic_cast<Kind&>(object_of(handle));
}

int close_object(fid* handle) {
    Object& object = object_of(handle);
    if (object.users != 0) {
        object.ofi->process.misuse("it closed an object of libfabric that another still uses");
        return -FI_EBUSY;
    }
    for (Object* needed : object.needs) --needed->users;
    if (const auto* region = dynamic_cast<Region*>(&object))
        object.ofi->registered_bytes -= region->memory.size();
    object.ofi->objects.erase(handle);
    return 0;
}

int bind_object(fid* handle, fid* other, std::uint64_t /*flags*/) {
    if (auto* region = dynamic_cast<Region*>(&object_of(handle))) {
        region->bound = true;
        as<Endpoint>(other).use(*region);
        return 0;
    }
    auto& endpoint = as<Endpoint>(handle);
    endpoint.use(object_of(other));
    if (auto* queue = dynamic_cast<Queue*>(&object_of(other))) {
        queue->endpoint = &endpoint;
        endpoint.queue = queue;
    }
    return 0;
}

int control_object(fid* handle, int command, void* /*argument*/) {
    if (command != FI_ENABLE) return -FI_ENOSYS;
    if (auto* region = dynamic_cast<Region*>(&object_of(handle)))
        return (region->enabled = region->bound) ? 0 : -FI_EINVAL;
    auto& endpoint = as<Endpoint>(handle);
    return (endpoint.enabled = endpoint.queue != nullptr) ? 0 : -FI_ENOCQ;
}

template <class Kind>
Kind& make(ProcessOfi& ofi, Object* parent) {
    const auto made = std::make_shared<Kind>();
    made->ofi = &ofi;
    if (parent != nullptr) made->use(*parent);
    made->fid.context = static_cast<Object*>(made.get());
    made->fid.ops = calls<fi_ops>([](fi_ops& table) {
        table.close = close_object;
        table.bind = bind_object;
        table.control = control_object;
    });
    ofi.objects[&made->fid] = made;
    return *made;
}

template <class Kind>
Kind& make_in(fid* parent) {
    return make<Kind>(*object_of(parent).ofi, &object_of(parent));
}

/// An address is the name itself.
int insert_address(fid_av* /*table*/, const void* names, std::size_t count, fi_addr_t* addresses,
                   std::uint64_t /*flags*/, void* /*context*/) {
    std::memcpy(addresses, names, count * sizeof(fi_addr_t));
    return static_cast<int>(count);
}

int open_addresses(fid_domain* domain, fi_av_attr* /*attributes*/, fid_av** made,
                   void* /*context*/) {
    *made = &make_in<Addresses>(&domain->fid);
    (*made)->ops = calls<fi_ops_av>([](fi_ops_av& table) { table.insert = insert_address; });
    return 0;
}

int open_queue(fid_domain* domain, fi_cq_attr* attributes, fid_cq** made, void* /*context*/) {
    if (attributes->wait_obj != FI_WAIT_NONE || attributes->format != FI_CQ_FORMAT_TAGGED)
        return -FI_ENOSYS;
    *made = &make_in<Queue>(&domain->fid);
    (*made)->ops = queue_calls();
    return 0;
}

int get_name(fid* handle, void* name, std::size_t* size) {
    const std::uint64_t own = as<Endpoint>(handle).context->name;
    if (std::exchange(*size, sizeof own) < sizeof own) return -FI_ETOOSMALL;
    std::memcpy(name, &own, sizeof own);
    return 0;
}

int open_endpoint(fid_domain* domain, fi_info* offer, fid_ep** made, void* /*context*/) {
    ProcessOfi& ofi = *object_of(&domain->fid).ofi;
    ofi.process.spend(100us);
    Adapter& adapter = *ofi.subject_of(*offer).second;
    if (!adapter.entry->port.usnic && !ofi.contexts.empty())
        ofi.process.misuse("it opened a second PSM context");
    std::unique_ptr<Context> context = ofi.process.killed() ? nullptr : ofi.adapters.open(adapter);
    if (!context) return -FI_ENODEV;
    auto& endpoint = make_in<Endpoint>(&domain->fid);
    ofi.contexts.push_back(context.get());
    endpoint.context = std::move(context);
    endpoint.domain = &as<Domain>(&domain->fid);
    endpoint.cm = calls<fi_ops_cm>([](fi_ops_cm& table) { table.getname = get_name; });
    endpoint.tagged = tagged_calls();
    *made = &endpoint;
    return 0;
}

int register_memory(fid* domain, const void* start, std::size_t size, std::uint64_t /*access*/,
                    std::uint64_t /*offset*/, std::uint64_t /*key*/, std::uint64_t /*flags*/,
                    fid_mr** made, void* /*context*/) {
    ProcessOfi& ofi = *object_of(domain).ofi;
    const auto& host = ofi.process.devices().cluster.hosts[ofi.process.host()];
    if (ofi.registered_bytes + size > host.memlock_bytes.value_or(UINT64_MAX)) return -FI_ENOMEM;
    ofi.registered_bytes += size;
    auto& region = make_in<Region>(domain);
    region.memory = {static_cast<const std::byte*>(start), size};
    region.mem_desc = &region;
    region.enabled = (as<Domain>(domain).provider->registration_rules & FI_MR_ENDPOINT) == 0;
    *made = &region;
    return 0;
}

int open_domain(fid_fabric* fabric, fi_info* offer, fid_domain** made, void* /*context*/) {
    auto& domain = make_in<Domain>(&fabric->fid);
    domain.provider = domain.ofi->subject_of(*offer).first;
    domain.ops = calls<fi_ops_domain>([](fi_ops_domain& table) {
        table.av_open = open_addresses;
        table.cq_open = open_queue;
        table.endpoint = open_endpoint;
    });
    domain.mr = calls<fi_ops_mr>([](fi_ops_mr& table) { table.reg = register_memory; });
    *made = &domain;
    return 0;
}

}  // namespace

Endpoint::~Endpoint() {
    ofi->adapters.close(*context);
    std::erase(ofi->contexts, context.get());
}

fid_fabric* open_fabric(ProcessOfi& ofi) {
    auto& fabric = make<OpenFabric>(ofi, nullptr);
    fabric.ops = calls<fi_ops_fabric>([](fi_ops_fabric& table) { table.domain = open_domain; });
    return &fabric;
}

}  // namespace shunt::sim::psm

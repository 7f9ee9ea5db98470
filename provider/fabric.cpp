#include "provider/fabric.hpp"

#include "provider/completion_queue.hpp"
#include "provider/info.hpp"

namespace shunt::provider {

namespace {

int open_domain(fid_fabric* fabric, fi_info* info, fid_domain** domain, void* context) {
    if (info == nullptr || info->domain_attr == nullptr || !satisfies(*info)) return -FI_EINVAL;
    return guarded([&] {
        *domain = new Domain(Fabric::of(fabric), info->domain_attr->threading, context);
        return 0;
    });
}

int try_wait(fid_fabric* /*fabric*/, fid** ids, int count) {
    for (int i = 0; i < count; ++i) {
        if (ids[i]->fclass != FI_CLASS_CQ) return -FI_EINVAL;
        CompletionQueue& queue = CompletionQueue::of(ids[i]);
        if (const int result = queue.domain().call([&] { return queue.try_wait(); })) return result;
    }
    return 0;
}

constexpr fi_ops_fabric fabric_functions{.size = sizeof(fi_ops_fabric),
                                         .domain = open_domain,
                                         .passive_ep = unsupported,
                                         .eq_open = unsupported,
                                         .wait_open = unsupported,
                                         .trywait = try_wait,
                                         .domain2 = unsupported};

}  // namespace

Fabric::Fabric(void* context) : Object(FI_CLASS_FABRIC, context) { ops = table(fabric_functions); }

int open_fabric(fi_fabric_attr* /*attributes*/, fid_fabric** fabric, void* context) {
    return guarded([&] {
        *fabric = new Fabric(context);
        return 0;
    });
}

}  // namespace shunt::provider

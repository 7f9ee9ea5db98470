#include "runtime/verbs/device.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/platform/descriptor.hpp"
#include "runtime/support/quantity.hpp"
#include "runtime/verbs/buffers.hpp"

namespace shunt::runtime {

namespace {

/// A slab each way, the completion queue, the receive queue and a few queue pairs.
constexpr std::size_t least_locked_bytes = 1 << 20;

}  // namespace

Device::Device(Platform& its_platform, const Log& its_log, std::string its_name,
               std::uint8_t its_port)
    : platform(its_platform),
      verbs(platform.verbs()),
      log(its_log),
      name(std::move(its_name)),
      port(its_port),
      lockable_bytes(verbs.locked_memory_limit()),
      context(own<&Verbs::close_device>(verbs.open_device(name), "be opened")),
      domain(own<&Verbs::dealloc_pd>(verbs.alloc_pd(context.get()), "make a protection domain")) {
    check(verbs.query_device(context.get(), &limits), "tell its limits");
}

void Device::refuse(int error, std::string_view what) const {
    throw Error(Errc::system, fmt::format("{} on {} cannot {}: {}", name,
                                          platform.identity().host_name, what, explain(error)));
}

std::string Device::explain(int error) const {
    const std::error_code code(error, std::generic_category());
    if (error != ENOMEM && error != EPERM) return runtime::explain(code);
    if (lockable_bytes >= std::uint64_t{1} << 62) return code.message();
    return fmt::format(
        "{}; the locked-memory limit is {}, and verbs needs {} for each port and more for large "
        "messages, so raise it with `ulimit -l`",
        code.message(), format_size(lockable_bytes), format_size(least_locked_bytes));
}

Region Device::register_memory(ConstBytes memory, unsigned access) const {
    return {
        verbs.reg_mr(domain.get(), const_cast<std::byte*>(memory.data()), memory.size(), access),
        {&verbs}};
}

std::uint32_t Device::buffer_allowance(std::uint32_t wanted) const {
    const std::uint64_t slabs = lockable_bytes / 8 / (BufferPool::slab_buffers * packet_bytes);
    return static_cast<std::uint32_t>(std::clamp<std::uint64_t>(slabs * BufferPool::slab_buffers,
                                                                BufferPool::slab_buffers, wanted));
}

CompletionQueue::CompletionQueue(const Device& device, int entries)
    : verbs_(device.verbs),
      channel_(device.own<&Verbs::destroy_comp_channel>(
          verbs_.create_comp_channel(device.context.get()), "make a completion channel")),
      queue_(device.own<&Verbs::destroy_cq>(
          verbs_.create_cq(device.context.get(), entries, channel_.get()),
          "make a completion queue")) {}

}  // namespace shunt::runtime

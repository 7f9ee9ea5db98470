// The calls that move data, and the rules that they enforce.
#include <rdma/fi_tagged.h>

#include "sim/kernel/process.hpp"
#include "sim/psm/objects.hpp"

namespace shunt::sim::psm {

namespace {

constexpr std::size_t most_unfinished_sends = 128;

/// Takes a call's time, during which another thread may run.
void enter(Endpoint& endpoint) {
    Process& process = endpoint.ofi->process;
    if (!endpoint.enabled) process.misuse("it used a libfabric endpoint that is not enabled");
    if (std::exchange(endpoint.domain->busy, true))
        process.misuse("two threads were in one libfabric domain at once");
    process.spend();
    endpoint.domain->busy = false;
}

/// The provider scribbles on the operation's context, as its mode lets it.
void begin(Endpoint& endpoint, ConstBytes buffer, void* descriptor, void* operation) {
    Process& process = endpoint.ofi->process;
    const Provider& provider = *endpoint.domain->provider;
    if (operation == nullptr || !endpoint.operations.insert(operation).second)
        return process.misuse("it gave libfabric an operation without a context of its own");
    std::fill_n(static_cast<std::byte*>(operation),
                provider.mode == FI_CONTEXT2 ? sizeof(fi_context2) : sizeof(fi_context),
                std::byte{0xa5});
    const auto* region = static_cast<const Region*>(descriptor);
    if ((provider.registration_rules & FI_MR_LOCAL) != 0 &&
        (region == nullptr || !region->enabled || buffer.data() < region->memory.data() ||
         buffer.data() + buffer.size() > region->memory.data() + region->memory.size())) {
        process.misuse("it gave libfabric memory that is not registered");
    }
}

ssize_t start_send(Endpoint& endpoint, ConstBytes message, fi_addr_t to, std::uint64_t tag,
                   void* descriptor, std::optional<void*> operation) {
    enter(endpoint);
    if (endpoint.context->unfinished_sends() >= most_unfinished_sends) return -FI_EAGAIN;
    if (operation) begin(endpoint, message, descriptor, *operation);
    endpoint.context->send(to, tag, message, operation.value_or(nullptr));
    if (endpoint.ofi->adapters.on_send) endpoint.ofi->adapters.on_send();
    return 0;
}

ssize_t send_tagged(fid_ep* endpoint, const void* start, std::size_t size, void* descriptor,
                    fi_addr_t to, std::uint64_t tag, void* operation) {
    return start_send(static_cast<Endpoint&>(*endpoint),
                      {static_cast<const std::byte*>(start), size}, to, tag, descriptor, operation);
}

ssize_t inject_tagged(fid_ep* endpoint, const void* start, std::size_t size, fi_addr_t to,
                      std::uint64_t tag) {
    if (size > inject_limit) return -FI_EMSGSIZE;
    return start_send(static_cast<Endpoint&>(*endpoint),
                      {static_cast<const std::byte*>(start), size}, to, tag, nullptr, std::nullopt);
}

ssize_t receive_tagged(fid_ep* handle, void* start, std::size_t size, void* descriptor,
                       fi_addr_t /*from*/, std::uint64_t tag, std::uint64_t ignored,
                       void* operation) {
    auto& endpoint = static_cast<Endpoint&>(*handle);
    const Bytes buffer(static_cast<std::byte*>(start), size);
    enter(endpoint);
    begin(endpoint, buffer, descriptor, operation);
    endpoint.context->receive(buffer, tag, ignored, operation);
    return 0;
}

fi_cq_err_entry report(Endpoint& endpoint) {
    const fi_cq_err_entry entry = endpoint.context->completions.front();
    endpoint.context->completions.pop_front();
    endpoint.operations.erase(entry.op_context);
    return entry;
}

ssize_t read_queue(fid_cq* queue, void* into, std::size_t most) {
    Endpoint& endpoint = *static_cast<Queue*>(queue)->endpoint;
    enter(endpoint);
    endpoint.context->progress();
    const auto& waiting = endpoint.context->completions;
    std::size_t count = 0;
    for (; count < most && !waiting.empty() && waiting.front().err == 0; ++count) {
        const fi_cq_err_entry entry = report(endpoint);
        static_cast<fi_cq_tagged_entry*>(into)[count] = {entry.op_context, entry.flags, entry.len,
                                                         nullptr,          0,           entry.tag};
    }
    return count != 0 ? static_cast<ssize_t>(count) : waiting.empty() ? -FI_EAGAIN : -FI_EAVAIL;
}

ssize_t read_error(fid_cq* queue, fi_cq_err_entry* into, std::uint64_t /*flags*/) {
    Endpoint& endpoint = *static_cast<Queue*>(queue)->endpoint;
    const auto& waiting = endpoint.context->completions;
    if (waiting.empty() || waiting.front().err == 0) return -FI_EAGAIN;
    *into = report(endpoint);
    return 1;
}

}  // namespace

fi_ops_tagged* tagged_calls() {
    return calls<fi_ops_tagged>([](fi_ops_tagged& table) {
        table.send = send_tagged;
        table.inject = inject_tagged;
        table.recv = receive_tagged;
    });
}

fi_ops_cq* queue_calls() {
    return calls<fi_ops_cq>([](fi_ops_cq& table) {
        table.read = read_queue;
        table.readerr = read_error;
    });
}

}  // namespace shunt::sim::psm

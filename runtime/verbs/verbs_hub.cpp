#include "runtime/verbs/verbs_hub.hpp"

#include <fmt/core.h>

#include <utility>

#include "runtime/support/quantity.hpp"

namespace shunt::runtime {

namespace {

constexpr std::uint32_t most_send_buffers = 256, most_receive_buffers = 8192;
/// Destroying a queue pair takes its completions with it, and with them receive buffers. A wrecked
/// one has long since finished after this time.
constexpr Duration retirement = std::chrono::milliseconds(100);

std::uint32_t receive_limit(const Device& device) {
    return std::min(device.buffer_allowance(most_receive_buffers),
                    static_cast<std::uint32_t>(device.limits.max_srq_wr));
}

std::uint32_t send_budget(const Device& device) {
    return 8 * device.buffer_allowance(most_send_buffers);
}

int completion_entries(const Device& device) {
    return static_cast<int>(send_budget(device) +
                            (device.has_xrc() ? 2 : 1) * receive_limit(device));
}

std::uint64_t address_of(ConstBytes memory) { return std::bit_cast<std::uint64_t>(memory.data()); }

}  // namespace

VerbsHub::VerbsHub(Platform& platform, const Log& log, const std::string& device_name,
                   std::uint8_t port)
    : Hub(platform),
      device(platform, log, device_name, port),
      completions(device, completion_entries(device)),
      receives(device, receive_limit(device), completions.get(), nullptr),
      share_(device, device.buffer_allowance(most_send_buffers), send_budget(device)) {}

ibv_xrcd* VerbsHub::xrc_domain() {
    if (!xrc_domain_) {
        xrc_domain_ = device.own<&Verbs::close_xrcd>(device.verbs.open_xrcd(device.context.get()),
                                                     "open an XRC domain");
    }
    return xrc_domain_.get();
}

ReceiveQueue& VerbsHub::xrc_receives() {
    return xrc_receives_ ? *xrc_receives_
                         : xrc_receives_.emplace(device, receive_limit(device), completions.get(),
                                                 xrc_domain());
}

bool VerbsHub::arm() {
    completions.arm();
    return poll() == 0;
}

std::size_t VerbsHub::poll_device() {
    std::array<ibv_wc, 16> batch;
    const int count = ibv_poll_cq(completions.get(), batch.size(), batch.data());
    if (count <= 0) {
        if (count < 0) [[unlikely]]
            fail_rails("its completion queue has failed");
        return 0;
    }
    ReceiveQueue* emptied = nullptr;
    for (const ibv_wc& completion : std::span(batch).first(static_cast<std::size_t>(count))) {
        if (SendQueue::is_send(completion.wr_id)) {
            const auto queue = queues_.find(SendQueue::number_in(completion.wr_id));
            if (queue != queues_.end()) queue->second.on_completed(completion);
            continue;
        }
        Buffer& buffer = *std::bit_cast<Buffer*>(completion.wr_id);
        auto& owner = static_cast<ReceiveQueue&>(*buffer.pool);
        if (completion.status == IBV_WC_SUCCESS) deliver({buffer.data, completion.byte_len});
        owner.on_completed(buffer);
        if (emptied != nullptr && emptied != &owner) refill(*emptied);
        emptied = &owner;
    }
    if (emptied != nullptr) refill(*emptied);
    return static_cast<std::size_t>(count);
}

void VerbsHub::refill(ReceiveQueue& queue) {
    if (const int error = queue.refill())
        fail_rails("it cannot post receives: " + device.explain(error));
}

SendQueue& VerbsHub::enter(PacketRail& rail, const std::shared_ptr<QueuePair>& pair) {
    auto entry = queues_.end();
    if (pair->get()->qp_type != IBV_QPT_RC) {
        entry = std::ranges::find_if(
            queues_, [&](const auto& candidate) { return &candidate.second.pair() == pair.get(); });
    }
    if (entry == queues_.end()) {
        ++last_queue_;
        entry = queues_.try_emplace(last_queue_, share_, pair, last_queue_).first;
    }
    entry->second.rails.push_back(&rail);
    return entry->second;
}

void VerbsHub::leave(PacketRail& rail, SendQueue& queue) {
    std::erase(queue.rails, &rail);
    if (!queue.rails.empty()) return;
    // Another peer on the host may be about to join an XRC queue pair that is still sound.
    if (queue.pair().get()->qp_type == IBV_QPT_RC || !rail.failure().empty()) queue.pair().wreck();
    retire(queue);
}

void VerbsHub::retire(SendQueue& queue) {
    queue.retires_at = platform().now() + retirement;
    wake_at(retired_.emplace_back(queue.retires_at, queue.number()).first);
}

void VerbsHub::on_due(Time now) {
    // The last completions of a retired queue may wait behind any number of others.
    if (!retired_.empty() && retired_.front().first <= now && poll_device() != 0)
        return wake_at(now);
    for (; !retired_.empty() && retired_.front().first <= now; retired_.pop_front()) {
        const auto entry = queues_.find(retired_.front().second);
        if (entry == queues_.end() || !entry->second.rails.empty() ||
            entry->second.retires_at > now)
            continue;
        SendQueue& queue = entry->second;
        if (queue.pair().wrecked()) {
            queues_.erase(entry);
            continue;
        }
        if (!queue.shares_pair()) queue.pair().wreck();
        retire(queue);
    }
    if (!retired_.empty()) wake_at(retired_.front().first);
}

void VerbsHub::remember(ConstBytes memory) {
    if (Region region = device.register_memory(memory, 0))
        remembered_.emplace(address_of(memory), std::move(region));
}

void VerbsHub::forget(ConstBytes memory) {
    const auto [first, last] = remembered_.equal_range(address_of(memory));
    const auto entry = std::find_if(
        first, last, [&](const auto& held) { return held.second->length == memory.size(); });
    if (entry != last) remembered_.erase(entry);
}

std::shared_ptr<ibv_mr> VerbsHub::register_memory(ConstBytes memory, unsigned access) {
    if (auto entry = remembered_.upper_bound(address_of(memory));
        access == 0 && entry != remembered_.begin()) {
        --entry;
        if (address_of(memory) + memory.size() <= entry->first + entry->second->length)
            return entry->second;
    }
    if (Region region = device.register_memory(memory, access)) return region;
    if (const int error = errno; !std::exchange(refusal_logged_, true)) {
        device.log.write(
            LogLevel::warning,
            fmt::format("large messages over {} are copied when it cannot register "
                        "their memory, as with one of {}: {}",
                        device.name, format_size(memory.size()), device.explain(error)));
    }
    return nullptr;
}

}  // namespace shunt::runtime

#include "runtime/verbs/verbs_rail.hpp"

namespace shunt::runtime {

namespace {

/// Below this, two copies cost less than two registrations.
constexpr std::size_t smallest_exposed = 32 << 10;
/// Envelopes queue behind writes, and each write's completion is a sign of life.
constexpr std::size_t longest_write = 256 << 10, most_bytes_in_flight = 2 << 20;

}  // namespace

VerbsRail::VerbsRail(Parts parts, const PacketTerms& terms)
    : PacketRail(parts.hub, terms, parts.sender->pacer), parts_(std::move(parts)) {}

VerbsRail::~VerbsRail() {
    if (queue_ == nullptr) return;
    parts_.receives->release(terms().buffers());
    parts_.hub->leave(*this, *queue_);
    if (std::ranges::any_of(aims_, [&](const auto& entry) { return in_use(entry.second); }))
        queue_->wreck("another rail of its queue pair ended in mid-transfer");
}

std::shared_ptr<Hub> VerbsRail::start() {
    queue_ = &parts_.hub->enter(*this, parts_.sender);
    parts_.receives->promise(terms().buffers());
    parts_.hub->refill(*parts_.receives);
    if (parts_.sender->wrecked()) give_up("its queue pair is in error");
    return PacketRail::start();
}

std::optional<WireHealth> VerbsRail::health(Platform& platform) {
    WireHealth health = queue_->health(parts_.target, platform.now());
    // Packets keep coming only while our device's acknowledgements get through.
    health.acknowledged_bytes += received();
    return health;
}

std::optional<Window> VerbsRail::expose(std::uint64_t transfer, Bytes buffer) {
    if (buffer.size() < smallest_exposed) return std::nullopt;
    std::shared_ptr<ibv_mr> region =
        parts_.hub->register_memory(buffer, IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE);
    if (!region) return std::nullopt;
    const Window window{std::bit_cast<std::uint64_t>(buffer.data()), region->rkey};
    exposed_.emplace_hint(exposed_.end(), transfer, std::move(region));
    return window;
}

void VerbsRail::aim(std::uint64_t transfer, Window window, ConstBytes source) {
    aims_.emplace_hint(aims_.end(), transfer, Aim{window, source});
}

std::size_t VerbsRail::place_fragment(Header header, ConstBytes payload) {
    const auto entry = aims_.find(header.tag);
    if (entry == aims_.end()) return post_fragment(header, payload);
    if (blocked_) return 0;
    Aim& aim = entry->second;
    if (!aim.region) aim.region = parts_.hub->register_memory(aim.source, 0);
    if (!aim.region) {
        aims_.erase(entry);
        return post_fragment(header, payload);
    }
    // The write, its notice, and the slot that `health` needs.
    const bool has_room = queue_->has_room(3) && queue_->bytes_in_flight() < most_bytes_in_flight;
    if (!has_room) parts_.hub->wait(*this);
    blocked_ = !has_room || !may_send();
    if (blocked_) return 0;

    payload = payload.first(burst(std::min(payload.size(), longest_write)));
    header.length = static_cast<std::uint32_t>(payload.size());
    queue_->add_write(payload, aim.region->lkey, {aim.window.address + header.data, aim.window.key},
                      parts_.target);
    aim.until = queue_->posted();
    charge(payload.size());
    // Without its notice the write counts for nothing, and is made again.
    std::byte* body = open_packet(PacketKind::placed, sizeof header);
    blocked_ = body == nullptr;
    if (!blocked_) {
        std::memcpy(body, &header, sizeof header);
        commit(sizeof(PacketHeader) + sizeof header);
    }
    submit();
    return blocked_ ? 0 : payload.size();
}

bool VerbsRail::pins(std::uint64_t transfer) {
    const auto entry = aims_.find(transfer);
    if (entry == aims_.end() || !in_use(entry->second)) return false;
    parts_.hub->wait(*this);
    return true;
}

void VerbsRail::unpin(std::uint64_t transfer) {
    PacketRail::unpin(transfer);
    if (const auto entry = aims_.extract(transfer); entry && in_use(entry.mapped()))
        queue_->wreck("a send ended in mid-transfer");
}

}  // namespace shunt::runtime

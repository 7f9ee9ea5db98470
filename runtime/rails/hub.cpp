#include "runtime/rails/hub.hpp"

#include "runtime/rails/packet_rail.hpp"

namespace shunt::runtime {

namespace {
constexpr std::size_t most_early_hellos = 4096;
}

void Hub::add(PacketRail& rail, std::uint64_t token) {
    rails_[token] = &rail;
    if (std::erase(early_hellos_, token) != 0) rail.on_packet({token, 0, PacketKind::hello}, {});
}

void Hub::remove(PacketRail& rail, std::uint64_t token) {
    rails_.erase(token);
    if (rail.waiting) std::erase(waiting_, &rail);
}

void Hub::wait(PacketRail& rail, Time until) {
    wake_at(until);
    if (!std::exchange(rail.waiting, true)) waiting_.push_back(&rail);
}

void Hub::deliver(ConstBytes packet) {
    PacketHeader header;
    if (packet.size() < sizeof header) return;
    std::memcpy(&header, packet.data(), sizeof header);
    if (const auto rail = rails_.find(header.token); rail != rails_.end()) [[likely]] {
        rail->second->guard(
            [&] { rail->second->on_packet(header, packet.subspan(sizeof header)); });
    } else if (header.kind == PacketKind::hello) {
        if (early_hellos_.size() == most_early_hellos) early_hellos_.pop_front();
        early_hellos_.push_back(header.token);
    }
}

void Hub::fail_rails(const std::string& why) {
    for (const auto& [token, rail] : rails_) rail->give_up(why);
}

std::size_t Hub::review(bool completed) {
    const Time now = due_ == never ? Time{} : platform_.now();
    const bool due = now >= due_;
    if (due) {
        due_ = never;
        on_due(now);
    } else if (!completed) {
        return 0;
    }
    retrying_.swap(waiting_);
    for (PacketRail* rail : retrying_) {
        rail->waiting = false;
        rail->guard([&] { rail->retry(); });
    }
    // Whoever went first goes last next time, so that scarce buffers go round.
    if (waiting_.size() > 1) std::ranges::rotate(waiting_, waiting_.begin() + 1);
    const std::size_t retried = retrying_.size();
    retrying_.clear();
    return retried;
}

}  // namespace shunt::runtime

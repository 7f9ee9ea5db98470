// The connection's side of rails on devices. Each has an actor of its own, which talks to the peer
// through this one.
#include <algorithm>

#include "actors/connection/connection.hpp"
#include "actors/handshake/rail_actor.hpp"
#include "actors/selector/ofi_ports.hpp"

namespace shunt::actors {

void Connection::start_device_rail(runtime::RailId id, const Path& path) {
    device_rails_[id] = {spawn_rail_actor(station_, {self, about_.peer, id, path, leads(),
                                                     about_.secret, local_, remote_}),
                         path};
}

void Connection::on_rail_message(RailMessage& message) {
    const auto* proposal = std::get_if<RailProposal>(&message.content);
    if (proposal != nullptr && !leads() && remote_ && !goodbye_ && !is_dead(message.id) &&
        tried_.try_emplace(message.id).second) {
        start_device_rail(message.id, proposal->path.mirrored());
    }
    tell_rail(message.id, message);
}

void Connection::on(TellPeer& told) {
    if (channels_.empty()) return;
    if (!told.name.empty())
        station_.platform.trace(told.ticket, station_.locator, about_.contact.locator, told.name);
    tell(told.message);
    proceed();
}

void Connection::on(RailConnected& connected) {
    const auto rail = device_rails_.find(connected.id);
    if (rail == device_rails_.end() || ending_) return;
    rail->second.facts = connected.facts;
    attach(connected.id, std::move(*connected.rail), connected.facts, connected.report_load);
}

void Connection::on(runtime::RailProven& proven) {
    const auto rail = device_rails_.find(proven.id);
    if (rail == device_rails_.end() || ending_) return;
    rail->second.actor.send(proven);
    if (!rail_up(proven.id, rail->second.path)) detach(proven.id, "the peer gave it up");
    proceed();
}

void Connection::on(runtime::RailLoad& load) { tell_rail(load.id, load); }

void Connection::on(RailEnded& ended) {
    if (!device_rails_.contains(ended.id) || ending_) return;
    detach(ended.id, ended.reason);
    rail_down(ended.id, ended.reason, ended.declined);
    proceed();
}

/// Asks for a PSM context if the route could use one. There is no route until each end's card says
/// what came of asking, so the two agree.
bool Connection::awaits_contexts() const {
    const UnaskedContexts unasked = unasked_contexts(local_->card, remote_->card);
    if (!unasked.local_ports.empty()) station_.transport.send(TakeContext{unasked.local_ports});
    return !unasked.local_ports.empty() || unasked.remote;
}

/// The selector's route, with what the handshakes have since found out.
Route Connection::known_route() const {
    Route route = route_;
    route.rejected.insert(route.rejected.end(), plan_.rejected.begin(), plan_.rejected.end());
    for (auto* list : {&route.rails, &route.standby}) {
        for (RailInfo& planned : *list) {
            for (const auto& [id, rail] : device_rails_) {
                if (!rail.facts || !rail.path.same_way(Path::of(planned))) continue;
                const double share = planned.share;
                planned = *rail.facts;
                planned.share = share;
            }
        }
    }
    return route;
}

}  // namespace shunt::actors

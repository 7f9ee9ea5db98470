// Routes, counters and events. What the program gets points into a C++ value that is kept with it.
#include <algorithm>

#include "api/c/boundary.hpp"

using namespace shunt;
using namespace shunt::c;

namespace {

shunt_rail view(const RailInfo& rail) {
    return {rail.transport.c_str(),
            rail.port.c_str(),
            rail.remote_port.c_str(),
            rail.address.c_str(),
            rail.remote_address.c_str(),
            rail.handshake.c_str(),
            rail.gid.c_str(),
            rail.mtu,
            rail.path_rate_known,
            rail.gbps,
            rail.payload_gbps,
            rail.share};
}

shunt_rejection view(const Rejection& option) {
    return {option.transport.c_str(), option.port.c_str(),   option.remote_port.c_str(),
            option.reason.c_str(),    option.remedy.c_str(), option.handshake.c_str()};
}

shunt_traffic view(const std::pair<const std::string, std::uint64_t>& entry) {
    return {entry.first.c_str(), entry.second};
}

auto views(const auto& items) {
    std::vector<decltype(view(*items.begin()))> all(items.size());
    std::ranges::transform(items, all.begin(), [](const auto& item) { return view(item); });
    return all;
}

class KeptRoute : public shunt_route {
public:
    explicit KeptRoute(Route route) : route_(std::move(route)) {
        static_cast<shunt_route&>(*this) = {view(route_.control), rails_.data(), standby_.data(),
                                            rejected_.data(),     rails_.size(), standby_.size(),
                                            rejected_.size()};
    }

private:
    Route route_;
    std::vector<shunt_rail> rails_ = views(route_.rails), standby_ = views(route_.standby);
    std::vector<shunt_rejection> rejected_ = views(route_.rejected);
};

class KeptStats : public shunt_stats {
public:
    explicit KeptStats(Stats stats) : stats_(std::move(stats)) {
        static_cast<shunt_stats&>(*this) = {.messages_sent = stats_.messages_sent,
                                            .messages_received = stats_.messages_received,
                                            .by_transport = transports_.data(),
                                            .by_rail = rails_.data(),
                                            .transport_count = transports_.size(),
                                            .rail_count = rails_.size(),
                                            .failovers = stats_.failovers,
                                            .failbacks = stats_.failbacks,
                                            .replayed_bytes = stats_.replayed_bytes,
                                            .longest_failover_ns = stats_.longest_failover.count(),
                                            .peers_lost = stats_.peers_lost,
                                            .strangers_dropped = stats_.strangers_dropped,
                                            .sends_dropped = stats_.sends_dropped,
                                            .pending_requests = stats_.pending_requests,
                                            .unexpected_bytes = stats_.unexpected_bytes,
                                            .unexpected_peak_bytes = stats_.unexpected_peak_bytes,
                                            .replay_bytes = stats_.replay_bytes,
                                            .replay_peak_bytes = stats_.replay_peak_bytes};
    }

private:
    Stats stats_;
    std::vector<shunt_traffic> transports_ = views(stats_.bytes_by_transport),
                               rails_ = views(stats_.bytes_by_rail);
};

/// A switch, so that the compiler asks for each new kind.
int number_of(Event::Kind kind) {
    switch (kind) {
        case Event::Kind::peer_joined:
            return SHUNT_EVENT_PEER_JOINED;
        case Event::Kind::peer_left:
            return SHUNT_EVENT_PEER_LEFT;
        case Event::Kind::peer_lost:
            return SHUNT_EVENT_PEER_LOST;
        case Event::Kind::route_ready:
            return SHUNT_EVENT_ROUTE_READY;
        case Event::Kind::rail_failed:
            return SHUNT_EVENT_RAIL_FAILED;
        case Event::Kind::failover:
            return SHUNT_EVENT_FAILOVER;
        case Event::Kind::failback:
            return SHUNT_EVENT_FAILBACK;
    }
    return -1;
}

}  // namespace

int shunt_route_get(shunt_endpoint* endpoint, int peer, const shunt_route** route,
                    shunt_error* error) {
    return guarded(error, [&] {
        const shunt_route*& made = result(route, "the address of the route");
        made = new KeptRoute(need(endpoint, "the endpoint").route(peer));
    });
}

void shunt_route_free(const shunt_route* route) { delete static_cast<const KeptRoute*>(route); }

int shunt_stats_get(shunt_endpoint* endpoint, const shunt_stats** stats, shunt_error* error) {
    return guarded(error, [&] {
        const shunt_stats*& made = result(stats, "the address of the stats");
        made = new KeptStats(need(endpoint, "the endpoint").stats());
    });
}

void shunt_stats_free(const shunt_stats* stats) { delete static_cast<const KeptStats*>(stats); }

int shunt_on_event(shunt_endpoint* endpoint, shunt_event_callback callback, void* context,
                   shunt_error* error) {
    return guarded(error, [&] {
        Endpoint& self = need(endpoint, "the endpoint");
        if (callback == nullptr) return self.on_event(nullptr);
        self.on_event([callback, context](const Event& event) {
            const shunt_event own{number_of(event.kind), event.peer,
                                  event.time.time_since_epoch().count(), event.took.count(),
                                  event.text.c_str()};
            callback(context, &own);
        });
    });
}

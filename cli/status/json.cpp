#include "cli/explain/route_json.hpp"
#include "cli/status/report.hpp"

namespace shunt::cli {

namespace {

using Json = nlohmann::ordered_json;
using runtime::Snapshot;

double seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }

void put_groups(Json& json, const std::string& key, const Snapshot::Groups& groups) {
    json[key] = Json::array();
    for (const Snapshot::Group& group : groups.listed) {
        json[key].push_back({{"count", group.count},
                             {"kind", group.kind},
                             {"peer", group.peer ? Json(*group.peer) : Json()},
                             {"tag", group.tag},
                             {"ignore", group.ignore},
                             {"channel", group.channel ? Json(*group.channel) : Json()},
                             {"size", group.size},
                             {"waits_for", group.waits_for}});
    }
    json[key + "_omitted"] = groups.omitted;
}

Json peer_json(const Snapshot::PeerState& peer) {
    Json json = {{"peer", peer.peer}, {"state", peer.state}};
    if (!peer.cause.empty()) json["cause"] = peer.cause;
    json["credit_bytes"] = peer.credit_bytes;
    json["unacknowledged_bytes"] = peer.unacknowledged_bytes;
    json["rails"] = Json::array();
    for (const Snapshot::RailState& rail : peer.rails) {
        json["rails"].push_back({{"name", rail.name},
                                 {"role", rail.role},
                                 {"health", rail.health},
                                 {"payload_bytes", rail.payload_bytes},
                                 {"unreceipted_bytes", rail.unreceipted_bytes},
                                 {"round_trip_seconds", seconds(rail.round_trip)}});
    }
    json["route"] = route_json(peer.route);
    return json;
}

Json counters_json(const std::vector<Snapshot::Counter>& counters) {
    Json json = Json::object();
    for (const auto& [name, value] : counters) json[name] = value;
    return json;
}

Json endpoint_json(const EndpointStatus& endpoint) {
    Json json = {{"activity", endpoint.activity()}};
    if (endpoint.greeting && endpoint.greeting->in_job) {
        json["rank"] = endpoint.greeting->rank;
        json["size"] = endpoint.greeting->job_size;
    }
    if (!endpoint.snapshot) return json;
    const Snapshot& snapshot = *endpoint.snapshot;
    json["away_seconds"] = seconds(snapshot.away);
    json["callbacks_due"] = snapshot.callbacks_due;
    put_groups(json, "requests", snapshot.requests);
    put_groups(json, "unmatched", snapshot.unmatched);
    json["peers"] = Json::array();
    for (const Snapshot::PeerState& peer : snapshot.peers) json["peers"].push_back(peer_json(peer));
    json["peers_omitted"] = snapshot.peers_omitted;
    json["counters"] = counters_json(snapshot.counters);
    json["bytes_by_rail"] = counters_json(snapshot.bytes_by_rail);
    return json;
}

}  // namespace

std::string as_json(const ProcessStatus& status) {
    Json json = {{"pid", status.pid},
                 {"name", status.facts.name},
                 {"stopped", status.endpoints.empty()},
                 {"endpoints", Json::array()}};
    for (const EndpointStatus& endpoint : status.endpoints)
        json["endpoints"].push_back(endpoint_json(endpoint));
    return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace shunt::cli

#include "cli/explain/report.hpp"
#include "cli/explain/route_json.hpp"

namespace shunt::cli {

namespace {

using Json = nlohmann::ordered_json;

void put_text(Json& object, const char* key, const std::string& text) {
    if (!text.empty()) object[key] = text;
}

Json path_json(const RailInfo& rail) {
    Json json = Json::object();
    put_text(json, "transport", rail.transport);
    put_text(json, "port", rail.port);
    put_text(json, "remote_port", rail.remote_port);
    put_text(json, "address", rail.address);
    put_text(json, "remote_address", rail.remote_address);
    return json;
}

Json rails_json(const std::vector<RailInfo>& rails, bool in_use) {
    Json list = Json::array();
    for (const RailInfo& rail : rails) {
        Json json = path_json(rail);
        put_text(json, "handshake", rail.handshake);
        put_text(json, "gid", rail.gid);
        if (!rail.handshake.empty()) json["path_rate_known"] = rail.path_rate_known;
        if (rail.mtu != 0) json["mtu"] = rail.mtu;
        if (rail.gbps > 0) json["gbps"] = rail.gbps;
        json["payload_gbps"] = rail.payload_gbps;
        if (in_use) json["share"] = rail.share;
        list.push_back(std::move(json));
    }
    return list;
}

Json pair_json(const PairRoute& pair) {
    Json json = {{"from", pair.from}, {"to", pair.to}};
    json.update(route_json(pair.route));
    return json;
}

Json groups_json(const Report& report) {
    Json json = {{"ranks", report.ranks}};
    if (!report.file.empty()) json["hosts"] = report.hosts;
    json["groups"] = Json::array();
    for (const Group& group : report.groups) {
        Json entry = {{"pairs", group.pairs},
                      {"from_ranks", rank_runs(group.from_ranks)},
                      {"to_ranks", rank_runs(group.to_ranks)}};
        entry.update(pair_json(group.example));
        json["groups"].push_back(std::move(entry));
    }
    return json;
}

}  // namespace

Json route_json(const Route& route) {
    Json rejected = Json::array();
    for (const Rejection& rejection : route.rejected) {
        Json json = path_json({rejection.transport, rejection.port, rejection.remote_port});
        put_text(json, "handshake", rejection.handshake);
        json["reason"] = rejection.reason;
        put_text(json, "remedy", rejection.remedy);
        rejected.push_back(std::move(json));
    }
    return {{"control", path_json(route.control)},
            {"rails", rails_json(route.rails, true)},
            {"standby", rails_json(route.standby, false)},
            {"rejected", std::move(rejected)}};
}

std::string as_json(const Report& report) {
    Json json = report.one_pair ? pair_json(report.groups.front().example) : groups_json(report);
    json["options"] = Json::array();
    for (const actors::Choice& choice : report.choices) {
        json["options"].push_back({{"name", choice.mca ? "mca " + choice.name : choice.name},
                                   {"value", choice.value},
                                   {"from", origin_name(choice.origin)}});
    }
    json["notes"] = report.notes;
    return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace shunt::cli

#include "cli/sim/json.hpp"

#include <nlohmann/json.hpp>

namespace shunt::cli {

namespace {

using Json = nlohmann::ordered_json;

double seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }

std::string dump(const Json& json) {
    return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

void add_counts(Json& json, const sim::Result& result) {
    json["events"] = result.events;
    json["virtual_seconds"] = seconds(result.virtual_time);
    json["sent"] = result.sent;
    json["delivered"] = result.delivered;
    json["failed"] = result.failed;
    json["lost"] = result.lost;
    json["duplicated"] = result.duplicated;
    json["reordered"] = result.reordered;
    json["corrupted"] = result.corrupted;
    json["failovers"] = result.failovers;
    json["failbacks"] = result.failbacks;
    json["longest_stall_seconds"] = seconds(result.longest_stall);
    json["replayed_bytes"] = result.replayed_bytes;
    json["bytes"] = result.bytes;
}

Json host_json(const sim::Result::Host& host) {
    Json ports = Json::array();
    for (const sim::Result::Port& port : host.ports) {
        ports.push_back({{"name", port.name},
                         {"sent_bytes", port.sent_bytes},
                         {"received_bytes", port.received_bytes},
                         {"dropped_packets", port.dropped_packets},
                         {"load", port.load},
                         {"blocked_seconds", seconds(port.blocked)}});
    }
    return {{"name", host.name},
            {"queue_pairs", host.queue_pairs},
            {"psm_contexts", host.psm_contexts},
            {"ports", ports}};
}

}  // namespace

std::string as_json(const sim::Result& result) {
    Json json{{"seed", result.seed}, {"digest", result.digest}, {"passed", result.passed()}};
    add_counts(json, result);
    for (const char* list : {"flows", "rounds", "hosts", "timeline"}) json[list] = Json::array();
    for (const sim::Result::Flow& flow : result.flows) {
        json["flows"].push_back({{"from", flow.from},
                                 {"to", flow.to},
                                 {"gbps", flow.gbps},
                                 {"worst_gbps", flow.worst_gbps}});
    }
    for (const sim::Result::Rounds& rounds : result.rounds) {
        json["rounds"].push_back({{"pattern", rounds.pattern},
                                  {"count", rounds.count},
                                  {"mean_seconds", seconds(rounds.mean)},
                                  {"worst_seconds", seconds(rounds.worst)}});
    }
    for (const sim::Result::Host& host : result.hosts) json["hosts"].push_back(host_json(host));
    for (const sim::Result::Moment& moment : result.timeline) {
        json["timeline"].push_back({{"seconds", seconds(moment.time)},
                                    {"kind", moment.kind},
                                    {"rank", moment.rank},
                                    {"peer", moment.peer},
                                    {"text", moment.text}});
    }
    json["failures"] = result.failures;
    json["warnings"] = result.warnings;
    return dump(json);
}

std::string as_json(const Sweep& sweep, const std::string& replay) {
    Json json{{"seed", sweep.total.seed},
              {"seeds", sweep.seeds},
              {"digest", sweep.total.digest},
              {"passed", sweep.failures.empty()},
              {"seeds_that_replayed", sweep.replaying_seeds}};
    add_counts(json, sweep.total);
    json["failing_seeds"] = Json::array();
    for (const auto& [seed, failure] : sweep.failures)
        json["failing_seeds"].push_back({{"seed", seed}, {"failure", failure}});
    if (!replay.empty()) json["replay"] = replay;
    return dump(json);
}

}  // namespace shunt::cli

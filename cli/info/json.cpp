#include <nlohmann/json.hpp>

#include "actors/selector/selector.hpp"
#include "cli/info/host_facts.hpp"

namespace shunt::cli {

namespace {

using Json = nlohmann::ordered_json;

Json port_json(const actors::Card& card, const runtime::Port& port) {
    const std::string why = actors::why_no_tcp(card, port);
    Json json = {{"name", port.name}, {"type", port.type},     {"up", port.up},
                 {"mtu", port.mtu},   {"usable", why.empty()}, {"addresses", Json::array()}};
    for (const runtime::Cidr& address : port.addresses) json["addresses"].push_back(address.text());
    if (!why.empty()) json["reason"] = why;
    if (port.bits_per_second != 0) json["gbps"] = static_cast<double>(port.bits_per_second) / 1e9;
    if (!port.verbs.empty()) json["verbs"] = port.verbs;
    if (port.psm_contexts > 0) json["psm_contexts"] = port.psm_contexts;
    if (port.usnic) json["usnic"] = true;
    if (port.numa >= 0) json["numa"] = port.numa;
    return json;
}

}  // namespace

std::string host_as_json(const actors::Card& card) {
    Json json = {{"host", card.host_name}, {"ports", Json::array()}, {"transports", Json::array()}};
    for (const runtime::Port& port : card.ports) json["ports"].push_back(port_json(card, port));
    for (const auto& [name, usable, detail] : transport_facts(card)) {
        json["transports"].push_back(
            {{"name", name}, {"usable", usable}, {usable ? "reach" : "reason", detail}});
    }
    return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace shunt::cli

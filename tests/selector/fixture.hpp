#pragma once

#include <catch2/catch.hpp>
#include <map>

#include "actors/selector/option_table.hpp"
#include "actors/selector/selector.hpp"
#include "actors/selector/settings.hpp"
#include "actors/selector/words.hpp"
#include "sim/cluster/cards.hpp"

namespace shunt::test {

using Catch::Contains;
using Environment = std::map<std::string, std::string>;

inline Options flags(const std::string& line) {
    return actors::parse_option_flags(actors::split(line, " "));
}

inline actors::Variables variables(Environment set) {
    return [set = std::move(set)](const std::string& name) {
        return set.contains(name) ? std::optional(set.at(name)) : std::nullopt;
    };
}

inline actors::Settings settings(const std::string& line, const Environment& set = {}) {
    return actors::resolve_settings(flags(line), variables(set));
}

inline sim::Cluster scenario(const std::string& name) {
    return sim::read_cluster(SHUNT_SOURCE_DIR "/tests/scenarios/" + name + ".toml");
}

inline Route route(const sim::Cluster& cluster, Peer from, Peer to, const std::string& line = "") {
    const actors::Policy policy = settings(line).policy;
    return actors::select_route(sim::rank_card(cluster, from, policy),
                                sim::rank_card(cluster, to, policy));
}

/// A port as a live host reports it.
inline runtime::Port port(std::string name, const std::string& addresses, std::uint64_t gbps = 10) {
    runtime::Port made{.name = std::move(name), .bits_per_second = gbps * 1'000'000'000};
    for (const std::string& text : actors::split(addresses)) {
        made.addresses.push_back(runtime::Cidr::parse(text).value());
    }
    return made;
}

/// A rank on a host of its own.
inline actors::Card card(Peer rank, std::vector<runtime::Port> ports,
                         const std::string& line = "") {
    return {.id = static_cast<std::uint64_t>(100 - rank),
            .rank = rank,
            .job_size = 2,
            .host_id = "host" + std::to_string(rank),
            .ports = std::move(ports),
            .transports = actors::live_transports({}),
            .policy = settings(line).policy};
}

/// `tcp eth0, tcp eth1>eth2`.
inline std::string ways(const std::vector<RailInfo>& rails) {
    std::vector<std::string> words;
    for (const RailInfo& rail : rails) {
        std::string& word = words.emplace_back(rail.transport);
        if (!rail.port.empty()) word += ' ' + rail.port;
        if (rail.port != rail.remote_port) word += '>' + rail.remote_port;
    }
    return actors::joined(words);
}

inline std::string reasons(const Route& route) { return actors::why_no_route(route); }

}  // namespace shunt::test

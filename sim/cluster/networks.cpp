#include <fmt/core.h>

#include "actors/selector/registry.hpp"
#include "sim/cluster/sections.hpp"

namespace shunt::sim {

namespace {

using namespace std::chrono_literals;

std::string read_type(const Value& value, const actors::Registry& registry) {
    std::string type = registry.type(actors::lower_case(value.text())).value_or("");
    if (type == "eth" || type == "ib" || type == "opa") return type;
    const std::vector<std::string> valid{"eth", "ib", "opa", "ethernet", "infiniband", "omnipath"};
    value.fail(actors::unknown_name("network type", value.text(), valid));
}

void read_network(const Value& entry, const actors::Registry& registry, Cluster& cluster) {
    const Table table(entry, "[[network]]", {"name", "type", "latency", "speed"});
    const Value name = table.get("name", "\"lan\"");
    Network network{.name = name.text(),
                    .type = read_type(table.get("type", "\"eth\""), registry),
                    .fabric = static_cast<std::uint32_t>(cluster.networks.size()) + 1};
    const std::string lowered = actors::lower_case(network.name);
    for (const Network& other : cluster.networks) {
        if (actors::lower_case(other.name) != lowered) continue;
        name.fail(fmt::format("two networks are called '{}'; rename or remove one", other.name));
    }
    network.latency = network.type == "eth" ? 10us : 1us;
    if (const auto latency = table.find("latency")) network.latency = latency->duration();
    if (const auto speed = table.find("speed")) network.speed = speed->speed();
    cluster.networks.push_back(std::move(network));
}

void read_link(const Value& entry, Cluster& cluster) {
    const Table table(entry, "[[link]]", {"between", "speed"});
    const Value between = table.get("between", R"(["left", "right"])");
    const std::vector<Value> ends = between.items();
    if (ends.size() != 2) between.fail(R"(name two networks, as in ["left", "right"])");
    Link link;
    for (std::size_t end = 0; end < 2; ++end) {
        link.between[end] =
            index_named(cluster.networks, ends[end].text(), "network", ends[end], &Network::name);
    }
    const Network &a = cluster.networks[link.between[0]], &b = cluster.networks[link.between[1]];
    if (&a == &b) between.fail("both ends are the same network; name two");
    if (a.type != b.type) {
        between.fail(fmt::format("'{}' is {} and '{}' is {}; a link joins networks of one type",
                                 a.name, a.type, b.name, b.type));
    }
    link.speed = table.get("speed", "\"40Gb/s\"").speed();
    cluster.links.push_back(link);

    const std::uint32_t kept = a.fabric, merged = b.fabric;
    for (Network& network : cluster.networks) {
        if (network.fabric == merged) network.fabric = kept;
    }
}

}  // namespace

void read_networks(const Table& file, Cluster& cluster) {
    const actors::Registry registry = actors::Registry::with();
    for (const Value& entry : file.items("network")) {
        if (cluster.networks.size() == max_networks) {
            entry.fail(fmt::format("the limit is {} networks; merge some", max_networks));
        }
        read_network(entry, registry, cluster);
    }
    for (const Value& entry : file.items("link")) read_link(entry, cluster);
}

}  // namespace shunt::sim

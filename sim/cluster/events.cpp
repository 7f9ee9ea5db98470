// [[traffic]] and [[fault]]: what happens in a run.

#include <fmt/core.h>

#include "sim/cluster/sections.hpp"

namespace shunt::sim {

namespace {

constexpr std::uint64_t max_message_bytes = std::uint64_t{64} << 30;
constexpr std::int64_t max_count = 1'000'000'000;

Peer read_rank(const Value& value, const Cluster& cluster) {
    return static_cast<Peer>(value.integer(0, cluster.ranks() - 1));
}

/// Fails on a key of the table that this kind of it has no use for.
void forbid_all_but(const Table& table, std::string_view kind, std::string_view all,
                    std::string_view allowed) {
    const std::vector<std::string> own = actors::split(allowed);
    for (const std::string& key : actors::split(all)) {
        const auto value = table.find(key);
        if (!value || std::ranges::count(own, key) != 0) continue;
        value->fail(fmt::format("{} has no use for this key; {}", kind,
                                own.empty() ? "remove it" : "it takes " + actors::joined(own)));
    }
}

Traffic read_flow(const Value& entry, const Cluster& cluster) {
    const Table table(entry, "[[traffic]]",
                      {"pattern", "from", "to", "size", "count", "start", "interval"});
    const std::size_t pattern = table.get("pattern", "\"all-to-all\"").one_of(pattern_names);
    Traffic traffic{.pattern = static_cast<Pattern>(pattern), .line = table.line()};
    const bool stream = traffic.pattern == Pattern::stream;
    const bool incast = traffic.pattern == Pattern::incast;
    forbid_all_but(table, pattern_names[pattern], "from to",
                   stream   ? "from to"
                   : incast ? "to"
                            : "");
    if (stream) traffic.from = read_rank(table.get("from", "0"), cluster);
    if (stream || incast) traffic.to = read_rank(table.get("to", "0"), cluster);

    const Value size = table.get("size", "\"64KiB\"");
    traffic.size_bytes = size.size();
    if (traffic.size_bytes > max_message_bytes)
        size.fail("the limit is 64 GiB; raise count instead");
    if (const auto count = table.find("count")) traffic.count = count->integer(1, max_count);
    if (const auto start = table.find("start")) traffic.start = start->duration();
    if (const auto interval = table.find("interval")) traffic.interval = interval->duration();
    return traffic;
}

/// The keys of each kind beside `kind` and `at`, in the order of `FaultKind`.
constexpr std::array<std::string_view, fault_kind_names.size()> fault_keys{
    "port for",
    "port for direction",
    "port for direction probability",
    "port for speed latency",
    "port rank for",
    "port rank for",
    "port rank for message count action latency",
    "hosts port rank for",
    "rank for",
    "rank"};
constexpr std::string_view all_fault_keys =
    "port rank for direction probability speed latency message count action hosts";

std::size_t host_named(std::string_view name, const Value& value, const Cluster& cluster) {
    return index_named(cluster.hosts, actors::trimmed(name), "host", value, &Host::name);
}

PortIndex read_port_index(const Value& value, const Cluster& cluster) {
    const std::string text = value.text();
    const std::size_t colon = text.find(':');
    if (colon == std::string::npos) value.fail("name the host too, as in \"node0:eth0\"");
    const std::size_t host = host_named(text.substr(0, colon), value, cluster);
    return {host, index_named(cluster.hosts[host].ports, actors::trimmed(text.substr(colon + 1)),
                              "port", value, [](const HostPort& p) { return p.port.name; })};
}

void read_target(const Table& table, const Cluster& cluster, Fault& fault) {
    if (const auto port = table.find("port")) fault.port = read_port_index(*port, cluster);
    if (const auto rank = table.find("rank")) fault.rank = read_rank(*rank, cluster);
    for (const Value& host : table.items("hosts")) {
        fault.hosts.push_back(host_named(host.text(), host, cluster));
    }
    if (std::ranges::count(std::array{!fault.port, !fault.rank, fault.hosts.empty()}, false) != 1) {
        std::vector<std::string> forms;
        const std::string_view keys = fault_keys[static_cast<std::size_t>(fault.kind)];
        for (const std::string form :
             {"hosts = [\"node0\"]", "port = \"node0:eth0\"", "rank = 0"}) {
            if (keys.find(form.substr(0, form.find(' '))) != std::string::npos)
                forms.push_back(form);
        }
        table.fail("give it one target, as in " + actors::joined(forms, " or "));
    }
    if (fault.kind != FaultKind::partition) return;
    if (fault.port) fault.hosts.push_back(fault.port->host);
    if (fault.rank) fault.hosts.push_back(cluster.host_of(*fault.rank));
    fault.port.reset();
    fault.rank.reset();
}

void read_action(const Table& table, Fault& fault) {
    const auto action = table.find("action");
    if (action) fault.action = static_cast<Action>(action->one_of(action_names));
    if (fault.action == Action::delay) fault.latency = table.get("latency", "\"50ms\"").duration();
    if (const auto latency = table.find("latency"); latency && fault.action == Action::drop)
        latency->fail(
            "a dropped message never arrives; add action = \"delay\", or remove this key");
    if (action && fault.action != Action::drop && opens_stream(fault.message)) {
        action->fail(fmt::format("'{}' opens a stream, and can only be dropped; remove this key",
                                 fault.message));
    }
}

void read_own_keys(const Table& table, Fault& fault) {
    constexpr std::array<std::string_view, 3> directions{"both", "in", "out"};
    if (const auto value = table.find("direction")) {
        fault.direction = static_cast<Direction>(value->one_of(directions));
    }
    if (fault.kind == FaultKind::loss) {
        fault.probability = table.get("probability", "\"1%\"").fraction();
    }
    if (const auto value = table.find("latency")) fault.latency = value->duration();
    if (table.find("speed") || (fault.kind == FaultKind::slow && !table.find("latency"))) {
        fault.speed = table.get("speed", "\"100Mb/s\"").speed();
    }
    if (const auto value = table.find("message")) fault.message = actors::lower_case(value->text());
    if (const auto value = table.find("count")) fault.count = value->integer(1, max_count);
    if (fault.kind == FaultKind::drop_handshake) read_action(table, fault);
}

Fault read_fault(const Value& entry, const Cluster& cluster) {
    const Table table(entry, "[[fault]]", actors::split("at kind " + std::string(all_fault_keys)));
    const std::size_t kind = table.get("kind", "\"link-down\"").one_of(fault_kind_names);
    forbid_all_but(table, fault_kind_names[kind], all_fault_keys, fault_keys[kind]);
    Fault fault{.kind = static_cast<FaultKind>(kind),
                .at = table.get("at", "\"20ms\"").duration(),
                .line = table.line()};
    if (const auto length = table.find("for")) {
        fault.duration = length->duration();
        if (fault.duration == Duration::zero()) length->fail("give a time above zero, or no 'for'");
    }
    read_target(table, cluster, fault);
    read_own_keys(table, fault);
    return fault;
}

}  // namespace

bool opens_stream(std::string_view message) {
    return std::ranges::any_of(std::array{"greeting", "hello", "welcome", "refusal", "ring"},
                               [&](const char* name) { return message.starts_with(name); });
}

void read_traffic(const Table& file, Cluster& cluster) {
    for (const Value& entry : file.items("traffic")) {
        cluster.traffic.push_back(read_flow(entry, cluster));
    }
}

void read_faults(const Table& file, Cluster& cluster) {
    for (const Value& entry : file.items("fault")) {
        cluster.faults.push_back(read_fault(entry, cluster));
    }
}

}  // namespace shunt::sim

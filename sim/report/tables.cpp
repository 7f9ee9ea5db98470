#include "runtime/support/quantity.hpp"
#include "sim/report/sections.hpp"
#include "sim/report/wording.hpp"

namespace shunt::sim::report {
namespace {

using runtime::format_duration;
using runtime::format_size;

constexpr std::size_t max_rows = 32;

template <class... Values>
Html numbers(const Values&... values) {
    Html cells;
    ((cells += markup(R"(<td class="number">{}</td>)", values)), ...);
    return cells;
}

Html flows(const Result& result) {
    if (result.flows.empty()) return {};
    Html rows;
    const auto shown = lowest(max_rows, result.flows, [](const auto& flow) { return flow.gbps; });
    for (const std::size_t i : shown) {
        const Result::Flow& flow = result.flows[i];
        rows += markup("<tr><td>rank {} → {}</td>{}</tr>\n", flow.from, flow.to,
                       numbers(format_size(flow.bytes), rate(flow.gbps), rate(flow.worst_gbps)));
    }
    return markup("{}{}",
                  table({{"Stream"},
                         {"Payload", true},
                         {"Mean rate", true},
                         {"In its slowest twentieth", true}},
                        rows),
                  left_out(result.flows.size() - shown.size(), "faster stream"));
}

Html rounds(const Result& result) {
    if (result.rounds.empty()) return {};
    Html rows;
    const auto shown = at_most(max_rows, result.rounds);
    for (const Result::Rounds& round : shown) {
        rows += markup("<tr><td>{}</td>{}</tr>\n", round.pattern,
                       numbers(grouped(round.count), format_duration(round.mean),
                               format_duration(round.worst)));
    }
    return markup(
        "{}{}",
        table({{"Lockstep pattern"}, {"Rounds", true}, {"Mean round", true}, {"Worst round", true}},
              rows),
        left_out(result.rounds.size() - shown.size(), "pattern"));
}

Html load_bar(double load) {
    return markup(R"({}%<span class="bar"><span style="width:{}%"></span></span>)", 100 * load,
                  100 * std::clamp(load, 0.0, 1.0));
}

}  // namespace

Html traffic(const Result& result) { return markup("{}{}", flows(result), rounds(result)); }

Html ports(const Result& result) {
    std::vector<std::pair<const Result::Host*, const Result::Port*>> all;
    for (const Result::Host& host : result.hosts) {
        for (const Result::Port& port : host.ports) all.emplace_back(&host, &port);
    }
    if (all.empty()) return {};
    const auto shown = lowest(max_rows, all, [](const auto& entry) {
        const Result::Port& port = *entry.second;
        return std::tuple(port.dropped_packets == 0, -port.blocked, -port.load);
    });
    Html rows;
    for (const std::size_t i : shown) {
        const auto& [host, port] = all[i];
        rows += markup("<tr><td>{}</td><td>{}</td><td>{}</td>{}</tr>\n", host->name, port->name,
                       fmt::to_string(fmt::join(port->addresses, ", ")),
                       numbers(format_size(port->sent_bytes), format_size(port->received_bytes),
                               load_bar(port->load),
                               port->blocked == Duration{} ? "0" : format_duration(port->blocked),
                               grouped(port->dropped_packets)));
    }
    return markup(R"(<p class="aside">Load is the part of the run for which the busier direction )"
                  "was in use. A port is blocked while a full switch buffer holds it back.</p>{}{}",
                  table({{"Host"},
                         {"Port"},
                         {"Addresses"},
                         {"Sent", true},
                         {"Received", true},
                         {"Load", true},
                         {"Blocked", true},
                         {"Packets dropped", true}},
                        rows),
                  left_out(all.size() - shown.size(), "port",
                           "Those that dropped packets, were blocked or were busiest are shown."));
}

}  // namespace shunt::sim::report

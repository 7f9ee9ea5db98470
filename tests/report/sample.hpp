#pragma once

#include <string>

#include "shunt/sim/result.hpp"

namespace shunt::test {

/// A failover on `hosts` like hosts, with something in every section. Each name and text that
/// could come from a user ends in `suffix`.
inline sim::Result sample_result(int hosts, const std::string& suffix = "") {
    using namespace std::chrono_literals;
    const auto text = [&](const std::string& start) { return start + suffix; };
    sim::Result result{.title = text("failover.toml"),
                       .seed = 1,
                       .digest = text("9f3c51d2a07be644"),
                       .events = 1834211,
                       .virtual_time = 2s,
                       .warnings = {text("the fault on line 40 met no traffic")},
                       .sent = 101200,
                       .delivered = 101200,
                       .failovers = 1,
                       .failbacks = 1,
                       .longest_stall = 41ms,
                       .bytes = {{text("tcp"), 1200 << 20}},
                       .networks = {{text("lan"), "eth", 20us},
                                    {text("fabric"), "ib", 1us},
                                    {text("spine"), text("ib"), 1us}},
                       .links = {{{1, 2}, 8}},
                       .flows = {{0, 1, 1200 << 20, 5.2, 0.9}},
                       .rounds = {{text("halo"), 100, 41us, 3ms}},
                       .sample_interval = 4ms,
                       .throughput = {{text("tcp eth0")}, {text("tcp ib0")}}};
    for (int i = 0; i < hosts; ++i) {
        result.hosts.push_back(
            {text("node" + std::to_string(i)),
             i,
             1,
             {{text("eth0"), 0, {text("192.168.1.1/24")}, 1, 60 << 20, 4096, 0, 0.25},
              {text("ib0"), 1, {}, 8, 1 << 30, 1 << 20, 12, 0.6, 2ms},
              {text("docker0")}}});
        const Peer next = (i + 1) % hosts;
        result.timeline.push_back({-1ms, "route_ready", i, next, text("tcp ib0, standby eth0")});
        result.handshakes.push_back({{{-900us, i, next, text("hello"), i == hosts - 1},
                                      {-700us, i, next, text("hello")},
                                      {-650us, next, i, text("welcome")}}});
    }
    for (int i = 0; i < 500; ++i) {
        result.throughput[0].gbps.push_back(i >= 110 && i < 240 ? 0.94 : 0);
        result.throughput[1].gbps.push_back(i >= 100 && i < 240 ? 0 : 7.8);
    }
    result.timeline.insert(result.timeline.end(),
                           {{400ms, "fault", -1, -1, text("link-down on node1:ib0")},
                            {438ms, "rail_failed", 0, 1, text("tcp ib0: no answer")},
                            {441ms, "failover", 0, 1, text("from ib0 to eth0")},
                            {900ms, "healed", -1, -1, text("node1:ib0 is up")},
                            {960ms, "failback", 0, 1, text("from eth0 to ib0")},
                            {2s, text("log"), 1, -1, text("done")}});
    return result;
}

}  // namespace shunt::test

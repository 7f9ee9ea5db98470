#pragma once

#include "tests/conformance/kit.hpp"
#include "tests/sim/fixture.hpp"

namespace shunt::sim {

inline const std::array handshakes{"rdmacm", "cm", "oob", "xoob"};

inline Simulation scenario(const std::string& name) {
    return Simulation::from_file(SHUNT_SOURCE_DIR "/tests/scenarios/" + name + ".toml");
}

inline void check_delivered(const Result& result) {
    check_passed(result);
    CHECK(result.sent > 0);
    CHECK(result.delivered == result.sent);
}

inline std::uint64_t bytes_on(const Result& result, const std::string& transport) {
    return result.bytes.contains(transport) ? result.bytes.at(transport) : 0;
}

inline void check_all_on(const Result& result, const std::string& transport) {
    check_delivered(result);
    CHECK(bytes_on(result, transport) > 0);
    CHECK(bytes_on(result, transport == "tcp" ? "verbs" : "tcp") == 0);
}

/// The timeline's texts of one kind.
inline std::vector<std::string> texts_of(const Result& result, const std::string& kind) {
    std::vector<std::string> texts;
    for (const Result::Moment& moment : result.timeline) {
        if (moment.kind == kind) texts.push_back(moment.text);
    }
    return texts;
}

/// The route that rank `from` has once it is connected.
inline Route live_route(Simulation simulation, Peer from, Peer to, const Options& options = {}) {
    Route route;
    check_passed(simulation.run(
        [&](Endpoint& self) {
            if (self.rank() == from) route = self.route(to);
            if (self.rank() == from) self.send(to, 0, ConstBytes{}).wait().check();
            if (self.rank() == to) self.recv(from, 0, Bytes{}).wait().check();
        },
        {.options = options}));
    return route;
}

inline std::vector<std::string> reasons(const Route& route) {
    std::vector<std::string> texts;
    texts.reserve(route.rejected.size());
    for (const Rejection& rejected : route.rejected) texts.push_back(rejected.reason);
    return texts;
}

}  // namespace shunt::sim

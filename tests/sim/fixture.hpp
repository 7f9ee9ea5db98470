#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <catch2/catch.hpp>
#include <shunt/sim.hpp>

namespace shunt::sim {

using namespace std::chrono_literals;

inline const std::string two_rails_file = SHUNT_SOURCE_DIR "/tests/sim/clusters/two-rails.toml";

/// Hosts `node0`, `node1`... with a 10 Gb/s port on each of one or two networks.
inline std::string cluster_text(int hosts, int ports, int ranks = 1) {
    std::string text, list;
    for (int port = 0; port < ports; ++port) {
        const std::string number = std::to_string(port);
        text += "[[network]]\nname = 'net" + number + "'\ntype = 'eth'\nspeed = '10Gb/s'\n";
        list.append("{ name = 'eth")
            .append(number)
            .append("', network = 'net")
            .append(number)
            .append("', address = '10.")
            .append(number)
            .append(".0.1/16' },");
    }
    return text + "[[host]]\nname = 'node'\ncount = " + std::to_string(hosts) +
           "\nranks = " + std::to_string(ranks) + "\nport = [" + list + "]\n";
}

/// The same with 4xDDR InfiniBand ports `ib0`, `ib1`..., beside `eth0`. `host` has further keys.
inline std::string infiniband_text(int hosts, int ports, int ranks = 1,
                                   const std::string& host = "") {
    std::string text = "[[network]]\nname = 'lan'\ntype = 'eth'\nspeed = '1Gb/s'\n";
    std::string list = "{ name = 'eth0', network = 'lan', address = '192.168.0.1/16' },";
    for (int port = 0; port < ports; ++port) {
        text += fmt::format("[[network]]\nname = 'fabric{}'\ntype = 'ib'\n", port);
        list += fmt::format(
            "{{ name = 'ib{0}', network = 'fabric{0}', speed = '4xDDR', verbs = 'mlx4_{0}', xrc = "
            "true, address = '10.{0}.0.1/16' }},",
            port);
    }
    return fmt::format("{}[[host]]\nname = 'node'\ncount = {}\nranks = {}\n{}\nport = [{}]\n", text,
                       hosts, ranks, host, list);
}

inline std::string stream_text(const std::string& size, int count) {
    return "[[traffic]]\npattern = 'stream'\nfrom = 0\nto = 1\nsize = '" + size +
           "'\ncount = " + std::to_string(count) + '\n';
}

inline bool mentions(const std::vector<std::string>& lines, const std::string& text) {
    return std::ranges::any_of(
        lines, [&](const std::string& line) { return line.find(text) != std::string::npos; });
}

inline void check_passed(const Result& result) {
    INFO(text_report(result));
    CHECK(result.passed());
}

}  // namespace shunt::sim

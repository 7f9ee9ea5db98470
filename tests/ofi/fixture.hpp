#pragma once

#include "tests/verbs/fixture.hpp"

namespace shunt::sim {

/// Hosts `node0`, `node1`... with `eth0`, and `adapters` ports `fab0`, `fab1`... on one network of
/// that type, each with the keys in `device`.
inline std::string ofi_text(int hosts, int ranks, int adapters = 1,
                            const std::string& device = "psm_contexts = 16",
                            const std::string& type = "ib") {
    std::string ports = "{ name = 'eth0', network = 'lan', address = '192.168.0.1/16' },";
    for (int port = 0; port < adapters; ++port) {
        ports += fmt::format(
            "{{ name = 'fab{0}', network = 'fabric', address = '10.{0}.0.1/16', {1} }},", port,
            device);
    }
    return fmt::format(
        "[[network]]\nname = 'lan'\ntype = 'eth'\nspeed = '1Gb/s'\n"
        "[[network]]\nname = 'fabric'\ntype = '{}'\nspeed = '40Gb/s'\n"
        "[[host]]\nname = 'node'\ncount = {}\nranks = {}\nport = [{}]\n",
        type, hosts, ranks, ports);
}

inline std::string all_to_all_text(const std::string& size, int count) {
    return fmt::format("[[traffic]]\npattern = 'all-to-all'\nsize = '{}'\ncount = {}\n", size,
                       count);
}

inline std::vector<int> contexts_of(const Result& result) {
    std::vector<int> counts;
    counts.reserve(result.hosts.size());
    for (const Result::Host& host : result.hosts) counts.push_back(host.psm_contexts);
    return counts;
}

}  // namespace shunt::sim

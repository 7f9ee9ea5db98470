#pragma once

#include "tests/conformance/kit.hpp"

namespace shunt::conformance {

/// Exchanges a checked message with each rank from `first` on. Returns the transports that it used.
inline std::string exchange_with_all(Endpoint& self, Peer first = 0) {
    const RecvOptions patient{.timeout = std::chrono::seconds(60)};
    std::vector<Request> sends;
    for (Peer peer = first; peer < self.size(); ++peer)
        sends.push_back(self.send(peer, 1, pattern(large, self.rank() * 1000 + peer)));
    for (Peer peer = first; peer < self.size(); ++peer) {
        Buffer got;
        expect_ok(self.recv(peer, 1, got, patient).wait());
        expect(same(got, pattern(large, peer * 1000 + self.rank())));
    }
    expect_ok(wait_all(sends));
    std::string used;
    for (const auto& [transport, bytes] : self.stats().bytes_by_transport) {
        if (bytes > 0 && transport != "self") used += (used.empty() ? "" : "+") + transport;
    }
    return used;
}

}  // namespace shunt::conformance

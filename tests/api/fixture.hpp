#pragma once

#include <catch2/catch.hpp>
#include <shunt/shunt.hpp>

#include "tests/conformance/kit.hpp"
#include "tests/support/process.hpp"

namespace shunt::test {

using namespace std::chrono_literals;
using conformance::Buffer;
using conformance::large;
using conformance::pattern;
using conformance::same;

/// Options for endpoints on one host that use the transport `shm` or `tcp`.
inline Options over(const std::string& transport) {
    Options options{.log = "off"};
    if (transport != "shm") options.disable = "shm";
    return options;
}

/// Sends a number, and returns the sender's number at the receiver.
inline Peer greet(Endpoint& from, Peer to, Endpoint& receiver) {
    const int sent = 42;
    int got = 0;
    Request send = from.send(to, 1, bytes(sent));
    Request receive = receiver.recv(any_peer, 1, bytes(got), {.timeout = 60s});
    send.wait().check();
    const Status status = receive.wait();
    status.check();
    REQUIRE(got == sent);
    return status.peer;
}

struct Pair {
    explicit Pair(const Options& options) : client(open(options)), server(open(options)) {}

    Endpoint client, server;
    Peer to_server = client.connect(server.address());
    Peer to_client = greet(client, to_server, server);
};

inline std::error_code thrown_by(const std::function<void()>& call) {
    try {
        call();
    } catch (const Error& error) {
        return error.code();
    }
    return {};
}

}  // namespace shunt::test

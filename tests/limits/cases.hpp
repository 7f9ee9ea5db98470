#pragma once

#include "tests/conformance/kit.hpp"

/// The cases that `limits_test.cpp` runs, each in a process of its own. One that fails throws.
namespace shunt::conformance {

using Arguments = std::vector<std::string>;

inline Options over(const std::string& transport, Duration peer_timeout = 20s) {
    return {.disable = transport == "tcp" ? std::optional("shm") : std::nullopt,
            .peer_timeout = peer_timeout};
}

inline bool says(const std::string& text, const char* words) {
    return text.find(words) != std::string::npos;
}

inline void expect_limit(const Status& status, const char* words, Where where = Where::current()) {
    expect_error(status, Errc::limit_reached, where);
    expect(says(status.message(), words), status.message(), where);
}

/// The status of the request that `call` starts, or else what it threw.
template <class Call>
Status outcome_of(const Call& call) {
    try {
        return call();
    } catch (const Error& error) {
        return {.error = error.code(), .cause = std::make_shared<std::string>(error.what())};
    }
}

/// Returns the receiver's number at the sender, and the sender's at the receiver.
inline std::pair<Peer, Peer> expect_usable(Endpoint& from, Endpoint& to) {
    constexpr Tag tag = 99;
    const Buffer sent = pattern(large, 1);
    Buffer got;
    const Peer peer = from.connect(to.address());
    Request receive = to.recv(any_peer, tag, got);
    expect_ok(from.send(peer, tag, bytes(sent)).wait());
    expect_ok(receive.wait());
    expect(same(got, sent));
    return {peer, receive.wait().peer};
}

// exhaustion.cpp
void run_out_of_descriptors(const Arguments& arguments);
void run_out_of_memory(const Arguments& arguments);

// failing_heap.cpp
void fail_each_allocation(const Arguments& arguments);

}  // namespace shunt::conformance

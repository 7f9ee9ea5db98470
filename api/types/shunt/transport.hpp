#pragma once

#include <memory>
#include <string>
#include <system_error>
#include <vector>

#include "shunt/basics.hpp"

/// What a program implements to add a transport of its own to `Options::transports`.
/// A transport supplies ordered byte streams. Authentication, matching, striping and replay are
/// shunt's work. No call may block.
namespace shunt {

/// What one read or write did. No bytes and no error means "try again when `fd()` is ready".
/// The end of the stream is an error.
struct IoResult {
    std::size_t bytes = 0;
    std::error_code error{};
};

/// One thread uses a stream at a time, but not always the same thread.
class Stream {
public:
    virtual ~Stream() = default;
    virtual IoResult read(Bytes into) = 0;
    /// Writes a prefix of the pieces, in order.
    virtual IoResult write(std::span<const ConstBytes> pieces) = 0;
    /// A descriptor that polls readable and writable when `read` and `write` can make progress.
    virtual int fd() const = 0;
};

class Listener {
public:
    virtual ~Listener() = default;
    /// What a peer passes to `Transport::dial`. It travels in the endpoint's card.
    virtual std::string address() const = 0;
    /// A stream that a peer has dialled, or null when none waits.
    virtual std::unique_ptr<Stream> accept() = 0;
    /// A descriptor that polls readable when `accept` has a stream.
    virtual int fd() const = 0;
};

/// A transport's names and costs.
struct TransportInfo {
    /// The bare name, for `--enable` and in routes.
    std::string name{};
    /// The network type that it serves, new or built in, and other spellings of a new one.
    std::string type{};
    std::vector<std::string> type_synonyms{};
    /// Whether it can reach only peers on the same host.
    bool same_host_only = false;
    Duration latency{};
    double gbps = 0;
};

class Transport {
public:
    virtual ~Transport() = default;
    virtual TransportInfo info() const = 0;
    /// Called once by each endpoint. Throws a `std::exception` that says why it cannot.
    virtual std::unique_ptr<Listener> listen() = 0;
    /// Starts to connect. Throws as `listen` does, or returns a stream whose first read fails.
    virtual std::unique_ptr<Stream> dial(const std::string& address) = 0;
};

}  // namespace shunt

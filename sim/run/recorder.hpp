#pragma once

#include "shunt/event.hpp"
#include "shunt/sim/result.hpp"
#include "sim/kernel/process.hpp"

namespace shunt::sim {

/// Fills a `Result` while a run goes on, within bounds.
class Recorder {
public:
    explicit Recorder(Kernel& kernel) : kernel_(kernel) {}

    /// Every rank has joined. Times count from now.
    void start();
    bool started() const { return origin_ != never; }
    Duration elapsed() const { return kernel_.scheduler.now() - origin_; }

    void fail(const std::string& what);
    void warn(const std::string& what) { result.warnings.push_back(what); }
    void moment(std::string kind, Peer rank, Peer peer, std::string text, Time time);
    void event(Peer rank, const Event& event);
    /// `fault` has taken the message, unless it is null.
    void handshake(const Trace& trace, const Fault* fault);
    void add(const Stats& stats);

    /// Adds the cluster and its measurements, as of `end`.
    void finish(Time end);

    Result result;

private:
    void describe_cluster();

    Kernel& kernel_;
    Time origin_ = never;
    std::map<std::string, std::size_t> moments_;
    std::map<std::uint64_t, std::size_t> handshakes_;
    /// The ranks that have spoken in a handshake, by locator.
    std::map<std::uint64_t, Peer> speakers_;
    std::uint64_t failures_ = 0;
};

}  // namespace shunt::sim

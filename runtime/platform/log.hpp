#pragma once

#include "runtime/platform/platform.hpp"

namespace shunt::runtime {

/// An endpoint's lines on standard error. Any thread may write.
class Log {
public:
    Log(Platform& platform, LogLevel threshold, std::string prefix)
        : platform_(platform), threshold_(threshold), prefix_(std::move(prefix)) {}

    void write(LogLevel level, const std::string& text) const {
        if (level >= threshold_) platform_.log(level, prefix_ + text);
    }

private:
    Platform& platform_;
    LogLevel threshold_;
    std::string prefix_;
};

/// How messages name a peer.
inline std::string peer_name(Peer peer, int job_size) {
    return (peer < job_size ? "rank " : "peer ") + std::to_string(peer);
}

}  // namespace shunt::runtime

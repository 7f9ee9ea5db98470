#pragma once

#include "sim/run/recorder.hpp"

namespace shunt::sim {

using Processes = std::deque<Process>;

/// Makes faults strike and heal.
class Faults {
public:
    Faults(Kernel& kernel, Processes& processes, Recorder& recorder)
        : kernel_(kernel), processes_(processes), recorder_(recorder) {}

    /// `fault.at` counts from now. Unless it is `drawn` by chaos, it is expected to meet traffic.
    void schedule(const Fault& fault, bool drawn = false);
    /// The fault that takes a handshake's message, or null.
    const Fault* taking(const Trace& trace);
    /// Whether a fault is in force that will heal.
    bool healing() const { return healing_ > 0; }
    /// The faults that have struck, in that order.
    const std::deque<Strike>& struck() const { return struck_; }
    void warn_of_misses();

private:
    void strike(Strike& strike);
    void heal(Strike& strike);
    /// Resets connections or fails queue pairs, again and again until then.
    void break_connections(Strike& strike, Time until);
    void count_connections(Strike& strike);
    void notify_ports(const Fault& fault);
    bool hits(const Fault& fault, const TcpSocket& socket);
    std::string describe(const Fault& fault) const;

    struct Expected {
        Fault fault;
        const Strike* strike = nullptr;
    };

    Kernel& kernel_;
    Processes& processes_;
    Recorder& recorder_;
    std::deque<Strike> struck_;
    std::deque<Expected> expected_;
    std::vector<Strike*> handshake_drops_;
    int healing_ = 0;
};

}  // namespace shunt::sim

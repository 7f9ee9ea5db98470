#pragma once

#include "shunt/sim.hpp"
#include "sim/run/faults.hpp"

namespace shunt::sim {

/// Draws faults from the seed. They are tied to the traffic's progress and not to the clock, so
/// they strike while it runs, however long that is.
class ChaosMaker {
public:
    ChaosMaker(Kernel& kernel, Faults& faults, Chaos chaos, Duration peer_timeout)
        : kernel_(kernel), faults_(faults), chaos_(chaos), peer_timeout_(peer_timeout) {}

    /// `steps` is how many the traffic will take, or 0 if that is unknown.
    void start(std::uint64_t steps);
    void step();

private:
    void strike();
    Fault draw();
    /// Mostly one that has unacknowledged data. Nothing if no port leads out of its host.
    std::optional<PortIndex> draw_port();
    bool has_device(std::optional<PortIndex> port);
    void draw_details(Fault& fault);
    void repeat(Fault fault);

    Kernel& kernel_;
    Faults& faults_;
    Chaos chaos_;
    Duration peer_timeout_;
    /// The steps at which faults strike, the latest first.
    std::vector<std::uint64_t> due_;
    std::uint64_t steps_ = 0, until_kill_ = 0;
};

}  // namespace shunt::sim

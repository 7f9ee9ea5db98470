#pragma once

#include "runtime/engine/journal.hpp"
#include "runtime/engine/lane_poller.hpp"
#include "runtime/engine/mailbox.hpp"
#include "runtime/engine/operations.hpp"
#include "runtime/matching/early_messages.hpp"
#include "runtime/session/replay_log.hpp"

namespace shunt::runtime {

class Session;

/// What all the sessions of an engine share. Belongs to whichever thread holds the gate.
struct Workplace {
    Workplace(Platform& its_platform, Bridge& its_bridge, const Log& log, detail::Core* core,
              int job_size)
        : reserve(its_platform),
          operations(core, reserve),
          poller(its_platform, its_bridge.engine_signal.get()),
          journal(log, job_size),
          platform(its_platform),
          bridge(its_bridge) {}

    Reserve reserve;
    Operations operations;
    PostedReceives posted;
    /// Sessions with something to write, and those that need the clock.
    std::vector<Session*> dirty, watched;
    LanePoller poller;
    EarlyMessages early;
    std::map<Claim, EarlyMessage*> claims;
    std::uint32_t last_claim = 0;
    BlockPool blocks;
    /// Ports on which a rail has just gone silent. Every rail on them is tested.
    std::vector<std::string> suspect_ports;
    Journal journal;
    Platform& platform;
    Bridge& bridge;
};

}  // namespace shunt::runtime

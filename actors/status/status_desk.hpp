#pragma once

#include <list>

#include "actors/station.hpp"

namespace shunt::actors {

/// Answers `shunt status` on a socket of its own. It belongs to the control thread, which it never
/// blocks, and it costs nothing until somebody asks.
class StatusDesk {
public:
    /// An endpoint that cannot have the socket works without it.
    explicit StatusDesk(Station& station);

    /// Call it whenever the control thread wakes. Returns when to call it at the latest.
    Time attend(bool joining);

private:
    /// Beyond these, the oldest is dropped.
    static constexpr std::size_t most_callers = 8;

    struct Caller {
        runtime::Descriptor socket;
        std::optional<Reactor::Watch> watch{};
        runtime::Blob answer{};
        std::size_t sent = 0;
        /// It has hung up, or has room for more of its answer.
        bool ready = false;
    };

    void watch_listener();
    void admit(bool joining);
    /// Returns whether the caller is done with.
    bool serve(Caller& caller);

    Station& station_;
    runtime::Descriptor listener_;
    std::optional<Reactor::Watch> watch_;
    bool knocked_ = false;
    Time paused_until_ = runtime::never;
    std::list<Caller> callers_;
    /// At most one is on its way, however long the engine takes.
    std::shared_ptr<runtime::Inspection> inspection_;
};

}  // namespace shunt::actors

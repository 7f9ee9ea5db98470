#pragma once

#include "actors/station.hpp"

namespace shunt::actors {

/// One endpoint's actors and the thread that runs them. Any thread may call it.
class ControlPlane {
public:
    /// Returns when the endpoint listens and its job has assembled. Throws `Error`.
    ControlPlane(runtime::Platform& platform, runtime::Bridge& bridge, const runtime::Log& log,
                 Charter charter);
    /// Says goodbye to every peer first, which takes a bounded time.
    ~ControlPlane();

    /// Starts to listen outside the host. Throws `Error`.
    Invitation invitation();
    enum class Dial : bool { now, on_first_use };
    Peer connect(const Invitation& invitation, Dial dial = Dial::now);
    /// Makes the next `connect` to that endpoint a new peer.
    void forget(Peer peer) { directory_.forget(peer); }

private:
    using Errand = std::function<void(Station&)>;

    void run();
    void start_actors(Station& station);
    void on_signal(Station& station);

    void post(Errand errand);
    void started(std::shared_ptr<const Roster> roster, std::optional<Error> error);
    void stop();

    runtime::Platform& platform_;
    runtime::Bridge& bridge_;
    const runtime::Log& log_;
    const Charter charter_;
    Directory directory_;

    runtime::Lock lock_;
    std::vector<Errand> errands_;
    std::atomic<bool> stopping_{false};

    // Written once by the control thread, before it opens `started_`.
    runtime::Latch started_;
    bool has_started_ = false;
    std::optional<Error> start_error_;
    /// Copying it needs no memory.
    const Error no_memory_{Errc::limit_reached, runtime::out_of_memory};
    std::shared_ptr<const Roster> roster_;
    Locator locator_ = 0;

    std::unique_ptr<runtime::Handle> thread_;
};

}  // namespace shunt::actors

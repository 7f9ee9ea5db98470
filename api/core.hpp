#pragma once

#include <list>

#include "actors/control_plane.hpp"
#include "runtime/threads/driver.hpp"
#include "shunt/task.hpp"

namespace shunt::detail {

/// An endpoint: its two planes, and what joins them. It outlives its `Endpoint` for as long as a
/// request refers to it.
class Core {
public:
    Core(std::shared_ptr<runtime::Platform> its_platform, actors::Charter charter,
         bool thread_safe);
    ~Core();

    /// Delivers what is owed, and stops the threads. Later calls do nothing.
    Status close();
    /// The `Endpoint` is gone. Deletes this now, or when the last request goes.
    void abandon();
    bool abandoned() const { return abandoned_; }
    /// For a request that is being destroyed.
    void drop(runtime::Operation& operation);

    /// The control plane, which lasts for the call even if another thread closes the endpoint.
    /// Throws `Error` once it is closed.
    std::shared_ptr<actors::ControlPlane> control();

    /// Starts the task in the next progress. What it throws leaves through the wait or `progress()`
    /// that was running it.
    void spawn(Task<> task);
    void run(Task<> task);
    void run_spawned();

    const std::shared_ptr<runtime::Platform> platform;
    const Peer rank;
    const int job_size;
    const runtime::Log log;
    runtime::Bridge bridge;
    runtime::Engine engine;
    runtime::Driver driver;

private:
    struct Spawned {
        std::optional<Task<>> task;
        std::exception_ptr exception;
    };

    void delete_if_unused();
    /// Runs `callback` in a later progress.
    void defer(std::function<void()> callback);
    Task<> supervise(Task<> task, std::exception_ptr& exception, std::function<void()> on_end);

    const Duration peer_timeout_;
    bool abandoned_ = false;

    std::atomic<bool> closing_{false};
    /// Changed only inside the gate.
    std::list<Spawned> spawned_;
    std::shared_ptr<actors::ControlPlane> control_;
    std::unique_ptr<runtime::Handle> exit_hook_;
};

inline runtime::Operation& operation_of(Outcome& outcome) {
    return static_cast<runtime::Operation&>(outcome);
}

}  // namespace shunt::detail

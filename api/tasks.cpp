// Coroutines that an endpoint runs.
#include "api/core.hpp"

namespace shunt::detail {

using runtime::Driver;
using runtime::Operation;

namespace {

void start(Task<>& task) {
    std::move(task).operator co_await().await_suspend(std::noop_coroutine());
}

}  // namespace

void Core::defer(std::function<void()> callback) {
    const Driver::Inside inside(driver);
    Operation& operation = engine.prepare(Operation::Action::receive, 0, 0, {});
    operation.special = operation.kept = true;
    operation.callback = [callback = std::move(callback)](const Status& /*status*/) { callback(); };
    engine.operations().finish(operation);
}

/// Its end is announced through the ready queue, so that nothing destroys it while it still runs.
Task<> Core::supervise(Task<> task, std::exception_ptr& exception, std::function<void()> on_end) {
    struct Announce : std::suspend_always {
        Core& core;
        std::function<void()>& on_end;
        void await_suspend(std::coroutine_handle<> /*self*/) const {
            core.defer(std::move(on_end));
        }
    };
    try {
        co_await std::move(task);
    } catch (...) {
        exception = std::current_exception();
    }
    co_await Announce{{}, *this, on_end};
}

void Core::run(Task<> task) {
    std::exception_ptr exception;
    // Shared, since an exception from another task may end this call before the announcement.
    const auto ended = std::make_shared<std::atomic<bool>>(false);
    Task<> supervisor = supervise(std::move(task), exception, [this, ended] {
        *ended = true;
        Driver::Inside(driver)->note_change();
    });
    start(supervisor);
    driver.wait([&] { return ended->load(); });
    if (exception) std::rethrow_exception(exception);
}

void Core::spawn(Task<> task) {
    std::list<Spawned> fresh(1);
    const auto entry = fresh.begin();
    entry->task = supervise(std::move(task), entry->exception, [this, entry] {
        std::list<Spawned> ended;
        {
            const Driver::Inside inside(driver);
            ended.splice(ended.end(), spawned_, entry);
            engine.note_change();
        }
        if (entry->exception) std::rethrow_exception(entry->exception);
    });
    {
        const Driver::Inside inside(driver);
        spawned_.splice(spawned_.end(), fresh);
    }
    defer([entry] { start(*entry->task); });
}

void Core::run_spawned() {
    driver.wait([&] { return spawned_.empty(); });
}

}  // namespace shunt::detail

// An endpoint's opening and closing.
#include "api/core.hpp"

namespace shunt::detail {

using runtime::Driver;

Core::Core(std::shared_ptr<runtime::Platform> its_platform, actors::Charter charter,
           bool thread_safe)
    : platform(std::move(its_platform)),
      rank(charter.rank),
      job_size(charter.job_size),
      log(*platform, charter.settings.log_level,
          charter.in_job ? "rank " + std::to_string(rank) + ": " : ""),
      bridge(*platform),
      engine(*platform, bridge, log, this, rank, job_size),
      driver(*platform, engine, thread_safe),
      peer_timeout_(charter.settings.peer_timeout) {
    engine.operations().let_requests_recycle(!thread_safe);
    control_ = std::make_shared<actors::ControlPlane>(*platform, bridge, log, std::move(charter));
    exit_hook_ = platform->at_exit([this] {
        if (driver.drain(runtime::after(platform->now(), peer_timeout_))) return;
        log.write(runtime::LogLevel::error,
                  "exiting with sends that were done still unacknowledged");
    });
}

Core::~Core() = default;

std::shared_ptr<actors::ControlPlane> Core::control() {
    const Driver::Inside inside(driver);
    if (closing_) throw Error(Errc::closed, "the endpoint is closed");
    return control_;
}

Status Core::close() {
    if (closing_.exchange(true)) return {};
    exit_hook_.reset();
    const Time deadline = runtime::after(platform->now(), peer_timeout_);
    Driver::Inside(driver)->start_closing();
    driver.wait([&] { return engine.all_parted(); }, Driver::Callbacks::hold, deadline);
    Status status = Driver::Inside(driver)->finish_closing();
    driver.stop_keeper();
    control_.reset();
    // Rails that came too late hold sockets.
    const Driver::Inside inside(driver);
    while (bridge.commands.take()) {
    }
    return status;
}

void Core::abandon() {
    std::exchange(spawned_, {}).clear();
    if (const Status status = close(); !status.ok())
        log.write(runtime::LogLevel::error, *status.cause);
    // The program's objects may be gone by now, so its callbacks are destroyed without running.
    driver.discard_callbacks();
    abandoned_ = true;
    engine.operations().let_requests_recycle(false);
    delete_if_unused();
}

void Core::drop(runtime::Operation& operation) {
    driver.drop(operation);
    if (abandoned_) delete_if_unused();
}

void Core::delete_if_unused() {
    if (Driver::Inside(driver)->operations().in_use() == 0) delete this;
}

}  // namespace shunt::detail

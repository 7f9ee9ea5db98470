#pragma once

#include <functional>
#include <string>

#include "actors/system/actor.hpp"
#include "runtime/platform/reserve.hpp"

namespace shunt::actors {

/// A CAF actor system whose scheduler and clock are the platform's. It starts no thread: one thread
/// makes it, calls `run`, and destroys it, which ends every actor.
class System {
public:
    /// Told when an actor ends because it threw.
    using Monitor = std::function<void(const std::string& what)>;

    System(runtime::Platform& platform, runtime::Reserve& reserve);
    ~System();

    template <class P>
    Ref<P> spawn(std::unique_ptr<Actor<P>> actor, Monitor monitor);

    /// Runs actors until none has a message. Returns when the next delayed message is due.
    Time run();

private:
    struct Caf;
    std::unique_ptr<Caf> caf_;
};

}  // namespace shunt::actors

#pragma once

#include "actors/protocols.hpp"

namespace shunt::actors {

/// Sends an actor `Wake` at the earliest time that it has asked for.
class Alarm {
public:
    template <class P>
    void set(const Ref<P>& actor, Time now, Time when) {
        if (due_ <= now) due_ = runtime::never;
        if (when >= due_) return;
        due_ = when;
        actor.send(Wake{}, std::max(when - now, Duration(1)));
    }

private:
    Time due_ = runtime::never;
};

}  // namespace shunt::actors

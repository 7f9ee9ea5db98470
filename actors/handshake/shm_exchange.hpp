#pragma once

#include "actors/handshake/wire.hpp"
#include "actors/station.hpp"
#include "runtime/rails/shm_rail.hpp"

namespace shunt::actors {

/// The steps that follow authentication for a `shm` rail. Both ends do the same: offer a ring and
/// the pool, map the other's, and confirm. Each message is a text that says why its step failed, or
/// is empty, so both ends reach the same result for the same reason.
class ShmExchange {
public:
    ShmExchange(Station& station, Wire& wire);

    /// Reads what has come. Returns true once there is a result.
    bool advance();
    /// Why there is no rail, or nothing.
    const std::string& problem() const { return problem_; }
    std::unique_ptr<runtime::Rail> make_rail();

private:
    void attempt(const std::function<void()>& step);

    Station& station_;
    Wire& wire_;
    runtime::ShmMemory memory_;
    std::vector<runtime::Descriptor> passed_;
    bool mapped_ = false;
    std::string problem_;
};

}  // namespace shunt::actors

#pragma once

#include "actors/station.hpp"

/// Joining through `SHUNT_ROOT`. Each rank dials rank 0 and introduces itself. When all have, rank
/// 0 sends each the roster, and they hang up. From then on no rank is special.
namespace shunt::actors {

/// What rank 0 tells a rank. A rank's only message is an empty one, which asks who is missing.
struct JoinNotice {
    /// The packed roster, or else why there is none.
    runtime::Blob roster{};
    std::string failure{};
    static auto fields(auto& self) { return std::tie(self.roster, self.failure); }
};

/// Called once: with the roster, or with null and the reason.
using JoinDone = std::function<void(std::shared_ptr<const Roster>, std::string)>;

Ref<JoinProtocol> spawn_root(Station& station, const Contact& contact, const JoinDone& done);
Ref<JoinProtocol> spawn_member(Station& station, const Contact& contact, const JoinDone& done);

}  // namespace shunt::actors

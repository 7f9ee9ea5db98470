#pragma once

#include <functional>
#include <shunt/shunt.hpp>
#include <string>
#include <vector>

/// What every transport must do, in terms of the public API. Cases use no threads and no real
/// clock, and report by throwing.
namespace shunt::conformance {

struct Case {
    std::string name;
    /// The size of the job.
    int ranks = 0;
    /// Whether it also runs in a job of one, where the endpoint plays every part over `self`.
    bool also_alone = false;
    /// Every rank calls this once, with a fresh endpoint, and closes the endpoint afterwards.
    std::function<void(Endpoint&)> run;
    /// Whether each endpoint must close as soon as its own rank is done. Otherwise a rank that
    /// closed early would end the requests that another is still judging.
    bool ranks_leave = false;
};

using Cases = std::vector<Case>;

Cases payload_cases();
Cases matching_cases();
Cases request_cases();
Cases collective_cases();

inline Cases all_cases() {
    Cases all;
    for (const Cases& some :
         {payload_cases(), matching_cases(), request_cases(), collective_cases()})
        all.insert(all.end(), some.begin(), some.end());
    return all;
}

}  // namespace shunt::conformance

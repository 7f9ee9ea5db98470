#pragma once

#include <functional>

#include "runtime/support/codec.hpp"

namespace shunt::actors {

/// A launcher that keeps named values for the ranks of its job, as `mpirun` and `srun` do through
/// PMIx. Only those ranks can read them.
class Launcher {
public:
    struct Place {
        Peer rank = 0;
        int job_size = 1;
        bool spans_hosts = false;
        int host_ranks = 1;
    };

    /// A rank's value, or else why there is none.
    struct Answer {
        runtime::Blob value{};
        std::string failure{};
    };

    virtual ~Launcher() = default;

    virtual Place place() const = 0;

    /// Others can fetch the value after the next `meet`. Throws `Error`.
    virtual void publish(const std::string& name, ConstBytes value) = 0;

    /// Blocks until every rank has called it. Returns false if they have not within `patience`.
    /// Throws `Error`.
    virtual bool meet(Duration patience) = 0;

    /// Does not block. `done` runs at most once, on any thread, and maybe after the caller is gone.
    virtual void fetch(Peer rank, const std::string& name, std::function<void(Answer)> done) = 0;
};

}  // namespace shunt::actors

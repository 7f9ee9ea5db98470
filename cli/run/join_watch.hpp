#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include "cli/run/descriptor.hpp"
#include "shunt/basics.hpp"

namespace shunt::cli {

/// Once a rank has exited, finds out whether others wait for it in `join()`. The job's root
/// tells: rank 0 listens there, and others dial it, only while the job assembles.
class JoinWatch {
public:
    static constexpr Duration interval = std::chrono::milliseconds(250);

    /// `root` is a name in the abstract Unix namespace.
    explicit JoinWatch(const std::string& root);

    /// Looks once. Call it every `interval` from the first exit on.
    bool someone_waits(bool rank_zero_exited);

private:
    const sockaddr* address() const { return reinterpret_cast<const sockaddr*>(&address_); }
    bool root_listens() const;
    bool root_is_dialled();

    sockaddr_un address_{};
    socklen_t length_ = 0;
    /// Listens in the place of a rank 0 that has exited.
    Descriptor stand_in_;
    int sightings_ = 0;
};

}  // namespace shunt::cli

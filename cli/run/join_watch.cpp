#include "cli/run/join_watch.hpp"

#include <poll.h>

namespace shunt::cli {
namespace {

/// A quick rank may join and exit before rank 0 has closed the root, so one look proves nothing.
constexpr int sightings_needed = 8;

Descriptor unix_socket() {
    return Descriptor(::socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
}

}  // namespace

JoinWatch::JoinWatch(const std::string& root) {
    address_.sun_family = AF_UNIX;
    const std::size_t copied = root.copy(address_.sun_path + 1, sizeof address_.sun_path - 1);
    length_ = offsetof(sockaddr_un, sun_path) + 1 + copied;
}

bool JoinWatch::someone_waits(bool rank_zero_exited) {
    if (rank_zero_exited) return root_is_dialled();
    sightings_ = root_listens() ? sightings_ + 1 : 0;
    return sightings_ >= sightings_needed;
}

bool JoinWatch::root_listens() const {
    const Descriptor probe = unix_socket();
    return ::connect(probe.get(), address(), length_) == 0 || errno == EAGAIN;
}

bool JoinWatch::root_is_dialled() {
    if (!stand_in_) {
        Descriptor listener = unix_socket();
        if (::bind(listener.get(), address(), length_) != 0 || ::listen(listener.get(), 1) != 0)
            return false;
        stand_in_ = std::move(listener);
    }
    pollfd dialled{stand_in_.get(), POLLIN, 0};
    return ::poll(&dialled, 1, 0) > 0;
}

}  // namespace shunt::cli

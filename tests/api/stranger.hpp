#pragma once

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/api/fixture.hpp"

namespace shunt::test {

/// A TCP connection to the test's own server.
struct Stranger {
    explicit Stranger(std::uint16_t port) {
        const sockaddr_in to{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
        REQUIRE(::connect(fd, reinterpret_cast<const sockaddr*>(&to), sizeof to) == 0);
    }
    Stranger(const Stranger&) = delete;
    ~Stranger() { ::close(fd); }

    void say(ConstBytes junk) const { ::send(fd, junk.data(), junk.size(), MSG_NOSIGNAL); }
    bool was_dropped() const {
        std::array<char, 4096> unread{};
        const ssize_t count = ::recv(fd, unread.data(), unread.size(), MSG_DONTWAIT);
        return count == 0 || (count < 0 && errno != EAGAIN);
    }

    int fd = ::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
};

}  // namespace shunt::test

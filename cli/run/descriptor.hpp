#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <string>
#include <utility>

#include "shunt/error.hpp"

namespace shunt::cli {

/// Throws `Error` with `what` and the text of `errno`.
[[noreturn]] inline void throw_errno(const std::string& what) {
    const std::error_code code(errno, std::generic_category());
    throw Error(code, what + ": " + code.message());
}

/// Owns a file descriptor.
class Descriptor {
public:
    Descriptor() = default;
    explicit Descriptor(int fd) : fd_(fd) {}
    Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
    Descriptor& operator=(Descriptor&& other) noexcept {
        const Descriptor old(std::exchange(fd_, std::exchange(other.fd_, -1)));
        return *this;
    }
    ~Descriptor() {
        if (fd_ >= 0) ::close(fd_);
    }

    int get() const { return fd_; }
    explicit operator bool() const { return fd_ >= 0; }

private:
    int fd_ = -1;
};

/// Both ends are closed on exec.
struct Pipe {
    Pipe() {
        int ends[2];
        if (::pipe2(ends, O_CLOEXEC) != 0) throw_errno("cannot make a pipe");
        read = Descriptor(ends[0]);
        write = Descriptor(ends[1]);
    }

    Descriptor read, write;
};

}  // namespace shunt::cli

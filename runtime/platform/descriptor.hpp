#pragma once

#include <utility>

#include "runtime/platform/platform.hpp"
#include "shunt/error.hpp"

namespace shunt::runtime {

/// The error in words, with the limit to raise if one is in the way.
std::string explain(const std::error_code& error);

/// Throws `Error` saying that shunt cannot do `what`, and why.
[[noreturn]] void throw_system_error(const std::string& what, const std::error_code& error);

/// Owns a descriptor of the platform.
class Descriptor {
public:
    Descriptor() = default;
    Descriptor(Platform& platform, int fd) : platform_(&platform), fd_(fd) {}
    /// Throws unless the descriptor was opened. `what` completes "cannot ...".
    Descriptor(Platform& platform, const Opened& opened, const std::string& what)
        : Descriptor(platform, opened.fd) {
        if (opened.error) throw_system_error(what, opened.error);
    }
    Descriptor(Descriptor&& other) noexcept
        : platform_(other.platform_), fd_(std::exchange(other.fd_, -1)) {}
    Descriptor& operator=(Descriptor&& other) noexcept {
        std::swap(platform_, other.platform_);
        std::swap(fd_, other.fd_);
        return *this;
    }
    ~Descriptor() {
        if (fd_ >= 0) platform_->close(fd_);
    }

    int get() const { return fd_; }
    explicit operator bool() const { return fd_ >= 0; }

private:
    Platform* platform_ = nullptr;
    int fd_ = -1;
};

inline Descriptor make_signal(Platform& platform) {
    return {platform, platform.open_signal(), "open an eventfd"};
}

inline Descriptor make_poller(Platform& platform) {
    return {platform, platform.open_poller(), "open an epoll descriptor"};
}

/// Adds a descriptor to a poller, or throws.
void watch_or_throw(Platform& platform, const Descriptor& poller, int fd, std::uint64_t token);

/// Owns a mapping of shared memory.
class Mapping {
public:
    Mapping() = default;
    /// Throws `Error`.
    Mapping(Platform& platform, const Descriptor& memory, std::size_t bytes, bool writable);
    Mapping(Mapping&& other) noexcept
        : platform_(other.platform_), bytes_(std::exchange(other.bytes_, {})) {}
    Mapping& operator=(Mapping&& other) noexcept {
        std::swap(platform_, other.platform_);
        std::swap(bytes_, other.bytes_);
        return *this;
    }
    ~Mapping() {
        if (!bytes_.empty()) platform_->unmap(bytes_.data(), bytes_.size());
    }

    std::byte* data() const { return bytes_.data(); }

private:
    Platform* platform_ = nullptr;
    Bytes bytes_;
};

/// A TCP or Unix socket of the platform.
class Socket final : public Stream {
public:
    Socket(Platform& platform, int fd) : platform_(platform), fd_(platform, fd) {}

    IoResult read(Bytes into) override { return platform_.read(fd_.get(), into, nullptr); }
    IoResult write(std::span<const ConstBytes> pieces) override {
        return platform_.write(fd_.get(), pieces, {});
    }
    int fd() const override { return fd_.get(); }

private:
    Platform& platform_;
    Descriptor fd_;
};

}  // namespace shunt::runtime

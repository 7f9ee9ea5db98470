// A transport of the program's own: Unix sockets that are files in a folder.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <filesystem>
#include <random>
#include <shunt/transport.hpp>

namespace example {

inline std::error_code last_error() { return {errno, std::generic_category()}; }

class SocketStream final : public shunt::Stream {
public:
    static constexpr int flags = SOCK_NONBLOCK | SOCK_CLOEXEC;

    explicit SocketStream(int fd = ::socket(AF_UNIX, SOCK_STREAM | flags, 0)) : fd_(fd) {
        if (fd < 0) throw std::system_error(last_error(), "cannot open a socket");
    }
    SocketStream(const SocketStream&) = delete;
    ~SocketStream() override { ::close(fd_); }

    /// Calls `bind` or `connect`.
    void attach(decltype(::connect) call, const std::string& path) const {
        sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
        if (path.copy(address.sun_path, sizeof address.sun_path - 1) < path.size())
            throw std::length_error(path + " is too long for a socket; use another folder");
        if (call(fd_, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
            throw std::system_error(last_error(), path);
    }

    shunt::IoResult read(shunt::Bytes into) override {
        const ssize_t count = ::recv(fd_, into.data(), into.size(), 0);
        if (count == 0) return {0, std::make_error_code(std::errc::connection_reset)};
        return result(count);
    }

    shunt::IoResult write(std::span<const shunt::ConstBytes> pieces) override {
        std::vector<iovec> parts;
        for (const shunt::ConstBytes piece : pieces)
            parts.push_back({const_cast<std::byte*>(piece.data()), piece.size()});
        msghdr message{};
        message.msg_iov = parts.data();
        message.msg_iovlen = parts.size();
        return result(::sendmsg(fd_, &message, MSG_NOSIGNAL));
    }

    int fd() const override { return fd_; }

private:
    static shunt::IoResult result(ssize_t count) {
        if (count >= 0) return {static_cast<std::size_t>(count)};
        return {0, errno == EAGAIN ? std::error_code() : last_error()};
    }

    int fd_;
};

class SocketFile final : public shunt::Listener {
public:
    explicit SocketFile(std::string path) : path_(std::move(path)) {
        socket_.attach(::bind, path_);
        if (::listen(fd(), SOMAXCONN) != 0) throw std::system_error(last_error(), path_);
    }
    ~SocketFile() override { ::unlink(path_.c_str()); }

    std::string address() const override { return path_; }
    int fd() const override { return socket_.fd(); }

    std::unique_ptr<shunt::Stream> accept() override {
        const int accepted = ::accept4(fd(), nullptr, nullptr, SocketStream::flags);
        if (accepted < 0 && errno == EAGAIN) return nullptr;
        return std::make_unique<SocketStream>(accepted);
    }

private:
    std::string path_;
    SocketStream socket_;
};

/// The transport `sockfile`, which serves the new network type `files`.
class SocketFiles final : public shunt::Transport {
public:
    explicit SocketFiles(std::filesystem::path folder) : folder_(std::move(folder)) {}

    shunt::TransportInfo info() const override {
        return {.name = "sockfile",
                .type = "files",
                .same_host_only = true,
                .latency = std::chrono::microseconds(4),
                .gbps = 40};
    }

    std::unique_ptr<shunt::Listener> listen() override {
        const std::string name = "sockfile-" + std::to_string(std::random_device()());
        return std::make_unique<SocketFile>(folder_ / name);
    }

    std::unique_ptr<shunt::Stream> dial(const std::string& address) override {
        auto stream = std::make_unique<SocketStream>();
        stream->attach(::connect, address);
        return stream;
    }

private:
    std::filesystem::path folder_;
};

}  // namespace example

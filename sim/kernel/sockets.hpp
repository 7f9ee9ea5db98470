#pragma once

#include "sim/kernel/tcp.hpp"

namespace shunt::sim {

class Listening final : public File {
public:
    bool is_socket() const override { return true; }
    bool readable() override { return !waiting.empty(); }

    runtime::SocketAddress address;
    Peer owner = -1;
    std::list<std::shared_ptr<File>> waiting;
    std::function<void()> release;

private:
    void on_close() override;
};

/// A new file, or why there is none.
struct Made {
    std::shared_ptr<File> file{};
    std::errc error{};
};

/// The names, routes and connections of every host.
class Sockets {
public:
    Sockets(Scheduler& its_scheduler, Fabric& its_fabric)
        : scheduler(its_scheduler), fabric(its_fabric) {}

    Made listen(std::size_t host, Peer owner, runtime::SocketAddress address);
    Made dial(std::size_t host, Peer owner, const runtime::SocketAddress& to,
              const std::string& port, const runtime::Ip& from);

    // For the accepting end of a connection

    bool listens(const TcpSocket& server) { return listener_of(server) != nullptr; }
    /// Returns false if nothing listens any more.
    bool offer(const std::shared_ptr<TcpSocket>& server);
    void retire(const Connection& connection);

    Scheduler& scheduler;
    Fabric& fabric;
    /// In the order in which they were dialled.
    std::map<std::uint64_t, std::shared_ptr<Connection>> connections;
    /// Sees, and may change, the bytes that a rank has written to a TCP socket.
    std::function<void(Peer, Bytes)> on_write;

private:
    using Name = std::tuple<std::size_t, std::string, std::uint16_t>;

    Listening* listener_of(const TcpSocket& server);
    Made dial_unix(std::size_t host, const std::string& name);
    bool is_local(std::size_t host, const runtime::Ip& ip);
    std::uint16_t ephemeral_port();

    std::map<Name, Listening*> listeners_;
    std::uint64_t dialled_ = 0, ports_taken_ = 0;
};

}  // namespace shunt::sim

#include "sim/kernel/sockets.hpp"

#include "sim/kernel/unix_socket.hpp"

namespace shunt::sim {

using runtime::Cidr;
using runtime::Ip;
using runtime::SocketAddress;

void Listening::on_close() {
    release();
    for (const std::shared_ptr<File>& file : std::exchange(waiting, {})) {
        if (auto* socket = dynamic_cast<TcpSocket*>(file.get())) socket->reset();
        file->close();
    }
}

std::uint16_t Sockets::ephemeral_port() {
    constexpr std::uint64_t first = 32768, count = 28232;
    return static_cast<std::uint16_t>(first + ports_taken_++ % count);
}

bool Sockets::is_local(std::size_t host, const Ip& ip) {
    return ip.is_loopback() || std::ranges::any_of(fabric.adapters(host), [&](const Adapter& one) {
               return std::ranges::count(one.entry->port.addresses, ip, &Cidr::ip) > 0;
           });
}

Made Sockets::listen(std::size_t host, Peer owner, SocketAddress address) {
    if (address.ip == Ip::v4(0)) address.ip = {};
    if (!address.ip.is_any() && !is_local(host, address.ip))
        return {nullptr, std::errc::address_not_available};
    while (!address.is_unix() && address.tcp_port == 0) {
        const std::uint16_t port = ephemeral_port();
        if (!listeners_.contains({host, "", port})) address.tcp_port = port;
    }
    const auto listener = std::make_shared<Listening>();
    const auto [entry, added] =
        listeners_.try_emplace({host, address.unix_name, address.tcp_port}, listener.get());
    if (!added) return {nullptr, std::errc::address_in_use};
    listener->address = address;
    listener->owner = owner;
    listener->release = [this, at = entry] { listeners_.erase(at); };
    return {listener};
}

Made Sockets::dial_unix(std::size_t host, const std::string& name) {
    const auto entry = listeners_.find({host, name, 0});
    if (entry == listeners_.end()) return {nullptr, std::errc::connection_refused};
    const auto ends = UnixSocket::make_pair();
    entry->second->waiting.push_back(ends[1]);
    entry->second->changed();
    return {ends[0]};
}

Made Sockets::dial(std::size_t host, Peer owner, const SocketAddress& to, const std::string& port,
                   const Ip& from) {
    if (to.is_unix()) return dial_unix(host, to.unix_name);
    const bool local = is_local(host, to.ip);
    Adapter* near = local ? &fabric.loopback(host) : fabric.source(host, to.ip, port);
    if (near == nullptr) return {nullptr, std::errc::network_unreachable};
    Adapter* far = local ? near : fabric.find(*near, to.ip);
    if (far == nullptr) return {nullptr, std::errc::host_unreachable};

    Path path = fabric.path(*near, *far);
    // The seed picks the buffers, but as with Linux's tuning they are enough to fill the path.
    const std::uint64_t path_bytes = path.bits_per_second() / 8000 * (path.latency / 1us) / 1000;
    const std::size_t buffer_bytes = 8 * path_bytes + scheduler.random.spread(256 << 10, 2 << 20);
    const auto connection = std::make_shared<Connection>(*this, ++dialled_, buffer_bytes);
    connections.emplace(dialled_, connection);
    TcpSocket& client = connection->client;
    client.path = std::move(path);
    client.owner = owner;
    client.address.ip = !from.is_any() ? from : local ? to.ip : near->address_towards(to.ip);
    client.address.tcp_port = ephemeral_port();
    connection->server.path = fabric.path(*far, *near);
    connection->server.address = to;
    client.connect();
    return {connection->share(client)};
}

Listening* Sockets::listener_of(const TcpSocket& server) {
    const auto entry = listeners_.find({server.path.from->host, "", server.address.tcp_port});
    if (entry == listeners_.end()) return nullptr;
    const Ip& bound = entry->second->address.ip;
    return bound.is_any() || bound == server.address.ip ? entry->second : nullptr;
}

bool Sockets::offer(const std::shared_ptr<TcpSocket>& server) {
    Listening* listener = listener_of(*server);
    if (listener == nullptr) return false;
    server->owner = listener->owner;
    listener->waiting.push_back(server);
    listener->changed();
    return true;
}

void Sockets::retire(const Connection& connection) {
    // Later, because the caller is a part of it.
    scheduler.after({}, [this, number = connection.number] { connections.erase(number); });
}

}  // namespace shunt::sim

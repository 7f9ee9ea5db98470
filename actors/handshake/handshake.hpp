#pragma once

#include "actors/station.hpp"

namespace shunt::actors {

/// One way to reach an endpoint.
struct Way {
    runtime::SocketAddress to{};
    /// The local port and address to dial from. Empty lets the kernel choose.
    std::string port{};
    runtime::Ip from{};
    /// Whether the host that answers there is known to be the endpoint's.
    bool trusted = true;
    /// A program's own transport and its address, in place of a socket.
    std::shared_ptr<Transport> transport{};
    std::string address{};
};

struct Dial {
    /// Tried together, the first with a head start. The first to answer is used.
    std::vector<Way> ways;
    Secret secret;
    Locator target;
    Introduction introduction;
};

/// Each starts a handshake actor. The owner hears of its end even if it crashes.
Ref<HandshakeProtocol> spawn_dialler(Station& station, Dial dial, const HandshakeOwner& owner);
Ref<HandshakeProtocol> spawn_acceptor(Station& station, std::unique_ptr<Stream> stream,
                                      bool same_host, std::uint64_t token);

template <class P>
HandshakeOwner owned_by(Ref<P> actor) {
    return [actor](HandshakeEnded ended) { actor.send(std::move(ended)); };
}

}  // namespace shunt::actors

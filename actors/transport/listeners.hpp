#pragma once

#include "actors/station.hpp"

namespace shunt::actors {

/// An endpoint's listening sockets, and the profile that tells peers of them.
class Listeners {
public:
    struct Entry {
        std::unique_ptr<Listener> listener;
        bool is_unix = false;
    };

    /// The TCP listener, and the Unix socket that `SHUNT_ROOT` may name.
    static constexpr std::size_t tcp_entry = 0, root_entry = 1;

    /// Chooses the station's locator and secret, and opens what the charter calls for. Throws.
    explicit Listeners(Station& station);

    /// Moves the TCP listener to every port of the host. Throws `Error`.
    void listen_outside();
    /// Asks the platform for the ports again. Returns whether the profile has changed.
    bool refresh();
    /// Asks for a PSM context on one of these ports. Returns whether the profile has changed.
    bool take_context(std::span<const std::string> wanted);

    const std::shared_ptr<const Profile>& profile() const { return profile_; }
    void close_root() { entries_[root_entry] = {}; }

    /// An entry's listener may be null.
    const std::vector<Entry>& entries() const { return entries_; }

private:
    void listen_tcp(const runtime::Ip& ip, std::uint16_t port);
    Entry listen_unix(const runtime::SocketAddress& address);
    void listen_as_told(const ListenAt& at, bool any_address);
    void listen_on_own_transports();
    bool set_ports(std::vector<runtime::Port> ports);
    void list_addresses();

    Station& station_;
    Profile draft_;
    std::shared_ptr<const Profile> profile_;
    /// The address that the TCP listener is bound to.
    runtime::Ip bound_;
    std::vector<Entry> entries_{2};
};

/// Starts the actor that accepts on the listeners and follows the host's ports.
Ref<TransportProtocol> spawn_transport_actor(Station& station, Listeners listeners,
                                             runtime::Descriptor port_monitor);

}  // namespace shunt::actors

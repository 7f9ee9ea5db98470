#pragma once

#include "runtime/platform/net.hpp"
#include "runtime/support/codec.hpp"
#include "shunt/basics.hpp"

namespace shunt::actors {

using Secret = std::array<std::byte, 16>;

/// Names one listening endpoint. Random, unless the endpoint's address must survive a restart.
using Locator = std::uint64_t;

/// The secret for a key of any length. Each purpose gives an unrelated one.
Secret derive_secret(std::string_view purpose, std::string_view key);

/// In a job whose secret is new for each run, this needs no look-up.
Locator rank_locator(const Secret& job_secret, Peer rank);

/// Where to dial an endpoint.
struct Contact {
    Locator locator = 0;
    /// 0 if it has no TCP listener.
    std::uint16_t tcp_port = 0;
    /// The addresses that take control traffic, the best first. None if it listens only inside its
    /// host.
    std::vector<runtime::Ip> ips{};

    runtime::SocketAddress unix_socket() const;

    /// The short form that addresses and job tables hold. Addresses that do not fit are left out.
    void pack(runtime::Encoder& encoder, std::size_t most_bytes) const;
    static Contact unpack(runtime::Decoder& decoder);

    bool operator==(const Contact&) const = default;
    static auto fields(auto& self) { return std::tie(self.locator, self.tcp_port, self.ips); }
};

/// What an `Address` holds.
struct Invitation {
    Secret secret{};
    Contact contact{};

    using Packed = std::array<std::byte, 64>;
    Packed pack() const;
    static std::optional<Invitation> unpack(const Packed& packed);
};

/// The contacts of a job's ranks, kept packed because every rank holds them all.
class Roster {
public:
    Roster() = default;
    static runtime::Blob pack(std::span<const Contact> contacts);
    static std::optional<Roster> unpack(runtime::Blob packed, int job_size);
    /// For a job whose launcher keeps the contacts. It knows only the locators.
    static Roster derived(const Secret& job_secret, int job_size);

    /// Nothing if the launcher keeps it.
    std::optional<Contact> contact(Peer rank) const;
    Locator locator(Peer rank) const;
    int size() const { return size_; }

private:
    int size_ = 0;
    std::optional<Secret> job_secret_;
    runtime::Blob packed_;
    std::vector<std::uint32_t> offsets_;
};

}  // namespace shunt::actors

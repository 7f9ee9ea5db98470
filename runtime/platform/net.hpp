#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>

namespace shunt::runtime {

/// An IPv4 or IPv6 address. IPv4 is held in its IPv6-mapped form; all zeros means "any".
struct Ip {
    std::array<std::uint8_t, 16> octets{};

    static std::optional<Ip> parse(std::string_view text);
    static Ip v4(std::uint32_t host_order);
    static Ip loopback() { return v4(0x7f000001); }

    std::string text() const;
    bool is_any() const { return *this == Ip{}; }
    bool is_v4() const;
    bool is_loopback() const;
    /// fe80::/10 or 169.254/16.
    bool is_link_local() const;

    auto operator<=>(const Ip&) const = default;
    static auto fields(auto& self) { return std::tie(self.octets); }
};

/// An address with its prefix length, counted in the address's own family.
struct Cidr {
    Ip ip{};
    std::uint8_t prefix = 0;

    /// A bare address gets the full prefix length.
    static std::optional<Cidr> parse(std::string_view text);
    std::string text() const;
    bool contains(const Ip& other) const;

    auto operator<=>(const Cidr&) const = default;
    static auto fields(auto& self) { return std::tie(self.ip, self.prefix); }
};

/// One end of a stream socket: a name in the host's abstract Unix namespace, or else TCP.
struct SocketAddress {
    std::string unix_name{};
    Ip ip{};
    std::uint16_t tcp_port = 0;

    bool is_unix() const { return !unix_name.empty(); }
    std::string text() const;

    auto operator<=>(const SocketAddress&) const = default;
};

}  // namespace shunt::runtime

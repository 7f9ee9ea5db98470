#include "runtime/platform/net.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <charconv>

namespace shunt::runtime {

namespace {
constexpr std::size_t v4_offset = 12;
}

std::optional<Ip> Ip::parse(std::string_view text) {
    const std::string terminated(text);
    Ip ip = v4(0);
    if (inet_pton(AF_INET, terminated.c_str(), &ip.octets[v4_offset]) == 1) return ip;
    if (inet_pton(AF_INET6, terminated.c_str(), ip.octets.data()) == 1) return ip;
    return std::nullopt;
}

Ip Ip::v4(std::uint32_t host_order) {
    Ip ip;
    ip.octets[10] = ip.octets[11] = 0xff;
    for (std::size_t i = 0; i < 4; ++i) {
        ip.octets[v4_offset + i] = static_cast<std::uint8_t>(host_order >> (24 - 8 * i));
    }
    return ip;
}

std::string Ip::text() const {
    std::array<char, INET6_ADDRSTRLEN> text{};
    return inet_ntop(is_v4() ? AF_INET : AF_INET6, &octets[is_v4() ? v4_offset : 0], text.data(),
                     text.size());
}

bool Ip::is_v4() const {
    return std::equal(octets.begin(), octets.begin() + v4_offset, v4(0).octets.begin());
}

bool Ip::is_loopback() const {
    Ip one;
    one.octets.back() = 1;
    return is_v4() ? octets[v4_offset] == 127 : *this == one;
}

bool Ip::is_link_local() const {
    return is_v4() ? octets[v4_offset] == 169 && octets[v4_offset + 1] == 254
                   : octets[0] == 0xfe && (octets[1] & 0xc0) == 0x80;
}

std::optional<Cidr> Cidr::parse(std::string_view text) {
    const std::size_t slash = text.find('/');
    const std::optional<Ip> ip = Ip::parse(text.substr(0, slash));
    if (!ip) return std::nullopt;
    const std::uint8_t full = ip->is_v4() ? 32 : 128;
    std::uint8_t prefix = full;
    if (slash != std::string_view::npos) {
        const char* last = text.data() + text.size();
        const auto [end, error] = std::from_chars(text.data() + slash + 1, last, prefix);
        if (error != std::errc{} || end != last || prefix > full) return std::nullopt;
    }
    return Cidr{*ip, prefix};
}

std::string Cidr::text() const { return ip.text() + '/' + std::to_string(prefix); }

bool Cidr::contains(const Ip& other) const {
    if (ip.is_v4() != other.is_v4()) return false;
    int bits = prefix + (ip.is_v4() ? 96 : 0);
    for (std::size_t i = 0; bits > 0 && i < ip.octets.size(); ++i, bits -= 8) {
        if ((ip.octets[i] ^ other.octets[i]) >> std::max(0, 8 - bits) != 0) return false;
    }
    return true;
}

std::string SocketAddress::text() const {
    if (is_unix()) return '@' + unix_name;
    return (ip.is_v4() ? ip.text() : '[' + ip.text() + ']') + ':' + std::to_string(tcp_port);
}

}  // namespace shunt::runtime

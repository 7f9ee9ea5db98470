#include "actors/job/contact.hpp"

#include <fmt/core.h>
#include <sodium.h>

#include <algorithm>

namespace shunt::actors {

using runtime::Ip;

namespace {

constexpr std::uint8_t address_format = 1;
constexpr std::size_t roster_entry_bytes = 128;

// In the short form each address follows its family, and a zero ends the list.
enum Family : std::uint8_t { end_of_list = 0, v4 = 4, v6 = 6 };
using V4 = std::array<std::uint8_t, 4>;
constexpr std::size_t fixed_bytes = sizeof(Locator) + sizeof(std::uint16_t) + sizeof(Family);

/// Reads a contact. With no list to fill, it skips the addresses.
Contact read_contact(runtime::Decoder& decoder, bool with_ips) {
    Contact contact{decoder.next<Locator>(), decoder.next<std::uint16_t>()};
    for (auto family = decoder.next<Family>(); family != end_of_list;
         family = decoder.next<Family>()) {
        Ip ip = Ip::v4(0);
        if (family == v4) {
            std::ranges::copy(decoder.next<V4>(), ip.octets.end() - sizeof(V4));
        } else {
            decoder.get(ip);
        }
        if (with_ips) contact.ips.push_back(ip);
    }
    return contact;
}

}  // namespace

Secret derive_secret(std::string_view purpose, std::string_view key) {
    const runtime::Blob input = runtime::encode(std::string(purpose), std::string(key));
    Secret secret;
    crypto_generichash(reinterpret_cast<unsigned char*>(secret.data()), secret.size(),
                       reinterpret_cast<const unsigned char*>(input.data()), input.size(), nullptr,
                       0);
    return secret;
}

Locator rank_locator(const Secret& job_secret, Peer rank) {
    const std::string_view key(reinterpret_cast<const char*>(job_secret.data()), job_secret.size());
    return runtime::Decoder(derive_secret(fmt::format("rank {}", rank), key)).next<Locator>() | 1;
}

runtime::SocketAddress Contact::unix_socket() const {
    return {fmt::format("shunt-{:016x}", locator)};
}

void Contact::pack(runtime::Encoder& encoder, std::size_t most_bytes) const {
    encoder.put(locator);
    encoder.put(tcp_port);
    std::size_t room = most_bytes - fixed_bytes;
    for (const Ip& ip : ips) {
        const std::size_t size = sizeof(Family) + (ip.is_v4() ? sizeof(V4) : sizeof ip.octets);
        if (size > room) continue;
        room -= size;
        encoder.put(ip.is_v4() ? v4 : v6);
        for (const std::uint8_t octet : std::span(ip.octets).last(size - sizeof(Family)))
            encoder.put(octet);
    }
    encoder.put(end_of_list);
}

Contact Contact::unpack(runtime::Decoder& decoder) { return read_contact(decoder, true); }

Invitation::Packed Invitation::pack() const {
    runtime::Encoder encoder;
    encoder.put(address_format);
    encoder.put(secret);
    contact.pack(encoder, sizeof(Packed) - sizeof address_format - sizeof secret);
    Packed packed{};
    std::ranges::copy(encoder.take(), packed.begin());
    return packed;
}

std::optional<Invitation> Invitation::unpack(const Packed& packed) {
    runtime::Decoder decoder(packed);
    if (decoder.next<std::uint8_t>() != address_format) return std::nullopt;
    const Invitation invitation{decoder.next<Secret>(), Contact::unpack(decoder)};
    if (!decoder.good() || invitation.pack() != packed) return std::nullopt;
    return invitation;
}

runtime::Blob Roster::pack(std::span<const Contact> contacts) {
    runtime::Encoder encoder;
    for (const Contact& contact : contacts) contact.pack(encoder, roster_entry_bytes);
    return encoder.take();
}

std::optional<Roster> Roster::unpack(runtime::Blob packed, int job_size) {
    Roster roster;
    roster.packed_ = std::move(packed);
    roster.offsets_.reserve(static_cast<std::size_t>(job_size));
    runtime::Decoder decoder(roster.packed_);
    for (; roster.size_ < job_size && decoder.good(); ++roster.size_) {
        roster.offsets_.push_back(
            static_cast<std::uint32_t>(roster.packed_.size() - decoder.rest().size()));
        read_contact(decoder, false);
    }
    if (!decoder.good() || !decoder.rest().empty()) return std::nullopt;
    return roster;
}

Roster Roster::derived(const Secret& job_secret, int job_size) {
    Roster roster;
    roster.size_ = job_size;
    roster.job_secret_ = job_secret;
    return roster;
}

Locator Roster::locator(Peer rank) const {
    return job_secret_ ? rank_locator(*job_secret_, rank) : contact(rank)->locator;
}

std::optional<Contact> Roster::contact(Peer rank) const {
    if (job_secret_) return std::nullopt;
    runtime::Decoder decoder(
        ConstBytes(packed_).subspan(offsets_.at(static_cast<std::size_t>(rank))));
    return Contact::unpack(decoder);
}

}  // namespace shunt::actors

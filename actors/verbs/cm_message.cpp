#include "actors/verbs/cm_message.hpp"

namespace shunt::actors {

namespace {

struct Field {
    std::size_t offset, bytes;
};

/// Base version 1, class 7, class version 2, method Send.
constexpr std::uint32_t heading = 0x01070203;
constexpr Field heading_field{0, 4}, ticket_field{8, 8}, kind_field{16, 2};

/// The specification counts from the end of the common header.
constexpr Field body(std::size_t offset, std::size_t bytes) { return {24 + offset, bytes}; }
constexpr Field own_id = body(0, 4), their_id = body(4, 4), reason_field = body(10, 2);
constexpr Field req_number = body(32, 3), req_sequence = body(44, 3), req_mtu = body(50, 1),
                req_rate = body(91, 1);
constexpr Field rep_number = body(12, 3), rep_sequence = body(20, 3);

}  // namespace

std::string_view CmMessage::name() const {
    constexpr std::array names{"cm REQ", "cm MRA",  "cm REJ", "cm REP",
                               "cm RTU", "cm DREQ", "cm DREP"};
    return names.at(static_cast<std::size_t>(kind) - static_cast<std::size_t>(Kind::req));
}

CmMessage::Packed CmMessage::pack(bool from_dialler) const {
    Packed packed{};
    const auto put = [&](Field field, std::uint64_t value) {
        for (std::size_t i = field.bytes; i-- > 0; value >>= 8)
            packed[field.offset + i] = static_cast<std::byte>(value);
    };
    put(heading_field, heading);
    put(ticket_field, ticket);
    put(kind_field, static_cast<std::uint16_t>(kind));
    put(own_id, from_dialler ? ticket : ticket >> 32);
    if (kind != Kind::req) put(their_id, from_dialler ? ticket >> 32 : ticket);
    if (kind == Kind::req) {
        put(req_number, details.number);
        put(req_sequence, details.sequence);
        put(req_mtu, std::uint64_t{mtu} << 4);
        put(req_rate, rate);
    } else if (kind == Kind::rep) {
        put(rep_number, details.number);
        put(rep_sequence, details.sequence);
    } else if (kind == Kind::rej) {
        put(reason_field, static_cast<std::uint16_t>(reason));
    }
    return packed;
}

std::optional<CmMessage> CmMessage::unpack(ConstBytes bytes) {
    if (bytes.size() != size) return std::nullopt;
    const auto wide = [&](Field field) {
        std::uint64_t value = 0;
        for (const std::byte part : bytes.subspan(field.offset, field.bytes))
            value = value << 8 | static_cast<std::uint64_t>(part);
        return value;
    };
    const auto get = [&](Field field) { return static_cast<std::uint32_t>(wide(field)); };
    CmMessage message{static_cast<Kind>(get(kind_field)), wide(ticket_field)};
    if (get(heading_field) != heading || message.kind < Kind::req || message.kind > Kind::drep)
        return std::nullopt;
    if (message.kind == Kind::req) {
        message.details = {get(req_number), get(req_sequence)};
        message.mtu = static_cast<std::uint8_t>(get(req_mtu) >> 4);
        message.rate = static_cast<std::uint8_t>(get(req_rate) & 0x3f);
    } else if (message.kind == Kind::rep) {
        message.details = {get(rep_number), get(rep_sequence)};
    } else if (message.kind == Kind::rej) {
        message.reason = static_cast<Reason>(get(reason_field));
    }
    return message;
}

}  // namespace shunt::actors

#include "shunt/address.hpp"

#include <sodium.h>

#include "actors/job/contact.hpp"
#include "shunt/error.hpp"

namespace shunt {

namespace {

constexpr std::string_view prefix = "shunt:";
constexpr const char* spaces = " \t\r\n";
constexpr int alphabet = sodium_base64_VARIANT_URLSAFE_NO_PADDING;

/// The input may be most of a secret, so the message does not repeat it.
[[noreturn]] void reject() {
    throw Error(Errc::invalid_option,
                "this is not a shunt address; pass the whole of address().text() "
                "or address().packed(), unchanged");
}

Address::Packed parse(std::string_view text) {
    text.remove_prefix(std::min(text.size(), text.find_first_not_of(spaces)));
    if (!text.starts_with(prefix)) reject();
    text.remove_prefix(prefix.size());
    Address::Packed packed{};
    std::size_t size = 0;
    if (sodium_base642bin(reinterpret_cast<unsigned char*>(packed.data()), packed.size(),
                          text.data(), text.size(), spaces, &size, nullptr, alphabet) != 0 ||
        size != packed.size()) {
        reject();
    }
    return packed;
}

}  // namespace

Address::Address(std::string_view text) : Address(parse(text)) {}

Address::Address(const Packed& packed) : packed_(packed) {
    if (!actors::Invitation::unpack(packed)) reject();
}

std::string Address::text() const {
    std::array<char, sodium_base64_ENCODED_LEN(sizeof(Packed), alphabet)> text{};
    sodium_bin2base64(text.data(), text.size(),
                      reinterpret_cast<const unsigned char*>(packed_.data()), packed_.size(),
                      alphabet);
    return std::string(prefix) + text.data();
}

}  // namespace shunt

#pragma once

#include <array>
#include <string>
#include <string_view>

#include "shunt/basics.hpp"

namespace shunt {

/// How to reach an endpoint, with the secret that lets its holder in. Treat it as a password.
class Address {
public:
    using Packed = std::array<std::byte, 64>;

    /// Each throws `Error` if its input is not an address. Spaces around text are ignored.
    Address(std::string_view text);
    Address(const std::string& text) : Address(std::string_view(text)) {}
    Address(const char* text) : Address(std::string_view(text)) {}
    explicit Address(const Packed& packed);

    std::string text() const;
    const Packed& packed() const { return packed_; }

    bool operator==(const Address&) const = default;

private:
    Packed packed_{};
};

}  // namespace shunt

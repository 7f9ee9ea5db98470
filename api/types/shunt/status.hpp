#pragma once

#include <memory>
#include <string>

#include "shunt/basics.hpp"
#include "shunt/error.hpp"

namespace shunt {

/// A message that a probe has reserved. Only `recv(claim, ...)` can take it, once.
enum class Claim : std::uint32_t { none };

/// How a request ended.
struct [[nodiscard]] Status {
    std::error_code error{};
    /// The other end, or -1 when there is none.
    Peer peer = -1;
    Claim claim = Claim::none;
    Tag tag = 0;
    /// The size of the whole message in bytes, even when it did not fit the buffer.
    std::size_t size = 0;
    /// The sender's `.data`.
    std::uint64_t data = 0;
    /// The cause of `error` in words, when there is more to say than the code does.
    std::shared_ptr<const std::string> cause{};

    bool ok() const noexcept { return !error; }

    /// One line that names the peer and the cause.
    std::string message() const;

    /// Throws `Error` with `message()` unless the request succeeded.
    void check() const {
        if (error) [[unlikely]]
            throw Error(error, message());
    }
};

}  // namespace shunt

#pragma once

#include <algorithm>
#include <source_location>
#include <stdexcept>

#include "tests/conformance/cases.hpp"

/// What cases are written with. g++ 12 evaluates both arms of a `?:` inside a `co_await`
/// expression, so cases name such a value first.
namespace shunt::conformance {

using namespace std::chrono_literals;
using Where = std::source_location;
using Buffer = std::vector<std::byte>;

/// Every transport sends the first whole, and holds the second back until it is matched.
inline constexpr std::size_t small = 100, large = 300'007;
inline constexpr std::array small_and_large{small, large};

inline void expect(bool holds, const std::string& detail = "", Where where = Where::current()) {
    if (holds) return;
    throw std::logic_error(std::string(where.file_name()) + ':' + std::to_string(where.line()) +
                           ": not as expected " + detail);
}

inline void expect_ok(const Status& status, Where where = Where::current()) {
    if (!status.ok()) expect(false, status.message(), where);
}

inline void expect_error(const Status& status, Errc code, Where where = Where::current()) {
    if (status.error != code) expect(false, status.ok() ? "success" : status.message(), where);
}

/// Bytes that differ with the seed and with the offset.
inline Buffer pattern(std::size_t size, std::uint64_t seed) {
    Buffer buffer(size);
    std::byte* at = buffer.data();
    for (std::size_t i = 0; i < size; ++i)
        at[i] = static_cast<std::byte>((i + seed * 1021 + 1) * 0x9e3779b97f4a7c15 >> 56);
    return buffer;
}

inline bool same(ConstBytes a, ConstBytes b) {
    return a.size() == b.size() && (a.empty() || std::memcmp(a.data(), b.data(), a.size()) == 0);
}

/// The same numbers with every standard library.
struct Random {
    std::uint64_t state;
    std::uint64_t below(std::uint64_t bound) {
        state = state * 6364136223846793005 + 1442695040888963407;
        return (state >> 33) % bound;
    }
};

/// One of the two parts of a case.
struct Side {
    Endpoint& self;
    Peer other;
    bool sends;

    /// Ends once the other side has come here too, and all that it sent before has arrived.
    Task<> meet() const {
        constexpr Channel meetings = 0xffff;
        Request told = self.send(other, sends ? 1 : 0, ConstBytes{}, {.channel = meetings});
        Request heard = self.recv(other, sends ? 0 : 1, Bytes{}, {.channel = meetings});
        expect_ok(co_await heard);
        expect_ok(co_await told);
    }
};

/// A case for a sender and a receiver, which are two ranks or else two tasks of one.
inline Case two_sided(std::string name, Task<> (*play)(Side)) {
    return {std::move(name), 2, true, [play](Endpoint& self) {
                const int size = self.size();
                if (self.rank() == 0) self.spawn(play({self, size - 1, true}));
                if (self.rank() == size - 1) self.spawn(play({self, 0, false}));
                self.run();
            }};
}

}  // namespace shunt::conformance

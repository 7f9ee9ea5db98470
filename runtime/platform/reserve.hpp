#pragma once

#include <new>

#include "runtime/platform/platform.hpp"

namespace shunt::runtime {

inline constexpr const char* out_of_memory =
    "this process is out of memory; free some, or raise `ulimit -v`";

/// Memory that a plane holds back, so that it can still clean up and say why when the heap runs
/// out.
class Reserve {
public:
    explicit Reserve(Platform& platform) : platform_(platform) { refill(); }

    /// Gives the memory back to the heap. Returns false if that was done already.
    bool spend();
    bool spent() const { return !block_; }
    void refill() {
        if (!block_) block_.reset(new (std::nothrow) std::byte[block_bytes]);
    }

    /// For a small step that must happen, and that may be repeated. It gets the reserve, and then
    /// some seconds for memory to come back, before `std::bad_alloc` is let through.
    template <class Step>
    decltype(auto) insist(const Step& step) {
        for (int attempt = 0;; ++attempt) {
            try {
                return step();
            } catch (const std::bad_alloc&) {
                if (!make_room(attempt)) throw;
            }
        }
    }

    /// Throws the `Error` for a call that could not start.
    [[noreturn]] void refuse();

private:
    static constexpr std::size_t block_bytes = 96 << 10;

    bool make_room(int attempt);

    Platform& platform_;
    std::unique_ptr<std::byte[]> block_;
};

}  // namespace shunt::runtime

#pragma once

#include <cstring>
#include <memory>
#include <new>
#include <string>

#include "shunt/basics.hpp"
#include "shunt/error.hpp"

namespace shunt::cli {

/// Message buffers of one size, side by side from a page boundary, with every page touched.
class Slots {
public:
    Slots(std::size_t count, std::size_t size) : size_(size) {
        if (size > max_bytes / count)
            throw Error(Errc::invalid_option, "this workload takes a SIZE of at most " +
                                                  std::to_string(max_bytes / count) +
                                                  " bytes, which makes 2 GiB of buffers");
        memory_.reset(new (page) std::byte[count * size]());
    }

    Bytes operator[](std::size_t index) const { return {memory_.get() + index * size_, size_}; }

private:
    static constexpr std::size_t max_bytes = std::size_t{2} << 30;
    static constexpr std::align_val_t page{4096};

    struct Free {
        void operator()(std::byte* memory) const { ::operator delete[](memory, page); }
    };

    std::unique_ptr<std::byte, Free> memory_;
    std::size_t size_;
};

/// Writes `word` into every cache line.
inline void fill(Bytes payload, std::uint64_t word) {
    for (std::size_t at = 0; at + sizeof word <= payload.size(); at += 64)
        std::memcpy(payload.data() + at, &word, sizeof word);
}

/// Throws unless `fill` wrote `word`.
inline void verify(ConstBytes payload, std::uint64_t word) {
    for (std::size_t at = 0; at + sizeof word <= payload.size(); at += 64)
        if (std::memcmp(payload.data() + at, &word, sizeof word) != 0) [[unlikely]]
            throw std::runtime_error("a message arrived with the wrong contents");
}

}  // namespace shunt::cli

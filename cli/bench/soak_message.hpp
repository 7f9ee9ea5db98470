#pragma once

#include "shunt/basics.hpp"

namespace shunt::cli {

/// A message of the soak. Its size and its contents follow from where it stands in its flow, so
/// the receiver can check both.
class SoakMessage {
public:
    static constexpr std::size_t max_size = (4 << 20) + 4096;

    SoakMessage(Peer from, Peer to, Tag lane, std::uint64_t sequence);

    /// Mostly small, sometimes empty, often next to a power of two, and now and then several MiB.
    std::size_t size() const;
    /// `payload` holds `size()` bytes.
    void write(Bytes payload) const;
    bool matches(ConstBytes payload) const;

private:
    std::uint64_t word_at(std::size_t offset) const;

    std::uint64_t seed_;
};

}  // namespace shunt::cli

#include "cli/bench/soak_message.hpp"

#include <algorithm>
#include <cstring>

namespace shunt::cli {
namespace {

constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
constexpr std::size_t word_bytes = sizeof(std::uint64_t);

/// One step of SplitMix64.
std::uint64_t mix(std::uint64_t value) {
    value += golden_ratio;
    value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
    value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
    return value ^ (value >> 31);
}

}  // namespace

SoakMessage::SoakMessage(Peer from, Peer to, Tag lane, std::uint64_t sequence)
    : seed_(mix(mix(mix(mix(from) + to) + lane) + sequence)) {}

std::size_t SoakMessage::size() const {
    const std::uint64_t in_thousand = seed_ % 1000, draw = mix(seed_);
    if (in_thousand < 30) return 0;
    if (in_thousand < 650) return draw % 300;
    // Protocols change at powers of two.
    if (in_thousand < 750) return (std::size_t{8} << draw % 15) + (draw >> 32) % 3 - 1;
    if (in_thousand < 950) return draw % (20 << 10);
    if (in_thousand < 995) return draw % (300 << 10);
    return draw % (max_size + 1);
}

std::uint64_t SoakMessage::word_at(std::size_t offset) const {
    return seed_ + offset * golden_ratio;
}

void SoakMessage::write(Bytes payload) const {
    std::size_t at = 0;
    std::uint64_t word = word_at(0);
    for (; at + word_bytes <= payload.size(); at += word_bytes, word = word_at(at))
        std::memcpy(&payload[at], &word, word_bytes);
    if (at < payload.size()) std::memcpy(&payload[at], &word, payload.size() - at);
}

bool SoakMessage::matches(ConstBytes payload) const {
    if (payload.size() != size()) return false;
    std::size_t at = 0;
    std::uint64_t word = word_at(0);
    for (; at + word_bytes <= payload.size(); at += word_bytes, word = word_at(at))
        if (std::memcmp(&payload[at], &word, word_bytes) != 0) return false;
    return at == payload.size() || std::memcmp(&payload[at], &word, payload.size() - at) == 0;
}

}  // namespace shunt::cli

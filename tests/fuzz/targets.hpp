#pragma once

#include <cstdio>
#include <cstdlib>
#include <source_location>

#include "runtime/support/codec.hpp"

/// The fuzz targets. libFuzzer runs them through `libfuzzer/entry.cpp`, and every build runs their
/// seeds and past findings through `fuzz_test.cpp`.
namespace shunt::fuzz {

using runtime::Blob;

struct Target {
    std::string_view name;
    /// Returns how much of the input got through, so that a test can tell a seed from junk.
    std::size_t (*run)(ConstBytes input);
    std::vector<Blob> (*seeds)();
};

extern const Target rails_target, control_target, text_target;
inline const std::array targets{&rails_target, &control_target, &text_target};

/// A broken rule ends the process, as a sanitizer's finding does.
inline void require(bool holds, std::source_location at = std::source_location::current()) {
    if (holds) return;
    std::fprintf(stderr, "%s:%u: the requirement does not hold\n", at.file_name(), at.line());
    std::abort();
}

/// Most inputs are scripts: encoded steps, one after another.
template <class Step>
Blob script(const std::vector<Step>& steps) {
    runtime::Encoder encoder;
    for (const Step& step : steps) encoder.put(step);
    return encoder.take();
}

template <class Step, class Player>
void play(runtime::Decoder& decoder, Player& player) {
    for (auto step = decoder.next<Step>(); decoder.good(); step = decoder.next<Step>())
        std::visit(player, step);
}

}  // namespace shunt::fuzz

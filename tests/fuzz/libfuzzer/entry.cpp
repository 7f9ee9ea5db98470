// Usage: fuzz --TARGET CORPUS [-FLAG=VALUE...]      adds the target's seeds to the corpus and runs
//        fuzz --TARGET FILE...                      runs those inputs
#include <filesystem>
#include <fstream>

#include "tests/fuzz/targets.hpp"

namespace {
const shunt::fuzz::Target* chosen = nullptr;
}

// NOLINTBEGIN(readability-identifier-naming,readability-non-const-parameter): libFuzzer's
// spellings.
extern "C" int LLVMFuzzerInitialize(int* count, char*** words) {
    for (const auto* target : shunt::fuzz::targets) {
        if (*count > 2 && (*words)[1] == "--" + std::string(target->name)) chosen = target;
    }
    shunt::fuzz::require(chosen != nullptr);
    const std::filesystem::path corpus = (*words)[2];
    if (!is_directory(corpus)) return 0;
    int index = 0;
    for (const shunt::fuzz::Blob& seed : chosen->seeds()) {
        std::ofstream(corpus / ("seed-" + std::to_string(index++)), std::ios::binary)
            .write(reinterpret_cast<const char*>(seed.data()), std::ssize(seed));
    }
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    chosen->run(std::as_bytes(std::span(data, size)));
    return 0;
}
// NOLINTEND(readability-identifier-naming,readability-non-const-parameter)

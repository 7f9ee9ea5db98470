#include <catch2/catch.hpp>
#include <filesystem>
#include <fstream>
#include <random>

#include "tests/fuzz/targets.hpp"

using namespace shunt::fuzz;

TEST_CASE("each seed is understood, and its mutants break no rule") {
    const Target& target = *GENERATE(from_range(targets));
    std::mt19937 random(1);
    int index = 0;
    for (const Blob& seed : target.seeds()) {
        CAPTURE(target.name, index++);
        CHECK(target.run(seed) > 0);
        for (int i = 0; i < 50; ++i) {
            Blob mutant = seed;
            for (int j = 0; j <= i % 3; ++j)
                mutant[random() % mutant.size()] = static_cast<std::byte>(random());
            target.run(mutant);
        }
    }
}

TEST_CASE("what the fuzzer once found breaks no rule") {
    std::size_t files = 0, replayed = 0;
    for (const auto& entry :
         std::filesystem::directory_iterator(SHUNT_SOURCE_DIR "/tests/fuzz/findings")) {
        std::ifstream file(entry.path(), std::ios::binary);
        const std::string input(std::istreambuf_iterator<char>(file), {});
        ++files;
        for (const Target* target : targets) {
            if (!entry.path().filename().string().starts_with(target->name)) continue;
            target->run(std::as_bytes(std::span(input)));
            ++replayed;
        }
    }
    CHECK(files > 0);
    CHECK(replayed == files);
}

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace shunt::sim {

/// A TOML value with its line, so that only one source file compiles toml++.
struct Node {
    enum class Kind : std::uint8_t { text, number, boolean, date, list, table };

    Kind kind = Kind::table;
    /// Its key, or that of the list that holds it.
    std::string key{};
    /// For text, numbers and booleans: the value as text.
    std::string text{};
    std::vector<Node> items{};
    int line = 0;
};

/// What is wrong at a line, or with the whole file when `line` is 0.
struct FileError {
    int line = 0;
    std::string what{};
};

/// Throws `FileError`.
Node parse_document(std::string_view text);

/// The text as a TOML string.
std::string toml_string(const std::string& text);

}  // namespace shunt::sim

#include "sim/cluster/document.hpp"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>
#include <sstream>

namespace shunt::sim {

namespace {

constexpr int max_depth = 16;
/// toml++ recurses once for each part of a dotted key.
constexpr std::size_t max_line_bytes = 16 << 10;

void check_lines(std::string_view text) {
    for (int line = 1; !text.empty(); ++line) {
        const std::size_t length = std::min(text.find('\n'), text.size());
        if (length > max_line_bytes) {
            throw FileError{line, "the line is longer than the limit of 16 KiB; break it up"};
        }
        text.remove_prefix(std::min(length + 1, text.size()));
    }
}

Node convert(const toml::node& source, std::string_view key, int depth) {
    Node node{.key = std::string(key), .line = static_cast<int>(source.source().begin.line)};
    if (depth > max_depth) throw FileError{node.line, "this is nested too deeply; flatten it"};
    if (const toml::table* table = source.as_table()) {
        for (const auto& [name, value] : *table) {
            node.items.push_back(convert(value, name.str(), depth + 1));
        }
        std::ranges::stable_sort(node.items, {}, &Node::line);
    } else if (const toml::array* list = source.as_array()) {
        node.kind = Node::Kind::list;
        for (const toml::node& item : *list) node.items.push_back(convert(item, key, depth + 1));
    } else if (const auto* text = source.as_string()) {
        node.kind = Node::Kind::text;
        node.text = text->get();
    } else if (const auto* whole = source.as_integer()) {
        node.kind = Node::Kind::number;
        node.text = std::to_string(whole->get());
    } else if (const auto* real = source.as_floating_point()) {
        node.kind = Node::Kind::number;
        node.text = fmt::format("{}", real->get());
    } else if (const auto* truth = source.as_boolean()) {
        node.kind = Node::Kind::boolean;
        node.text = truth->get() ? "true" : "false";
    } else {
        node.kind = Node::Kind::date;
    }
    return node;
}

}  // namespace

std::string toml_string(const std::string& text) {
    std::ostringstream out;
    out << toml::toml_formatter(toml::value(text), toml::format_flags::allow_unicode_strings);
    return out.str();
}

Node parse_document(std::string_view text) {
    check_lines(text);
    try {
        return convert(toml::parse(text), "", 0);
    } catch (const toml::parse_error& error) {
        throw FileError{static_cast<int>(error.source().begin.line),
                        fmt::format("{}; a cluster file is TOML in UTF-8, with plain quotes around "
                                    "text and quantities, as in speed = \"25Gb/s\"",
                                    error.description())};
    }
}

}  // namespace shunt::sim

#pragma once

#include <optional>
#include <span>

#include "runtime/support/quantity.hpp"
#include "sim/cluster/document.hpp"

/// Checked reading of a document. Everything here throws `FileError`.
namespace shunt::sim {

/// One key's value.
class Value {
public:
    explicit Value(const Node& node) : node_(&node) {}

    /// Without the spaces around it, and never empty.
    std::string text() const;
    std::int64_t integer(std::int64_t least, std::int64_t most) const;
    bool boolean() const;
    /// From 0 to 1, or a percentage.
    double fraction() const;
    std::uint64_t size() const;
    Duration duration() const;
    runtime::Speed speed() const;
    /// The index of the name that it spells.
    std::size_t one_of(std::span<const std::string_view> names) const;
    /// The items of a list, or else the value itself.
    std::vector<Value> items() const;

    const Node& node() const { return *node_; }
    [[noreturn]] void fail(const std::string& why) const;

private:
    const Node* node_;
};

class Table {
public:
    /// `title` names it in messages. A key outside `keys` is an error.
    Table(const Value& value, std::string title, std::vector<std::string> keys);

    std::optional<Value> find(std::string_view key) const;
    /// `example` is the TOML of a value that the key could have.
    Value get(std::string_view key, std::string_view example) const;
    /// The items under a key that may be missing.
    std::vector<Value> items(std::string_view key) const;

    int line() const { return node_->line; }
    [[noreturn]] void fail(const std::string& why) const;

private:
    const Node* node_;
    std::string title_;
};

/// In lower case, with `-` for `_` and for spaces.
std::string plain_name(std::string_view name);

}  // namespace shunt::sim

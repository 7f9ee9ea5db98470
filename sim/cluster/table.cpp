#include "sim/cluster/table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "actors/selector/words.hpp"
#include "shunt/error.hpp"

namespace shunt::sim {

namespace {

auto quantity(const Value& value, auto parse) {
    try {
        return parse(value.text());
    } catch (const Error& error) {
        value.fail(error.what());
    }
}

std::optional<double> number_in(std::string_view text) {
    double number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    return error == std::errc{} && end == text.end() ? std::optional(number) : std::nullopt;
}

}  // namespace

std::string plain_name(std::string_view name) {
    return actors::joined(actors::split(actors::lower_case(name), " _"), "-");
}

void Value::fail(const std::string& why) const {
    throw FileError{node_->line, node_->key + ": " + why};
}

std::string Value::text() const {
    using enum Node::Kind;
    if (node_->kind == date) fail("this is a date or a time of day; put the value in quotes");
    if (node_->kind == list || node_->kind == table) fail("give one value, not a list or a table");
    std::string result(actors::trimmed(node_->text));
    if (result.empty()) fail("the value is empty; give one, or leave the key out");
    if (std::ranges::any_of(result, [](char c) { return c >= 0 && c < ' ' && c != '\t'; })) {
        fail("the value holds a control character or a line break; remove it");
    }
    return result;
}

std::int64_t Value::integer(std::int64_t least, std::int64_t most) const {
    const std::optional<double> number = number_in(text());
    if (!number || *number != std::floor(*number) || *number < static_cast<double>(least) ||
        *number > static_cast<double>(most)) {
        fail(fmt::format("'{}' will not do; give a whole number from {} to {}", text(), least,
                         most));
    }
    return static_cast<std::int64_t>(*number);
}

bool Value::boolean() const {
    const std::string word = actors::lower_case(text());
    if (word == "true" || word == "yes" || word == "on" || word == "1") return true;
    if (word == "false" || word == "no" || word == "off" || word == "0") return false;
    fail(fmt::format("'{}' will not do; write true or false", text()));
}

double Value::fraction() const {
    std::string digits = text();
    const bool percent = digits.ends_with('%');
    if (percent) digits.pop_back();
    const double part = number_in(actors::trimmed(digits)).value_or(-1) / (percent ? 100 : 1);
    if (part >= 0 && part <= 1) return part;
    fail(fmt::format("'{}' will not do; give a number from 0 to 1, or one like \"5%\"", text()));
}

std::uint64_t Value::size() const { return quantity(*this, runtime::parse_size); }
Duration Value::duration() const { return quantity(*this, runtime::parse_duration); }
runtime::Speed Value::speed() const { return quantity(*this, runtime::parse_speed); }

std::size_t Value::one_of(std::span<const std::string_view> names) const {
    const auto found = std::ranges::find(names, plain_name(text()));
    if (found != names.end()) return static_cast<std::size_t>(found - names.begin());
    fail(actors::unknown_name("value", text(),
                              std::vector<std::string>(names.begin(), names.end())));
}

std::vector<Value> Value::items() const {
    if (node_->kind != Node::Kind::list) return {*this};
    return {node_->items.begin(), node_->items.end()};
}

Table::Table(const Value& value, std::string title, std::vector<std::string> keys)
    : node_(&value.node()), title_(std::move(title)) {
    if (node_->kind != Node::Kind::table) {
        value.fail(fmt::format("{} is a table, with the keys {}", title_, actors::joined(keys)));
    }
    for (const Node& entry : node_->items) {
        if (std::ranges::count(keys, plain_name(entry.key), plain_name) == 0) {
            const char* hint =
                plain_name(entry.key) == "options" ? "; options goes above the first table" : "";
            throw FileError{entry.line,
                            fmt::format("{}: {}{}", title_,
                                        actors::unknown_name("key", entry.key, keys), hint)};
        }
        if (const Node& first = find(entry.key)->node(); &first != &entry) {
            Value(entry).fail(fmt::format("this is '{}' of line {} again; keep one spelling",
                                          first.key, first.line));
        }
    }
}

std::optional<Value> Table::find(std::string_view key) const {
    const std::string wanted = plain_name(key);
    for (const Node& entry : node_->items) {
        if (plain_name(entry.key) == wanted) return Value(entry);
    }
    return std::nullopt;
}

Value Table::get(std::string_view key, std::string_view example) const {
    if (const auto value = find(key)) return *value;
    fail(fmt::format("'{0}' is missing; add it, as in {0} = {1}", key, example));
}

std::vector<Value> Table::items(std::string_view key) const {
    const auto value = find(key);
    return value ? value->items() : std::vector<Value>{};
}

void Table::fail(const std::string& why) const { throw FileError{line(), title_ + ": " + why}; }

}  // namespace shunt::sim

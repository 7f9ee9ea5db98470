#pragma once

#include <fmt/format.h>

#include <concepts>
#include <initializer_list>
#include <string>
#include <string_view>

/// HTML and SVG in which text stays text: only a literal format or an `Html` can hold markup.
namespace shunt::sim::report {

struct Html {
    std::string source{};

    Html& operator+=(const Html& more) {
        source += more.source;
        return *this;
    }
    bool empty() const { return source.empty(); }
};

/// What stands for a value in the page. Text is escaped, and cut if it is absurdly long.
std::string embed(std::string_view text);
inline std::string embed(const Html& html) { return html.source; }
inline std::string embed(std::integral auto number) { return std::to_string(number); }
/// A coordinate, to a tenth of a pixel.
std::string embed(double number);

template <class>
using Embedded = std::string;

/// Formats like `fmt::format`, with each value embedded. Attributes must be in double quotes.
template <class... Values>
Html markup(fmt::format_string<Embedded<Values>...> format, const Values&... values) {
    return {fmt::format(format, embed(values)...)};
}

/// At most `characters` of UTF-8 text, with an ellipsis in the middle if it was longer.
std::string shorten(std::string_view text, std::size_t characters);

/// SVG text that is shortened to fit `width` pixels, and whole in its tooltip.
Html label(double x, double y, double width, std::string_view style, std::string_view text);
Html line(double x1, double y1, double x2, double y2, std::string_view style);
Html drawing(double width, double height, std::string_view description, const Html& shapes);

struct Column {
    std::string_view title{};
    bool numeric = false;
};
Html table(std::initializer_list<Column> columns, const Html& rows);

/// A remark on what a section left out, or nothing if `count` is 0.
Html left_out(std::uint64_t count, std::string_view noun, std::string_view remark = "");

}  // namespace shunt::sim::report

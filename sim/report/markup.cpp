#include "sim/report/markup.hpp"

#include <algorithm>
#include <vector>

#include "sim/report/wording.hpp"

namespace shunt::sim::report {
namespace {

constexpr std::size_t max_text_characters = 2000;
/// Of the 12-pixel monospace font of every drawing.
constexpr double character_width = 7.3;

}  // namespace

std::string embed(std::string_view text) {
    std::string escaped;
    for (const char c : shorten(text, max_text_characters)) {
        if (std::string_view("&<>\"'").find(c) != std::string_view::npos) {
            escaped += fmt::format("&#{};", static_cast<int>(c));
        } else if (static_cast<unsigned char>(c) < ' ' && c != '\n' && c != '\t') {
            escaped += ' ';
        } else {
            escaped += c;
        }
    }
    return escaped;
}

std::string embed(double number) { return fmt::format("{:.1f}", number); }

std::string shorten(std::string_view text, std::size_t characters) {
    std::vector<std::size_t> starts;
    for (std::size_t i = 0; i < text.size(); ++i) {
        if ((static_cast<unsigned char>(text[i]) & 0xc0) != 0x80) starts.push_back(i);
    }
    characters = std::max<std::size_t>(characters, 3);
    if (starts.size() <= characters) return std::string(text);
    // Names often differ only in their last characters.
    const std::size_t tail = characters / 3, head = characters - tail - 1;
    return fmt::format("{}…{}", text.substr(0, starts[head]),
                       text.substr(starts[starts.size() - tail]));
}

Html label(double x, double y, double width, std::string_view style, std::string_view text) {
    const std::string shown = shorten(text, static_cast<std::size_t>(width / character_width));
    return markup(R"(<text x="{}" y="{}" class="{}">{}{}</text>)", x, y, style, shown,
                  shown == text ? Html{} : markup("<title>{}</title>", text));
}

Html line(double x1, double y1, double x2, double y2, std::string_view style) {
    return markup(R"(<path d="M{} {}L{} {}" class="{}"/>)", x1, y1, x2, y2, style);
}

Html drawing(double width, double height, std::string_view description, const Html& shapes) {
    return markup(R"(<div class="scroll"><svg viewBox="0 0 {0} {1}" aria-label="{2}" )"
                  R"(style="max-width:{0}px;min-width:{3}px">{4}</svg></div>)"
                  "\n",
                  width, height, description, width * 0.75, shapes);
}

Html table(std::initializer_list<Column> columns, const Html& rows) {
    Html head;
    for (const Column& column : columns) {
        head += markup(R"(<th class="{}">{}</th>)", column.numeric ? "number" : "", column.title);
    }
    return markup(R"(<div class="scroll"><table><thead><tr>{}</tr></thead>)"
                  "<tbody>\n{}</tbody></table></div>\n",
                  head, rows);
}

Html left_out(std::uint64_t count, std::string_view noun, std::string_view remark) {
    if (count == 0) return {};
    return markup(R"(<p class="left-out">Left out: {}. {}</p>)", counted(count, noun), remark);
}

}  // namespace shunt::sim::report

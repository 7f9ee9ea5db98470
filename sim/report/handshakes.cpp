#include "runtime/support/quantity.hpp"
#include "sim/report/sections.hpp"
#include "sim/report/wording.hpp"

namespace shunt::sim::report {
namespace {

using Message = Result::Handshake::Message;

constexpr std::size_t max_charts = 200, max_open_charts = 6, max_messages = 32;
constexpr double width = 490, first_lifeline = 104, last_lifeline = width - 42;
constexpr double header_height = 28, row_height = 27;

/// The ranks of a handshake from left to right.
class Lifelines {
public:
    explicit Lifelines(std::span<const Message> messages) {
        for (const Message& message : messages) {
            for (const Peer rank : {message.from, message.to}) {
                if (std::ranges::count(ranks_, rank) == 0) ranks_.push_back(rank);
            }
        }
        // An end that was never identified goes last.
        std::ranges::sort(ranks_, {}, [](Peer rank) { return static_cast<unsigned>(rank); });
    }

    std::string names() const {
        std::string text;
        for (const Peer rank : ranks_) text += (text.empty() ? "" : " and ") + rank_name(rank);
        return text;
    }

    double x(Peer rank) const {
        const auto gaps = static_cast<double>(std::max<std::size_t>(ranks_.size(), 2) - 1);
        const auto index = static_cast<double>(std::ranges::find(ranks_, rank) - ranks_.begin());
        return first_lifeline + (last_lifeline - first_lifeline) * index / gaps;
    }

    Html draw(double bottom) const {
        Html shapes;
        for (const Peer rank : ranks_) {
            shapes += line(x(rank), header_height - 6, x(rank), bottom, "wire note");
            shapes += markup(R"(<rect class="box" x="{}" y="1" width="80" height="22" rx="4"/>)",
                             x(rank) - 40);
            shapes += label(x(rank), 16, 80, "middle strong", rank_name(rank));
        }
        return shapes;
    }

private:
    std::vector<Peer> ranks_;
};

/// What a fault did to it. Empty if nothing.
std::string_view mishap(const Message& message) {
    if (message.dropped) return " (dropped)";
    return message.repeated ? " (repeated)" : message.delayed ? " (delayed)" : "";
}

bool untouched(const Message& message) { return mishap(message).empty(); }

Html arrow(const Message& message, Duration start, const Lifelines& lifelines, double y) {
    const double from = lifelines.x(message.from);
    const double to = message.to == message.from ? last_lifeline : lifelines.x(message.to);
    const double back = to > from ? -1 : 1, middle = (from + to) / 2;
    Html shapes =
        label(first_lifeline - 10, y + 4, first_lifeline - 10, "end dim",
              message.time == start ? "0" : "+" + runtime::format_duration(message.time - start));
    if (message.dropped) {
        const double end = from + (to - from) * 0.8;
        shapes += line(from, y, end, y, "wire dropped");
        shapes += line(end - 4, y - 4, end + 4, y + 4, "wire");
        shapes += line(end - 4, y + 4, end + 4, y - 4, "wire");
    } else {
        shapes += line(from, y, to + 6 * back, y, "wire");
        shapes += markup(R"(<path class="solid" d="M{} {}l{} -4v8z"/>)", to, y, 9 * back);
    }
    shapes += label(middle, y - 6, std::abs(to - from) - 12, "middle",
                    message.text + std::string(mishap(message)));
    return markup(R"(<g class="message {}">{}</g>)", untouched(message) ? "" : "fault", shapes);
}

Html chart(const Result::Handshake& handshake) {
    if (handshake.messages.empty()) return {};
    const auto messages = at_most(max_messages, handshake.messages);
    const Message& first = messages.front();
    const Lifelines lifelines(messages);
    Html arrows;
    double y = header_height - 6;
    for (const Message& message : messages) {
        y += row_height;
        arrows += arrow(message, first.time, lifelines, y);
    }
    Html shapes = lifelines.draw(y + 10);
    shapes += arrows;
    const std::string title = lifelines.names();
    return markup(R"(<figure><figcaption><b>{}</b> <span class="aside">at {}</span></figcaption>)"
                  "{}{}</figure>\n",
                  title, instant(first.time), drawing(width, y + 10, "Handshake, " + title, shapes),
                  left_out(handshake.messages.size() - messages.size(), "later message"));
}

}  // namespace

Html handshakes(const Result& result) {
    if (result.handshakes.empty()) return {};
    const auto fault = std::ranges::find(result.timeline, "fault", &Result::Moment::kind);
    const Duration calm_until = fault == result.timeline.end() ? forever : fault->time;
    // Those that a fault has touched matter most, and then those that followed a fault.
    const auto calmness = [&](const Result::Handshake& handshake) {
        const std::vector<Message>& messages = handshake.messages;
        return std::pair(std::ranges::all_of(messages, untouched),
                         messages.empty() || messages.front().time < calm_until);
    };
    const auto shown = lowest(max_charts, result.handshakes, calmness);
    const auto open = lowest(max_open_charts, result.handshakes, calmness);
    Html first, rest;
    for (const std::size_t i : shown) {
        (std::ranges::binary_search(open, i) ? first : rest) += chart(result.handshakes[i]);
    }
    if (!rest.empty()) {
        rest =
            markup(R"(<details><summary>Show {}.</summary><div class="charts">{}</div></details>)",
                   counted(shown.size() - open.size(), "more handshake"), rest);
    }
    return markup(
        R"(<p class="aside">Time runs down, and counts from each one's first message.</p>)"
        R"(<div class="charts">{}</div>{}{})",
        first, rest,
        left_out(result.handshakes.size() - shown.size() + result.handshakes_left_out,
                 "other handshake"));
}

}  // namespace shunt::sim::report

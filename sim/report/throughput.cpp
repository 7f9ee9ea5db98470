#include <cmath>
#include <map>
#include <numeric>

#include "runtime/support/quantity.hpp"
#include "sim/report/sections.hpp"
#include "sim/report/wording.hpp"

namespace shunt::sim::report {
namespace {

constexpr std::size_t max_rails = 32;
constexpr double left = 100, right = page_width - 28, lane_height = 20;
constexpr double title_height = 32, plot_height = 92, axis_height = 26;
/// Moments of one lane that are closer than this many pixels share a marker.
constexpr double marker_width = 5;

/// The least of 1, 2 or 5 times a power of ten that is at least `value`.
double round_up(double value) {
    const double power = std::pow(10, std::floor(std::log10(value)));
    for (const double factor : {1, 2, 5}) {
        if (factor * power >= value) return factor * power;
    }
    return 10 * power;
}

struct TimeAxis {
    double end_ns = 1;

    double x(double ns) const { return left + (right - left) * std::clamp(ns / end_ns, 0.0, 1.0); }
    double x(Duration time) const { return x(static_cast<double>(time.count())); }

    Html draw(double y) const {
        const double step = round_up(end_ns / 10);
        const auto [unit_ns, unit] = end_ns >= 2e9   ? std::pair(1e9, "s")
                                     : end_ns >= 2e6 ? std::pair(1e6, "ms")
                                                     : std::pair(1e3, "us");
        Html shapes;
        for (int tick = 0; tick * step <= end_ns; ++tick) {
            const double at = x(tick * step);
            shapes += line(at, y, at, y + 5, "grid");
            shapes += label(at, y + 18, 90, "middle dim",
                            fmt::format("{:g} {}", tick * step / unit_ns, unit));
        }
        return shapes;
    }
};

/// Samples that are shorter than a burst of packets draw a comb, which hides the rate.
bool is_comb(const std::vector<double>& gbps) {
    constexpr int max_teeth = 8;
    if (gbps.empty()) return false;
    const double height = std::ranges::max(gbps) / 8;
    int teeth = 0;
    for (std::size_t i = 1; i + 1 < gbps.size(); ++i) {
        const auto [low, high] = std::minmax(gbps[i - 1], gbps[i + 1]);
        if (gbps[i] > high + height || gbps[i] < low - height) ++teeth;
    }
    return teeth > max_teeth;
}

std::vector<double> pairs_averaged(const std::vector<double>& gbps) {
    std::vector<double> averages((gbps.size() + 1) / 2);
    for (std::size_t i = 0; i < gbps.size(); ++i) averages[i / 2] += gbps[i] / 2;
    return averages;
}

Html plot(Result::Series series, Duration interval, const TimeAxis& axis, double top) {
    for (; is_comb(series.gbps); interval *= 2) series.gbps = pairs_averaged(series.gbps);
    const double peak = series.gbps.empty() ? 0 : std::ranges::max(series.gbps);
    const double floor = top + title_height + plot_height;
    Html shapes = line(left, floor, right, floor, "grid");
    shapes += label(left - 8, floor + 4, left, "end dim", "0");
    std::string figures = "idle";
    if (peak > 0) {
        const double step = round_up(peak / 4), steps = std::ceil(peak / step);
        const auto y = [&](double gbps) { return floor - plot_height * gbps / (step * steps); };
        for (int tick = 1; tick <= steps; ++tick) {
            shapes += line(left, y(tick * step), right, y(tick * step), "grid");
            shapes += label(left - 8, y(tick * step) + 4, left, "end dim", rate(tick * step));
        }
        Html curve = markup("M{} {}", left, floor);
        Duration end{};
        for (const double gbps : series.gbps) {
            end += interval;
            curve += markup("V{}H{}", y(gbps), axis.x(end));
        }
        shapes += markup(R"(<path class="area" d="{0}V{1}Z"/><path class="curve" d="{0}"/>)", curve,
                         floor);
        const double sum = std::accumulate(series.gbps.begin(), series.gbps.end(), 0.0);
        figures = fmt::format("mean {}, peak {} over {}",
                              rate(sum / static_cast<double>(series.gbps.size())), rate(peak),
                              runtime::format_duration(interval));
    }
    shapes += label(left, top + 23, 550, "strong halo", series.name);
    shapes += label(right, top + 23, 355, "end dim halo", figures);
    return markup(R"(<g class="rail">{}</g>)", shapes);
}

struct Marker {
    /// An index into the timeline.
    std::size_t first = 0;
    std::uint64_t count = 0;
};
/// By position.
using Lane = std::map<int, Marker>;

std::map<Meaning, Lane> lanes_of(const Result& result, const TimeAxis& axis) {
    std::map<Meaning, Lane> lanes;
    for (std::size_t i = 0; i < result.timeline.size(); ++i) {
        const Result::Moment& moment = result.timeline[i];
        const Meaning meaning = meaning_of(moment.kind);
        if (meaning > Meaning::route) continue;
        const int position = static_cast<int>(axis.x(moment.time) / marker_width);
        ++lanes[meaning].try_emplace(position, Marker{.first = i}).first->second.count;
    }
    return lanes;
}

Html draw_lane(const Result& result, Meaning meaning, const Lane& lane, const TimeAxis& axis,
               double y, double bottom) {
    constexpr std::array titles{"fault", "healed", "failure seen", "route change"};
    const std::vector<std::size_t> listed = listed_moments(result);
    Html shapes =
        label(left - 10, y + 4, left, "end", titles.at(static_cast<std::size_t>(meaning)));
    shapes += line(left, y, right, y, "grid");
    for (auto at = lane.begin(); at != lane.end(); ++at) {
        const auto [first, count] = at->second;
        const Result::Moment& moment = result.timeline[first];
        const double x = axis.x(moment.time);
        // So many lines would hide the curves.
        if (lane.size() <= 24) shapes += line(x, y, x, bottom, "marker");
        shapes += markup(
            R"(<a href="#{}"><circle class="solid" cx="{}" cy="{}" r="5"/>)"
            "<title>{}, {}: {}{}</title></a>",
            std::ranges::binary_search(listed, first) ? fmt::format("m{}", first) : "timeline", x,
            y, instant(moment.time), kind_name(moment.kind), shorten(moment.text, 200),
            count > 1 ? fmt::format(" (and {} more)", grouped(count - 1)) : "");
        const auto next = std::next(at);
        const double room =
            (next == lane.end() ? page_width : axis.x(result.timeline[next->second.first].time)) -
            x - 18;
        const std::string text = meaning <= Meaning::healed ? moment.text : kind_name(moment.kind);
        if (room >= 150 ||
            (room >= 60 && shorten(text, static_cast<std::size_t>(room / 7.5)) == text)) {
            shapes += label(x + 9, y + 4, room, "halo", text);
        }
    }
    return markup(R"(<g class="lane {}">{}</g>)", style_of(meaning), shapes);
}

}  // namespace

Html throughput(const Result& result) {
    if (result.throughput.empty()) return {};
    const auto rails = at_most(max_rails, result.throughput);
    const Duration sampled =
        result.sample_interval * static_cast<Duration::rep>(rails.front().gbps.size());
    const TimeAxis axis{
        static_cast<double>(std::max({sampled, result.virtual_time, Duration(1)}).count())};
    const auto lanes = lanes_of(result, axis);

    Html plots;
    double bottom = lane_height * static_cast<double>(lanes.size());
    for (std::size_t i = 0; i < rails.size(); ++i) {
        plots += plot(rails[i], result.sample_interval, axis, bottom);
        bottom += title_height + plot_height;
        if (i + 1 == rails.size() || i % 4 == 3) {
            plots += axis.draw(bottom);
            bottom += axis_height;
        }
    }
    Html shapes;
    double y = lane_height / 2;
    for (const auto& [meaning, lane] : lanes) {
        shapes += draw_lane(result, meaning, lane, axis, y, bottom - axis_height);
        y += lane_height;
    }
    shapes += plots;
    return markup(
        R"(<p class="aside">What arrived on all ports of one name, both directions added. )"
        "Each rail has its own scale.{}</p>{}{}",
        lanes.empty() ? "" : " A dot leads to its row of the timeline.",
        drawing(page_width, bottom, "Throughput of each rail over time", shapes),
        left_out(result.throughput.size() - rails.size(), "rail"));
}

}  // namespace shunt::sim::report

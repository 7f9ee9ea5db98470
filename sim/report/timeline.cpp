#include "sim/report/sections.hpp"
#include "sim/report/wording.hpp"

namespace shunt::sim::report {
namespace {

constexpr std::size_t max_rows = 500, max_open_rows = 24;

Meaning importance(const Result::Moment& moment) { return meaning_of(moment.kind); }

std::string who(const Result::Moment& moment) {
    if (moment.rank < 0) return moment.peer < 0 ? "" : rank_name(moment.peer);
    if (moment.peer < 0) return rank_name(moment.rank);
    return fmt::format("{} → {}", rank_name(moment.rank), moment.peer);
}

Html row(const Html& attributes, const Result::Moment& moment) {
    return markup(R"(<tr{} class="{}"><td class="number">{}</td><td class="kind">{}</td>)"
                  R"(<td class="who">{}</td><td class="what">{}</td></tr>)"
                  "\n",
                  attributes, style_of(importance(moment)), instant(moment.time),
                  kind_name(moment.kind), who(moment), moment.text);
}

Html moments(const Html& rows) {
    return table({{"Time", true}, {"Event"}, {"Who"}, {"What happened"}}, rows);
}

}  // namespace

std::vector<std::size_t> listed_moments(const Result& result) {
    return lowest(max_rows, result.timeline, importance);
}

Html timeline(const Result& result) {
    if (result.timeline.empty()) return {};
    const std::vector<std::size_t> listed = listed_moments(result);
    Html rows;
    for (const std::size_t i : listed) rows += row(markup(R"( id="m{}")", i), result.timeline[i]);
    Html body = moments(rows);
    if (listed.size() > max_open_rows) {
        Html chief;
        for (const std::size_t i : lowest(max_open_rows, result.timeline, importance)) {
            chief += row({}, result.timeline[i]);
        }
        body = markup(
            "{}<details><summary>These are the {} events that matter most. Show {} "
            "events.</summary>{}"
            "</details>",
            moments(chief), max_open_rows, listed.size(), body);
    }
    return markup(R"(<p class="aside">Time counts from when every rank had joined.</p>{}{})", body,
                  left_out(result.timeline.size() - listed.size() + result.moments_left_out,
                           "event", "Faults, failures and route changes are kept first."));
}

}  // namespace shunt::sim::report

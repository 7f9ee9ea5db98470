#include "runtime/support/quantity.hpp"
#include "sim/report/sections.hpp"
#include "sim/report/wording.hpp"

namespace shunt::sim::report {
namespace {

constexpr std::size_t max_findings = 20;

Html findings(const std::vector<std::string>& texts, std::string_view noun,
              std::string_view style) {
    if (texts.empty()) return {};
    Html items;
    const auto shown = at_most(max_findings, texts);
    for (const std::string& text : shown) items += markup("<li><b>{}:</b> {}</li>", noun, text);
    return markup(R"(<ul class="{}">{}</ul>{})", style, items,
                  left_out(texts.size() - shown.size(), noun));
}

std::uint64_t faults_in(const Result& result) {
    return static_cast<std::uint64_t>(
        std::ranges::count(result.timeline, "fault", &Result::Moment::kind));
}

Html verdict(const Result& result) {
    std::string text = result.sent == 0 ? "No message was sent"
                                        : fmt::format("{} of {} arrived", grouped(result.delivered),
                                                      counted(result.sent, "message"));
    if (result.failed != 0) {
        text += fmt::format(" and {} ended in an error", counted(result.failed, "send"));
    }
    if (const auto faults = faults_in(result)) text += ", with " + counted(faults, "fault");
    if (result.passed() && result.delivered < result.sent) {
        text += ". The missing ones broke no promise: a message may be cancelled, or its peer lost";
    }
    return markup(R"(<div id="verdict" class="{}"><p><b>{}.</b> {}.</p>{}{}</div>)",
                  result.passed() ? "passed" : "failed", result.passed() ? "Passed" : "Failed",
                  text, findings(result.failures, "failure", "fault"),
                  findings(result.warnings, "warning", "trouble"));
}

Html figure(std::string_view name, std::string_view value, std::string_view detail,
            std::string_view style = "") {
    return markup(R"(<div class="{}"><dt>{}</dt><dd>{}<small>{}</small></dd></div>)", style, name,
                  value, detail);
}

Html payload(const Result& result) {
    std::uint64_t total = 0;
    std::vector<std::string> parts;
    for (const auto& [transport, bytes] : result.bytes) {
        total += bytes;
        if (bytes != 0) parts.push_back(transport + "\u00a0" + runtime::format_size(bytes));
    }
    return figure("Payload", runtime::format_size(total), fmt::to_string(fmt::join(parts, ", ")));
}

Html damage(const Result& result) {
    const std::uint64_t total =
        result.lost + result.duplicated + result.reordered + result.corrupted;
    if (total == 0) return {};
    return figure("Broken promises", grouped(total),
                  fmt::format("{} lost, {} duplicated, {} reordered, {} corrupted",
                              grouped(result.lost), grouped(result.duplicated),
                              grouped(result.reordered), grouped(result.corrupted)),
                  "fault");
}

}  // namespace

Html summary(const Result& result) {
    std::uint64_t ranks = 0;
    for (const Result::Host& host : result.hosts) ranks += static_cast<std::uint64_t>(host.ranks);

    Html figures = figure("Ranks", grouped(ranks), "on " + counted(result.hosts.size(), "host"));
    figures += figure("Virtual time", runtime::format_duration(result.virtual_time),
                      counted(result.events, "event"));
    figures +=
        figure("Delivered", grouped(result.delivered), "of " + grouped(result.sent) + " sent",
               result.delivered < result.sent ? "trouble" : "");
    figures += damage(result);
    figures += payload(result);
    figures +=
        figure("Failovers", grouped(result.failovers), counted(result.failbacks, "failback"));
    if (result.failovers != 0) {
        figures += figure("Longest stall", runtime::format_duration(result.longest_stall),
                          runtime::format_size(result.replayed_bytes) + " replayed");
    }
    return markup("{}\n<dl id=\"figures\">{}</dl>", verdict(result), figures);
}

}  // namespace shunt::sim::report

#include "sim/report/repeats.hpp"
#include "sim/report/sections.hpp"

namespace shunt::sim {

std::string html_report(const Result& result) {
    using namespace report;
    Result concise = result;
    std::erase_if(concise.timeline,
                  [&](const Result::Moment& moment) { return repeats_an_event(result, moment); });

    Html links, sections;
    const auto add = [&](std::string_view id, std::string_view title, const Html& body) {
        if (body.empty()) return;
        links += markup(R"(<a href="#{}">{}</a>)", id, title);
        sections += markup("<section id=\"{}\"><h2>{}</h2>\n{}</section>\n", id, title, body);
    };
    add("throughput", "Throughput per rail", throughput(concise));
    add("timeline", "Timeline", timeline(concise));
    add("traffic", "Traffic", traffic(result));
    add("topology", "Topology", topology(result));
    add("ports", "Ports", ports(result));
    add("handshakes", "Handshakes", handshakes(result));

    return markup(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{0}: {1} · shunt sim</title>
<style>{2}</style>
</head>
<body>
<header><p class="aside">shunt sim · seed {3} · digest <code>{4}</code></p><h1>{0}</h1></header>
<main>
{5}
<nav>{6}</nav>
{7}</main>
</body>
</html>
)",
                  result.title, result.passed() ? "passed" : "failed", style_sheet(), result.seed,
                  result.digest, summary(result), links, sections)
        .source;
}

}  // namespace shunt::sim

#include <fmt/core.h>

#include <charconv>

#include "actors/selector/selector.hpp"
#include "actors/selector/words.hpp"
#include "cli/explain/live.hpp"
#include "cli/explain/planned.hpp"
#include "cli/option_flags.hpp"

namespace shunt::cli {

namespace {

struct Question {
    std::optional<std::string> file{};
    std::optional<RankPair> pair{};
    bool json = false, everything = false;
};

RankPair parse_pair(const std::string& text) {
    const std::vector<std::string> words = actors::split(text);
    const auto rank = [&](std::size_t index) {
        const std::string_view word = words.size() == 2 ? words[index] : std::string_view();
        Peer number = -1;
        if (std::from_chars(word.begin(), word.end(), number).ptr != word.end() || number < 0) {
            actors::refuse(fmt::format("--pair: '{}' is not two ranks; write it like 0,2", text));
        }
        return number;
    };
    return {rank(0), rank(1)};
}

int answer(const Question& question, const Options& options) {
    const std::optional<Report> report = question.file
                                             ? explain_file(*question.file, options, question.pair)
                                             : explain_job(options, question.pair);
    if (!report) return exit_success;
    for (const std::string& notice : report->notices) fmt::print(stderr, "shunt: {}\n", notice);
    fmt::print("{}", question.json ? as_json(*report) : as_text(*report, question.everything));
    if (report->works()) return exit_success;

    std::fflush(stdout);
    if (const PairRoute& worst = report->groups.front().example; !worst.works()) {
        fmt::print(stderr, "shunt: no route between ranks {} and {}{}\n", worst.from, worst.to,
                   question.json ? ": " + actors::why_no_route(worst.route) : "");
    }
    return exit_failure;
}

}  // namespace

Command explain_command() {
    const auto question = std::make_shared<Question>();
    const auto options = std::make_shared<Options>();
    Command command{
        .name = "explain",
        .summary = "Show the route of each pair of ranks, and why",
        .arguments = {{"FILE", "FILE", "A cluster file. Without one, the launcher's live job",
                       [question](const auto& words) { question->file = words[0]; }},
                      {"--pair", "A,B", "Only the route from rank A to rank B",
                       [question](const auto& words) { question->pair = parse_pair(words[0]); }},
                      {"--json", "", "Print JSON",
                       [question](const auto&) { question->json = true; }, 0},
                      {"--all", "", "Do not cut a long table to one screen",
                       [question](const auto&) { question->everything = true; }, 0}},
        .run = [question, options](const auto&) { return answer(*question, *options); }};
    add_option_flags(command, options);
    return command;
}

}  // namespace shunt::cli

#include "cli/command.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/status/report.hpp"
#include "cli/values.hpp"

namespace shunt::cli {

namespace {

/// The kernel's PID_MAX_LIMIT.
constexpr int highest_pid = 1 << 22;

struct Question {
    pid_t pid = 0;
    bool json = false;
    Duration patience = std::chrono::seconds(3);
};

int show_status(const Question& question) {
    const ProcessStatus status = ask_process(question.pid, question.patience);
    fmt::print("{}", question.json ? as_json(status) : as_text(status));
    const bool answered = !status.endpoints.empty() &&
                          std::ranges::all_of(status.endpoints, [](const EndpointStatus& endpoint) {
                              return endpoint.snapshot.has_value();
                          });
    return answered ? exit_success : exit_failure;
}

}  // namespace

Command status_command() {
    const auto question = std::make_shared<Question>();
    return {.name = "status",
            .summary = "Show what a running process is waiting for, its routes and its counters",
            .arguments = {{"PID", "PID", "A process of yours that has an endpoint open",
                           [question](const auto& words) {
                               question->pid = parse_count("PID", words[0], highest_pid);
                           },
                           1, true},
                          {"--json", "", "Print JSON",
                           [question](const auto&) { question->json = true; }, 0},
                          {"--timeout", "TIME", "How long to wait for an answer (default 3 s)",
                           [question](const auto& words) {
                               question->patience = parse_seconds("--timeout", words[0]);
                           }}},
            .run = [question](const auto&) { return show_status(*question); }};
}

}  // namespace shunt::cli

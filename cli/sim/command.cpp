#include <fmt/core.h>

#include <charconv>
#include <fstream>

#include "actors/selector/settings.hpp"
#include "actors/selector/words.hpp"
#include "cli/option_flags.hpp"
#include "cli/sim/json.hpp"
#include "cli/values.hpp"
#include "runtime/support/quantity.hpp"

namespace shunt::cli {

namespace {

using Words = std::vector<std::string>;

constexpr int most_seeds = 100'000'000;
constexpr std::size_t most_failures_shown = 10;

struct Order {
    std::string file{};
    std::optional<std::string> report{};
    std::optional<int> seeds{};
    sim::RunOptions run{};
    bool json = false;
    /// The options as they were typed, for the command that replays a seed.
    Words flags{};
};

std::uint64_t parse_seed(const std::string& text) {
    const std::string word = plain_word(text);
    std::uint64_t seed = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), seed);
    if (error != std::errc{} || end != word.data() + word.size())
        actors::refuse(fmt::format("--seed takes a whole number below 2^64, not '{}'", text));
    return seed;
}

sim::Chaos parse_chaos(const Words& words) {
    if (words.empty()) return sim::Chaos::faults;
    if (plain_word(words[0]) == "kill") return sim::Chaos::kill;
    actors::refuse(fmt::format("write --chaos or --chaos=kill, not '--chaos={}'", words[0]));
}

std::string shell_word(const std::string& word) {
    const auto plain = [](unsigned char letter) {
        return std::isalnum(letter) != 0 ||
               std::string_view("-_./,:=+").find(char(letter)) != std::string::npos;
    };
    if (!word.empty() && std::ranges::all_of(word, plain)) return word;
    std::string quoted = "'";
    for (const char letter : word) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
    return quoted + "'";
}

std::string replay_command(const Order& order, std::uint64_t seed) {
    std::string command = "shunt sim " + shell_word(order.file);
    for (const std::string& word : order.flags) command += ' ' + shell_word(word);
    if (order.run.chaos != sim::Chaos::off)
        command += order.run.chaos == sim::Chaos::kill ? " --chaos=kill" : " --chaos";
    return fmt::format("{} --seed {}", command, seed);
}

void write_report(const std::string& path, const sim::Result& result) {
    std::ofstream file(path);
    if (file << sim::html_report(result) << std::flush) return;
    actors::refuse(
        fmt::format("--report: cannot write {}: {}", path, std::generic_category().message(errno)));
}

int run_one(sim::Simulation& simulation, const Order& order) {
    const sim::Result result = simulation.run(order.run);
    fmt::print("{}", order.json ? as_json(result) : sim::text_report(result));
    std::fflush(stdout);
    if (order.json) {
        for (const std::string& line : result.warnings)
            fmt::print(stderr, "shunt: warning: {}\n", line);
        for (const std::string& line : result.failures) fmt::print(stderr, "shunt: {}\n", line);
    }
    if (order.report) write_report(*order.report, result);
    return result.passed() ? exit_success : exit_failure;
}

void print_summary(const Sweep& sweep) {
    const sim::Result& total = sweep.total;
    fmt::print(
        "{} seeds: {} passed, {} failed, {} replayed unacknowledged data\n"
        "{} messages sent, {} delivered; {} failovers, {} failbacks, longest stall {}\n",
        sweep.seeds, sweep.seeds - sweep.failures.size(), sweep.failures.size(),
        sweep.replaying_seeds, total.sent, total.delivered, total.failovers, total.failbacks,
        runtime::format_duration(total.longest_stall));
    for (std::size_t shown = 0; const auto& [seed, failure] : sweep.failures) {
        if (shown++ < most_failures_shown) fmt::print("Seed {}: {}\n", seed, failure);
    }
}

int run_many(sim::Simulation& simulation, const Order& order, int count) {
    if (order.report) actors::refuse("--report shows one run; give --seed N instead of --seeds");
    const Sweep sweep = run_seeds(simulation, order.run, count);
    const std::string replay =
        sweep.failures.empty() ? "" : replay_command(order, sweep.failures.begin()->first);
    order.json ? fmt::print("{}", as_json(sweep, replay)) : print_summary(sweep);
    if (replay.empty()) return exit_success;
    fmt::print(order.json ? stderr : stdout, "Replay the first failure with: {}\n", replay);
    return exit_failure;
}

}  // namespace

Command sim_command() {
    const auto order = std::make_shared<Order>();
    Command command{
        .name = "sim",
        .summary = "Run a cluster file's traffic and faults in virtual time",
        .arguments = {{"FILE", "FILE", "A cluster file",
                       [order](auto& words) { order->file = words[0]; }, 1, true},
                      {"--seed", "N",
                       "Decides chaos, delays and the order of threads. 1 by default",
                       [order](auto& words) { order->run.seed = parse_seed(words[0]); }},
                      {"--seeds", "COUNT", "Run this many seeds from --seed on, on every core",
                       [order](auto& words) {
                           order->seeds = parse_count("--seeds", words[0], most_seeds);
                       }},
                      {"--chaos", "kill", "Add faults that heal. --chaos=kill also kills a rank",
                       [order](auto& words) { order->run.chaos = parse_chaos(words); }, 0},
                      {"--json", "", "Print JSON", [order](auto&) { order->json = true; }, 0},
                      {"--report", "X.html", "Write the run as one HTML page",
                       [order](auto& words) { order->report = words[0]; }}},
        .run = [order](const auto&) {
            sim::Simulation simulation = sim::Simulation::from_file(order->file);
            return order->seeds ? run_many(simulation, *order, *order->seeds)
                                : run_one(simulation, *order);
        }};
    const std::size_t own = command.arguments.size();
    add_option_flags(command, {order, &order->run.options});
    for (Command::Argument& flag : std::span(command.arguments).subspan(own)) {
        flag.set = [order, name = flag.name, set = flag.set](const Words& words) {
            set(words);
            order->flags.push_back(name);
            order->flags.insert(order->flags.end(), words.begin(), words.end());
        };
    }
    return command;
}

}  // namespace shunt::cli

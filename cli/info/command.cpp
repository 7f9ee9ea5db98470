#include <fmt/core.h>

#include "actors/selector/selector.hpp"
#include "actors/selector/settings.hpp"
#include "actors/selector/words.hpp"
#include "actors/transport/ofi_hubs.hpp"
#include "cli/info/host_facts.hpp"
#include "cli/option_flags.hpp"
#include "sim/cluster/writer.hpp"

namespace shunt::cli {

namespace {

struct Form {
    bool json = false, toml = false;
};

int show_host(const Form& form, const Options& options) {
    if (form.json && form.toml) actors::refuse("--json contradicts --toml; give one of them");
    const actors::Settings settings = actors::resolve_settings(options, process_variable);
    const auto platform = runtime::linux_platform();
    actors::Card card{.host_name = platform->identity().host_name,
                      .ports = platform->ports(),
                      .transports = actors::live_transports({}),
                      .policy = settings.policy};
    actors::check_ofi_provider(*platform, card);
    for (const auto& lines : {settings.notices, actors::unmet_wishes(card)}) {
        for (const std::string& line : lines) fmt::print(stderr, "shunt: {}\n", line);
    }
    if (form.toml) {
        fmt::print("{}", sim::host_as_cluster_file(card.host_name, card.ports));
    } else {
        fmt::print("{}", form.json ? host_as_json(card) : host_as_text(card));
    }
    return exit_success;
}

}  // namespace

Command info_command() {
    const auto form = std::make_shared<Form>();
    const auto options = std::make_shared<Options>();
    Command command{
        .name = "info",
        .summary = "Show this host's ports and transports, and why any is unusable",
        .arguments = {{"--json", "", "Print JSON", [form](const auto&) { form->json = true; }, 0},
                      {"--toml", "", "Print a cluster file of this host",
                       [form](const auto&) { form->toml = true; }, 0}},
        .run = [form, options](const auto&) { return show_host(*form, *options); }};
    add_option_flags(command, options);
    return command;
}

}  // namespace shunt::cli

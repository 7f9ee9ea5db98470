#include "cli/misspellings.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "actors/selector/option_table.hpp"
#include "actors/selector/words.hpp"

namespace shunt::cli {

namespace {

std::optional<std::string> near_miss(const std::string& typed,
                                     const std::vector<std::string>& valid) {
    return std::ranges::find(valid, typed) != valid.end() ? std::nullopt
                                                          : actors::nearest(typed, valid);
}

}  // namespace

std::optional<std::string> misspelt_word(const std::vector<Command>& commands,
                                         const std::string& chosen,
                                         const std::vector<std::string>& words) {
    std::vector<std::string> valid;
    for (const Command& command : commands) {
        if (chosen.empty()) valid.push_back(command.name);
        if (command.name != chosen) continue;
        for (const Command::Argument& argument : command.arguments) {
            for (std::string& flag : actors::split(argument.name)) valid.push_back(std::move(flag));
        }
    }
    for (const std::string& word : words) {
        if (!chosen.empty() && !word.starts_with('-')) continue;
        const std::string typed = word.substr(0, word.find('='));
        if (const auto meant = near_miss(typed, valid)) {
            return fmt::format("unknown {} '{}' (did you mean '{}'?)",
                               chosen.empty() ? "command" : "flag", typed, *meant);
        }
    }
    return std::nullopt;
}

void warn_of_misspelt_variables() {
    constexpr std::string_view prefix = "SHUNT_";
    if (std::getenv("SHUNT_RANK") != nullptr) return;
    std::vector<std::string> valid{"rank", "size", "root", "key"};
    for (const actors::OptionSpec& option : actors::option_table()) {
        valid.push_back(actors::lower_case(option.variable().substr(prefix.size())));
    }
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string_view setting = *entry, name = setting.substr(0, setting.find('='));
        if (!name.starts_with(prefix)) continue;
        std::optional<std::string> meant =
            near_miss(actors::lower_case(name.substr(prefix.size())), valid);
        if (!meant) continue;
        std::ranges::transform(*meant, meant->begin(), [](unsigned char letter) {
            return static_cast<char>(std::toupper(letter));
        });
        fmt::print(stderr, "shunt: {} has no effect (did you mean {}{}?)\n", name, prefix, *meant);
    }
}

}  // namespace shunt::cli

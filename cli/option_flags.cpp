#include "cli/option_flags.hpp"

#include <cstdlib>

#include "actors/selector/option_table.hpp"
#include "actors/selector/settings.hpp"

namespace shunt::cli {

void add_option_flags(Command& command, const std::shared_ptr<Options>& options) {
    for (const actors::OptionSpec& spec : actors::option_table()) {
        command.arguments.push_back(
            {.name = spec.flag(),
             .value_name = std::string(spec.value_name),
             .help = std::string(spec.help),
             .set = [&spec, options](const auto& words) { spec.set(*options, words); },
             .values = spec.values()});
    }
}

std::optional<std::string> process_variable(const std::string& name) {
    const char* value = std::getenv(name.c_str());
    return value == nullptr ? std::nullopt : std::optional<std::string>(value);
}

std::vector<std::pair<std::string, std::string>> option_variables(const Options& options) {
    return actors::child_variables(options, {}, process_variable);
}

}  // namespace shunt::cli

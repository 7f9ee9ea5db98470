#include "actors/selector/choices.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "actors/selector/mca.hpp"
#include "actors/selector/option_table.hpp"
#include "actors/selector/words.hpp"
#include "runtime/support/quantity.hpp"

namespace shunt::actors {

namespace {

void add_mca(std::vector<Choice>& choices, std::string_view name, std::string_view value,
             Origin origin) {
    choices.push_back({lower_case(trimmed(name)), true, std::string(trimmed(value)), origin});
}

void add_fields(std::vector<Choice>& choices, const Options& options, Origin origin) {
    for (const OptionSpec& spec : option_table()) {
        std::optional<std::string> value;
        if (const auto* text = std::get_if<OptionSpec::TextField>(&spec.field)) {
            value = options.**text;
        } else if (const auto* time = std::get_if<OptionSpec::TimeField>(&spec.field)) {
            if (options.**time)
                value = runtime::exact_duration(std::min(*(options.**time), longest_timeout));
        }
        if (!value) continue;
        choices.push_back({std::string(spec.name), false, std::string(trimmed(*value)), origin});
    }
    for (const auto& [name, value] : options.mca) add_mca(choices, name, value, origin);
}

void add_mca_variable(std::vector<Choice>& choices, std::string_view text) {
    for (const std::string& entry : split(text, ";\n")) {
        const std::size_t end = entry.find_first_of("= \t");
        if (end == std::string::npos) {
            refuse(
                fmt::format("SHUNT_MCA gives '{}' no value; write it like "
                            "'btl=tcp,self;btl_tcp_if_include=ib0'",
                            entry));
        }
        const std::size_t start = std::min(entry.size(), entry.find_first_not_of("= \t", end));
        add_mca(choices, entry.substr(0, end), entry.substr(start), Origin::variable);
    }
}

void add_variables(std::vector<Choice>& choices, const Variables& variables) {
    for (const OptionSpec& spec : option_table()) {
        const std::string value(trimmed(variables(spec.variable()).value_or("")));
        if (spec.name == "mca") {
            add_mca_variable(choices, value);
        } else if (!value.empty()) {
            choices.push_back({std::string(spec.name), false, value, Origin::variable});
        }
    }
}

bool same_name(const Choice& a, const Choice& b) { return a.mca == b.mca && a.name == b.name; }

bool rivals(const Choice& a, const Choice& b) {
    return same_name(a, b) || a.meaning() == b.meaning();
}

/// Exclusions add up, and so do Open MPI's two lists of transports.
bool add_up(const Choice& a, const Choice& b) {
    return !same_name(a, b) && (a.meaning() == "disable" || (a.mca && b.mca));
}

}  // namespace

std::string Choice::option() const {
    if (origin != Origin::variable) return mca ? "--mca " + name : option_spec(name).flag();
    return mca ? "SHUNT_MCA " + name : option_spec(name).variable();
}

std::string Choice::text() const {
    return option() + (origin == Origin::variable ? '=' : ' ') + value;
}

std::string Choice::cited() const {
    return origin == Origin::file ? text() + " (in the file's options)" : text();
}

std::string Choice::meaning() const { return mca ? mca_meaning(name, value) : name; }

void contradiction(const Choice& one, const Choice& other, const std::string& why) {
    refuse(fmt::format("{} contradicts {}: {}; drop one of them", one.cited(), other.cited(), why));
}

std::vector<Choice> gather_choices(const Options& options, const Options& file,
                                   const Variables& variables) {
    std::vector<Choice> all, kept;
    add_fields(all, options, Origin::flag);
    add_fields(all, file, Origin::file);
    add_variables(all, variables);

    for (const Choice& choice : all) {
        const auto settles = [&](const Choice& earlier) {
            if (!rivals(earlier, choice)) return false;
            if (earlier.origin != choice.origin) return true;
            if (add_up(earlier, choice)) return false;
            if (same_name(earlier, choice) && earlier.value == choice.value) return true;
            contradiction(earlier, choice, "they set the same thing");
        };
        if (std::ranges::none_of(kept, settles)) kept.push_back(choice);
    }
    // An empty value has beaten the weaker ones, and leaves the default.
    std::erase_if(kept, [](const Choice& choice) { return split(choice.value).empty(); });
    return kept;
}

std::vector<std::pair<std::string, std::string>> variables_for(std::span<const Choice> choices,
                                                               const Variables& inherited) {
    std::vector<std::pair<std::string, std::string>> variables;
    for (const OptionSpec& spec : option_table()) {
        std::vector<std::string> parts;
        for (const Choice& choice : choices) {
            if (choice.mca && spec.name == "mca") {
                std::ranges::replace(parts.emplace_back(choice.name + '=' + choice.value), ';',
                                     ',');
            } else if (!choice.mca && choice.name == spec.name) {
                parts.push_back(choice.value);
            }
        }
        if (!parts.empty() || inherited(spec.variable())) {
            variables.emplace_back(spec.variable(), joined(parts, ";"));
        }
    }
    return variables;
}

}  // namespace shunt::actors

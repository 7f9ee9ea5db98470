#include "actors/selector/mca.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "actors/selector/option_table.hpp"
#include "actors/selector/words.hpp"
#include "shunt/error.hpp"

namespace shunt::actors {

namespace {

struct Parameter {
    std::string_view name;
    /// The option that means the same, if one does.
    std::string_view option{};
};

constexpr std::array parameters{Parameter{"btl", "enable"},
                                Parameter{"mtl", "enable"},
                                Parameter{"btl_tcp_if_include"},
                                Parameter{"btl_tcp_if_exclude"},
                                Parameter{"oob_tcp_if_include", "control-interface"},
                                Parameter{"oob_tcp_if_exclude"},
                                Parameter{"btl_openib_if_include"},
                                Parameter{"btl_openib_if_exclude"},
                                Parameter{"btl_openib_cpc_include", "handshake"},
                                Parameter{"btl_openib_cpc_exclude"}};

constexpr std::array<std::string_view, 9> foreign_components{
    "uct", "smcuda", "ugni", "portals4", "portals", "mx", "gm", "udapl", "scif"};

const Parameter* find_parameter(std::string_view name) {
    const auto* found = std::ranges::find(parameters, name, &Parameter::name);
    return found == parameters.end() ? nullptr : found;
}

std::string no_effect(const Choice& choice) {
    std::string notice = choice.cited() + " has no effect on shunt";
    if (names_mxm(lower_case(choice.value))) return notice + ": " + mxm_advice;
    std::vector<std::string> names;
    names.reserve(parameters.size());
    for (const Parameter& parameter : parameters) names.emplace_back(parameter.name);
    if (choice.name == "btl_openib_receive_queues")
        return notice + "; for XRC use --handshake xoob";
    // Open MPI's own short names, such as pml, are a letter or two from btl and mtl.
    const auto near = choice.name.size() > 3 ? nearest(choice.name, names) : std::nullopt;
    return near ? fmt::format("{}; did you mean '{}'?", notice, *near) : notice;
}

std::string equivalent_networks(const Choice& choice, const Registry& registry) {
    std::vector<std::string> ignored, names;
    for (const NetworkPattern& pattern : mca_networks(choice, registry, ignored)) {
        const std::string name = pattern.transport + pattern.qualifier;
        if (pattern.type == "self") continue;
        names.push_back(name.empty() ? pattern.type : name);
    }
    if (names.empty()) return {};
    if (choice.meaning() == "disable") return "SHUNT_DISABLE=" + joined(names, ",");
    const bool no_shm = choice.name == "btl" && std::ranges::count(names, "shm") == 0;
    return "SHUNT_ENABLE=" + joined(names, ",") + (no_shm ? " SHUNT_DISABLE=shm" : "");
}

std::string equivalent(const Parameter& parameter, const std::string& value,
                       const Registry& registry) {
    const Choice choice{std::string(parameter.name), true, value};
    if (parameter.option == "enable") {
        try {
            if (auto plain = equivalent_networks(choice, registry); !plain.empty()) return plain;
        } catch (const Error& error) {
            return fmt::format("SHUNT_ENABLE, but not with this value ({})", error.what());
        }
    } else if (!parameter.option.empty()) {
        return option_spec(parameter.option).variable() + '=' + value;
    }
    return fmt::format("SHUNT_MCA='{}={}'", parameter.name, value);
}

}  // namespace

std::string mca_meaning(const std::string& name, std::string_view value) {
    const Parameter* parameter = find_parameter(name);
    if (parameter == nullptr || parameter->option.empty()) return "mca " + name;
    const bool inverted = parameter->option == "enable" && value.starts_with('^');
    return std::string(inverted ? "disable" : parameter->option);
}

std::vector<NetworkPattern> mca_networks(const Choice& choice, const Registry& registry,
                                         std::vector<std::string>& notices) {
    const bool excludes = choice.value.starts_with('^');
    const std::string list = lower_case(choice.value).substr(excludes ? 1 : 0);
    if (list.find('^') != std::string::npos) {
        refuse("a ^ goes only at the start, where it excludes the whole list");
    }
    std::vector<NetworkPattern> patterns;
    for (const std::string& item : split(list)) {
        if (excludes && names_mxm(item)) continue;
        if (std::ranges::count(foreign_components, item) != 0) {
            if (excludes) continue;
            notices.push_back(fmt::format("{}: shunt has no {} transport", choice.cited(), item));
        } else if (item == "openib") {
            patterns.push_back({.transport = "verbs", .typed = item});
        } else if (item == "psm2") {
            patterns.push_back({.qualifier = "psm", .typed = item});
        } else if (item == "ofi" && excludes) {
            // In Open MPI this leaves the psm and usnic components alone.
            patterns.push_back({.qualifier = "ofi", .typed = item});
        } else {
            patterns.push_back(registry.parse(item));
        }
    }
    return patterns;
}

std::vector<std::string> mca_notices(std::span<const Choice> choices, const Variables& variables,
                                     const Registry& registry) {
    std::vector<std::string> notices;
    for (const Choice& choice : choices) {
        if (choice.mca && find_parameter(choice.name) == nullptr) {
            notices.push_back(no_effect(choice));
        }
    }
    for (const Parameter& parameter : parameters) {
        const std::string variable = fmt::format("OMPI_MCA_{}", parameter.name);
        const std::string value(trimmed(variables(variable).value_or("")));
        const std::string meaning = mca_meaning(std::string(parameter.name), value);
        const auto covers = [&](const Choice& choice) { return choice.meaning() == meaning; };
        if (value.empty() || std::ranges::any_of(choices, covers)) continue;
        notices.push_back(fmt::format("{}={} steers Open MPI, not shunt; the equivalent is {}",
                                      variable, value, equivalent(parameter, value, registry)));
    }
    return notices;
}

}  // namespace shunt::actors

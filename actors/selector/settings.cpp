#include "actors/selector/settings.hpp"

#include <algorithm>
#include <charconv>

#include "actors/selector/mca.hpp"
#include "actors/selector/rules.hpp"
#include "runtime/ofi/provider.hpp"
#include "runtime/support/quantity.hpp"

namespace shunt::actors {

namespace {

void set_rate(Settings& settings, const std::string& value) {
    const std::string word = lower_case(value);
    if (word == "auto" || word == "on") return;
    if (word == "off") {
        settings.policy.negotiate_rate = false;
        return;
    }
    try {
        settings.policy.rate_cap = runtime::parse_speed(value).signalling;
    } catch (const Error& error) {
        refuse(std::string(error.what()) + ", or say auto or off");
    }
}

void set_tcp_ports(Settings& settings, const std::string& value) {
    const auto number = [](std::string_view text) {
        text = trimmed(text);
        std::uint16_t port = 0;
        const auto [end, error] = std::from_chars(text.begin(), text.end(), port);
        if (error != std::errc{} || end != text.end() || port == 0) {
            refuse("give one TCP port or a range of them from 1 to 65535, such as 7000-7015");
        }
        return port;
    };
    const std::size_t dash = value.find_first_of("-:");
    settings.first_tcp_port = number(value.substr(0, dash));
    settings.last_tcp_port = number(dash == std::string::npos ? value : value.substr(dash + 1));
    if (settings.first_tcp_port > settings.last_tcp_port) refuse("put the lower port first");
}

std::string provider_name(const std::string& value) {
    std::string name = lower_case(value);
    if (name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-;") != std::string::npos)
        refuse("name one provider as `fi_info -l` lists it, such as psm2 or tcp");
    if (runtime::has_layer(name, "shunt"))
        refuse("that is shunt's own provider, which cannot carry shunt; name another, such as tcp");
    return name;
}

std::uint32_t context_count(const std::string& value) {
    std::uint32_t count = Policy().max_contexts;
    if (lower_case(value) == "all") return count;
    const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), count);
    if (error != std::errc{} || end != value.data() + value.size())
        refuse("give a whole number from 0, such as 8, or say all");
    return count;
}

Duration timeout(const std::string& value) {
    const Duration duration = runtime::parse_duration(value);
    if (duration == Duration::zero()) refuse("give a time above zero, such as 30s");
    return std::min(duration, longest_timeout);
}

runtime::LogLevel log_level(const std::string& value) {
    const std::vector<std::string> levels{"debug", "info", "warning", "error", "off"};
    const std::string word = lower_case(value);
    const auto level = std::ranges::find(levels, word == "warn" ? "warning" : word);
    if (level == levels.end()) refuse(unknown_name("level", value, levels));
    return static_cast<runtime::LogLevel>(level - levels.begin());
}

Settings settle(std::vector<Choice> choices, const Registry& registry) {
    Settings settings;
    settings.policy.networks = network_rules(choices, registry, settings.notices);
    settings.policy.ports = port_rules(choices);
    set_handshakes(settings.policy, choices);
    for (const Choice& choice : choices) {
        read_choice(choice, [&, meaning = choice.meaning()](const std::string& value) {
            if (meaning == "rate") set_rate(settings, value);
            if (meaning == "ofi-provider") settings.policy.ofi_provider = provider_name(value);
            if (meaning == "max-contexts") settings.policy.max_contexts = context_count(value);
            if (meaning == "ports") set_tcp_ports(settings, value);
            if (meaning == "peer-timeout") settings.peer_timeout = timeout(value);
            if (meaning == "join-timeout") settings.join_timeout = timeout(value);
            if (meaning == "log") settings.log_level = log_level(value);
        });
    }
    settings.choices = std::move(choices);
    return settings;
}

/// Takes each word of a variable's list that is like no known name for a transport's.
void assume_own_transports(Registry& registry, std::span<const Choice> choices) {
    for (const Choice& choice : choices) {
        if (choice.origin != Origin::variable) continue;
        if (choice.name != "enable" && choice.name != "disable") continue;
        for (const std::string& item : split(lower_case(choice.value))) {
            const std::vector<std::string> parts = split(item, ":");
            if (parts.empty() || names_mxm(parts.back())) continue;
            if (nearest(parts.back(), registry.names())) continue;
            registry.add({registry.add_type(parts.front()), parts.back(), parts.back()});
        }
    }
}

}  // namespace

Settings resolve_settings(const Options& options, const Variables& variables) {
    return resolve_settings(options, {}, variables);
}

Settings resolve_settings(const Options& options, const Options& file, const Variables& variables) {
    const Registry registry = Registry::with(options.transports);
    Settings settings = settle(gather_choices(options, file, variables), registry);
    for (std::string& notice : mca_notices(settings.choices, variables, registry)) {
        settings.notices.push_back(std::move(notice));
    }
    return settings;
}

std::vector<std::pair<std::string, std::string>> child_variables(const Options& options,
                                                                 const Options& file,
                                                                 const Variables& variables) {
    std::vector<Choice> choices = gather_choices(options, file, variables);
    Registry registry = Registry::with(options.transports);
    assume_own_transports(registry, choices);
    return variables_for(settle(std::move(choices), registry).choices, variables);
}

}  // namespace shunt::actors

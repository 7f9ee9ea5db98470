#include "actors/selector/option_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "actors/selector/words.hpp"
#include "runtime/support/quantity.hpp"
#include "shunt/error.hpp"

namespace shunt::actors {

namespace {

constexpr std::array table{
    OptionSpec{
        "enable", &Options::enable, "LIST",
        "Only these networks for data, and shm: eth, ib, opa, TYPE:QUALIFIER or a transport"},
    OptionSpec{"disable", &Options::disable, "LIST", "All networks but these for data"},
    OptionSpec{"interface", &Options::interface, "LIST",
               "Only these ports, by name, device, glob or CIDR, for data and control"},
    OptionSpec{"exclude-interface", &Options::exclude_interface, "LIST", "All ports but these"},
    OptionSpec{"control-interface", &Options::control_interface, "LIST",
               "Ports for control alone (default: Ethernet first)"},
    OptionSpec{"handshake", &Options::handshake, "LIST",
               "The verbs handshakes to try, in order: rdmacm, cm, oob, xoob"},
    OptionSpec{"rate", &Options::rate, "auto|off|SPEED",
               "Rate negotiation on verbs rails: on, off, or on with a cap such as 10Gb/s"},
    OptionSpec{"ofi-provider", &Options::ofi_provider, "NAME",
               "The libfabric provider for ofi (default: that of a PSM or usNIC adapter)"},
    OptionSpec{"max-contexts", &Options::max_contexts, "N",
               "The most PSM contexts that the job takes on one host (default: all)"},
    OptionSpec{"ports", &Options::ports, "A-B", "The range of TCP ports for the listener"},
    OptionSpec{"peer-timeout", &Options::peer_timeout, "TIME",
               "How long a peer may be unreachable on every rail (default 30s)"},
    OptionSpec{"join-timeout", &Options::join_timeout, "TIME",
               "How long a rank waits for the others to start (default 60s)"},
    OptionSpec{"log", &Options::log, "LEVEL",
               "What goes to standard error: off, error, warning (default), info or debug"},
    OptionSpec{"mca", &Options::mca, "NAME VALUE",
               "An Open MPI parameter, such as btl tcp,self or btl_tcp_if_include ib0"}};

const OptionSpec& spec_of_flag(std::string_view typed) {
    std::string flag = lower_case(typed);
    std::ranges::replace(flag, '_', '-');
    if (flag == "-mca") flag = "--mca";
    std::vector<std::string> flags;
    for (const OptionSpec& spec : table) {
        if (flags.emplace_back(spec.flag()) == flag) return spec;
    }
    refuse(unknown_name("option", typed, flags));
}

}  // namespace

std::span<const OptionSpec> option_table() { return table; }

const OptionSpec& option_spec(std::string_view name) {
    return *std::ranges::find(table, name, &OptionSpec::name);
}

std::string OptionSpec::flag() const { return "--" + std::string(name); }

std::string OptionSpec::variable() const {
    std::string text = "SHUNT_";
    for (const char c : name) text += c == '-' ? '_' : static_cast<char>(c - 'a' + 'A');
    return text;
}

void OptionSpec::set(Options& options, std::span<const std::string> words) const {
    if (std::ssize(words) != values()) refuse(fmt::format("{} needs {}", flag(), value_name));
    if (const auto* text_field = std::get_if<TextField>(&field)) {
        std::optional<std::string>& text = options.**text_field;
        text = text && value_name == "LIST" ? *text + ',' + words[0] : words[0];
    } else if (const auto* time_field = std::get_if<TimeField>(&field)) {
        try {
            options.** time_field = runtime::parse_duration(words[0]);
        } catch (const Error& error) {
            refuse(fmt::format("{}: {}", flag(), error.what()));
        }
    } else {
        options.mca.emplace_back(words[0], words[1]);
    }
}

Options parse_option_flags(std::span<const std::string> words) {
    Options options;
    for (auto word = words.begin(); word != words.end();) {
        const std::size_t equals = word->find('=');
        const OptionSpec& spec = spec_of_flag(word->substr(0, equals));
        std::vector<std::string> values;
        if (equals != std::string::npos) values.push_back(word->substr(equals + 1));
        for (++word; std::ssize(values) < spec.values() && word != words.end(); ++word) {
            if (word->starts_with("--")) break;
            values.push_back(*word);
        }
        spec.set(options, values);
    }
    return options;
}

}  // namespace shunt::actors

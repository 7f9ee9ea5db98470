#include "cli/manual.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "actors/selector/option_table.hpp"

namespace shunt::cli {

namespace {

constexpr const char* opening = R"(.TH SHUNT 1 "" "shunt {}" "User Commands"
.nh
.ad l
.SH NAME
shunt \- start, measure and explain messaging jobs
.SH SYNOPSIS
.B shunt
.I COMMAND
[\fIOPTIONS\fR]
.br
.B shunt
\fB\-\-help\fR | \fB\-\-version\fR | \fB\-\-manual\fR
.SH DESCRIPTION
{}
Each command also takes \fB\-h\fR or \fB\-\-help\fR.
\fB\-\-manual\fR prints the source of this page.
.SH COMMANDS
)";

constexpr const char* closing = R"(.SH ENVIRONMENT
Each common option has a variable, which the flag beats.
A launcher that offers no PMIx describes the job in these:
.TP
.BR SHUNT_RANK ", " SHUNT_SIZE
The number of this process, from 0, and the number of ranks.
.TP
.B SHUNT_ROOT
\fIHOST\fR:\fIPORT\fR, where rank 0 listens.
.TP
.B SHUNT_KEY
Any text, the same for all ranks. Whoever knows it can join.
.SH EXIT STATUS
0 for success, 1 when the job, a route or a check failed, and 2 for bad usage or a bad file.
.SH EXAMPLES
.EX
shunt run \-n 4 ./program
shunt run \-n 2 shunt bench latency 8
shunt status 4242
shunt mpirun \-\- \-n 4 ./mpi\-program
.EE
.SH SEE ALSO
.BR mpirun (1),
.BR srun (1),
and the manual in \fIshare/doc/shunt\fR.
)";

/// Text that roff prints as it is.
std::string literal(std::string_view text) {
    std::string out = "\\&";
    for (const char letter : text) {
        switch (letter) {
            case '\\':
                out += "\\e";
                break;
            case '-':
                out += "\\-";
                break;
            case '`':
                out += "\\(ga";
                break;
            default:
                out += letter;
        }
    }
    return out;
}

std::string entry(std::string_view name, std::string_view value, std::string_view help) {
    return fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", literal(name), literal(value),
                       literal(help));
}

bool is_common(const Command::Argument& argument) {
    return std::ranges::any_of(actors::option_table(), [&](const actors::OptionSpec& option) {
        return option.flag() == argument.name && option.help == argument.help;
    });
}

std::string section(const Command& command) {
    std::string usage = "shunt " + command.name + " [OPTIONS]", entries;
    for (const Command::Argument& argument : command.arguments) {
        if (is_common(argument)) continue;
        const bool positional = !argument.name.starts_with('-');
        std::string value = positional ? "" : argument.value_name;
        if (argument.values == 0 && !value.empty()) value = fmt::format("[={}]", value);
        if (positional)
            usage += argument.required ? ' ' + argument.name : " [" + argument.name + ']';
        entries += entry(argument.name, value,
                         argument.help + (argument.required && !positional ? " (required)" : ""));
    }
    if (command.takes_program) {
        usage += " PROGRAM...";
        entries += entry("PROGRAM...", "", command.program_help());
    }
    const bool common = std::ranges::any_of(command.arguments, is_common);
    return fmt::format(".SS {}\n{}.{}\n{}", literal(usage), literal(command.summary),
                       common ? " Takes the common options." : "", entries);
}

}  // namespace

std::string manual_page(const std::string& version, const std::string& summary,
                        const std::vector<Command>& commands) {
    std::string page = fmt::format(opening, version, literal(summary));
    for (const Command& command : commands) page += section(command);
    page += ".SH COMMON OPTIONS\n";
    for (const actors::OptionSpec& option : actors::option_table()) {
        page += entry(option.flag(), option.value_name,
                      fmt::format("{}. Variable: {}.", option.help, option.variable()));
    }
    return page + closing;
}

}  // namespace shunt::cli

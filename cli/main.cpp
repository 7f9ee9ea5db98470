#include <CLI/CLI.hpp>

#include <algorithm>
#include <cstdio>

#include "cli/command.hpp"
#include "cli/manual.hpp"
#include "cli/misspellings.hpp"
#include "shunt/error.hpp"

namespace shunt::cli {
namespace {

using Words = std::vector<std::string>;

constexpr const char* program_name = "PROGRAM";

void add_flag(CLI::App& parser, const Command::Argument& argument) {
    CLI::Option* option = parser.add_flag(argument.name, argument.help);
    option->disable_flag_override(argument.value_name.empty());
    // CLI11 gives a bare flag the value "true".
    option->each([&argument](const std::string& value) {
        argument.set(value == "true" ? Words{} : Words{value});
    });
}

void add_option(CLI::App& parser, const Command::Argument& argument) {
    const auto set_each = [&argument](const Words& values) {
        for (auto at = values.begin(); values.end() - at >= argument.values; at += argument.values)
            argument.set(Words(at, at + argument.values));
        return true;
    };
    parser.add_option(argument.name, set_each, argument.help)
        ->type_name(argument.value_name)
        ->type_size(argument.values)
        ->take_all()
        ->required(argument.required);
}

void add_command(CLI::App& app, const Command& command) {
    CLI::App& parser = *app.add_subcommand(command.name, command.summary);
    for (const Command::Argument& argument : command.arguments) {
        if (argument.values == 0) {
            add_flag(parser, argument);
        } else {
            add_option(parser, argument);
        }
    }
    if (command.takes_program) {
        parser.positionals_at_end();
        const std::string help = command.program_help();
        parser.add_option(program_name, help)
            ->expected(1, -1)
            ->allow_extra_args()
            ->take_all()
            ->required();
    }
}

/// Taken from `argv` itself, because CLI11 rewrites a word such as `[a,b]`.
Words program_words(const CLI::App& parser, int argc, char** argv) {
    const auto count = std::ranges::count(parser.parse_order(), parser.get_option(program_name));
    return {argv + argc - count, argv + argc};
}

int dispatch(int argc, char** argv) {
    const std::vector<Command> commands{run_command(),  mpirun_command(),  bench_command(),
                                        info_command(), explain_command(), status_command(),
                                        sim_command()};
    CLI::App app{"Starts, measures and explains jobs that exchange messages through shunt.",
                 "shunt"};
    app.set_version_flag("--version", "shunt " SHUNT_VERSION);
    const CLI::Option* manual =
        app.add_flag("--manual")->description("Print the manual page, for man -l -");
    app.require_subcommand(0, 1);
    for (const Command& command : commands) add_command(app, command);

    try {
        app.parse(argc, argv);
    } catch (const CLI::Success& request) {
        return app.exit(request);
    } catch (const CLI::ParseError& error) {
        const auto chosen = app.get_subcommands();
        const std::string name = chosen.empty() ? "" : chosen.front()->get_name();
        const bool unknown_word = dynamic_cast<const CLI::ExtrasError*>(&error) != nullptr;
        const auto guess =
            unknown_word ? misspelt_word(commands, name, {argv + 1, argv + argc}) : std::nullopt;
        std::string cause = guess.value_or(error.what());
        for (const Command& command : commands) {
            if (command.name == name && !command.program_hint.empty())
                cause += "; " + command.program_hint;
        }
        throw Error(Errc::invalid_option,
                    cause + "; see `shunt " + name + (name.empty() ? "" : " ") + "--help`");
    } catch (const Error& error) {
        throw Error(Errc::invalid_option, error.what());
    }

    if (*manual) {
        std::fputs(manual_page(SHUNT_VERSION, app.get_description(), commands).c_str(), stdout);
        return exit_success;
    }
    warn_of_misspelt_variables();
    for (const Command& command : commands) {
        const CLI::App& parser = *app.get_subcommand(command.name);
        if (parser.parsed())
            return command.run(command.takes_program ? program_words(parser, argc, argv) : Words{});
    }
    std::fputs(app.help().c_str(), stderr);
    return exit_usage;
}

int fail(const char* cause, int status) {
    std::fprintf(stderr, "shunt: %s\n", cause);
    return status;
}

}  // namespace
}  // namespace shunt::cli

int main(int argc, char** argv) {
    using namespace shunt::cli;
    try {
        const int status = dispatch(argc, argv);
        if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
            return fail("cannot write to standard output", exit_failure);
        return status;
    } catch (const shunt::Error& error) {
        const bool usage = error.code() == shunt::Errc::invalid_option;
        return fail(error.what(), usage ? exit_usage : exit_failure);
    } catch (const std::exception& error) {
        return fail(error.what(), exit_failure);
    }
}

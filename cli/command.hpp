#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace shunt::cli {

enum ExitStatus { exit_success = 0, exit_failure = 1, exit_usage = 2 };

/// A subcommand, described without CLI11 so that only `main.cpp` has to compile it.
struct Command {
    struct Argument {
        /// As CLI11 spells it: `-n,--ranks` for a flag, `FILE` for a positional argument.
        std::string name{};
        /// The value's name in the help, such as `TIME`. Empty for a flag that takes none.
        std::string value_name{};
        std::string help{};
        /// Gets the values of one occurrence. May throw `Error`, which is bad usage.
        std::function<void(const std::vector<std::string>&)> set{};
        /// The values that one occurrence takes. With 0 and a `value_name`, the flag may be bare or
        /// written `--flag=VALUE`.
        int values = 1;
        bool required = false;
    };

    std::string name{}, summary{};
    std::vector<Argument> arguments{};
    /// Whether everything from the first positional word on goes to `run` unparsed.
    bool takes_program = false;
    /// What those words are, if they are not a program and its arguments.
    std::string program_hint{};
    /// Returns the exit status. An `Error` with `Errc::invalid_option` becomes status 2, any other
    /// exception status 1.
    std::function<int(const std::vector<std::string>& program)> run{};

    std::string program_help() const {
        return program_hint.empty() ? "The program and its arguments" : program_hint;
    }
};

Command run_command();
Command mpirun_command();
Command bench_command();
Command info_command();
Command explain_command();
Command status_command();
Command sim_command();

}  // namespace shunt::cli

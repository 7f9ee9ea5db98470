#pragma once

#include <functional>

#include "shunt/options.hpp"

namespace shunt::actors {

using Variables = std::function<std::optional<std::string>(const std::string& name)>;

/// A longer timeout, such as `forever`, counts as this one, which no clock overflows on.
inline constexpr Duration longest_timeout = std::chrono::hours(24 * 365 * 10);

/// Where a value came from, the weakest first. A field of `Options` counts as a flag.
enum class Origin : std::uint8_t { variable, file, flag };

/// An option that someone has set.
struct Choice {
    /// From the option table or, for `--mca`, Open MPI's.
    std::string name{};
    bool mca = false;
    std::string value{};
    Origin origin = Origin::flag;

    /// As it was written: `--enable`, and `--enable ib` or `SHUNT_ENABLE=ib`.
    std::string option() const;
    std::string text() const;
    /// `text()`, and the origin if that does not show.
    std::string cited() const;
    /// The option that it sets. `--mca btl tcp` sets `enable`.
    std::string meaning() const;
};

/// The strongest choice for each option. Throws `Error` if two of one strength disagree.
std::vector<Choice> gather_choices(const Options& options, const Options& file,
                                   const Variables& variables);

/// The variables that make these choices, with an empty value for each inherited variable that
/// has lost.
std::vector<std::pair<std::string, std::string>> variables_for(std::span<const Choice> choices,
                                                               const Variables& inherited);

/// Throws the `Error` that names both.
[[noreturn]] void contradiction(const Choice& one, const Choice& other, const std::string& why);

}  // namespace shunt::actors

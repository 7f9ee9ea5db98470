#include <algorithm>

#include "actors/selector/option_table.hpp"
#include "actors/selector/words.hpp"
#include "api/c/boundary.hpp"

using namespace shunt;
using namespace shunt::c;

namespace {

bool truth(std::string_view value) {
    const std::string word = actors::lower_case(actors::trimmed(value));
    for (const char* yes : {"true", "yes", "on", "1"}) {
        if (word == yes) return true;
    }
    for (const char* no : {"false", "no", "off", "0"}) {
        if (word == no) return false;
    }
    actors::refuse("thread-safe is '" + word + "'; it must be true or false");
}

/// `mca` takes two words, and the second may hold spaces.
std::vector<std::string> words_for(const actors::OptionSpec& spec, std::string_view value) {
    value = actors::trimmed(value);
    const std::size_t gap = spec.values() == 2 ? value.find_first_of(" \t=") : std::string::npos;
    if (gap == std::string::npos) return {std::string(value)};
    return {std::string(value.substr(0, gap)), std::string(actors::trimmed(value.substr(gap + 1)))};
}

void set(Options& options, std::string_view typed, std::string_view value) {
    std::string name = actors::lower_case(actors::trimmed(typed));
    std::ranges::replace(name, '_', '-');
    name.erase(0, name.find_first_not_of('-'));
    if (name == "listen") {
        options.listen = value;
    } else if (name == "key") {
        options.key = value;
    } else if (name == "thread-safe") {
        options.thread_safe = truth(value);
    } else {
        std::vector<std::string> names{"listen", "key", "thread-safe"};
        for (const actors::OptionSpec& spec : actors::option_table()) {
            if (names.emplace_back(spec.name) == name)
                return spec.set(options, words_for(spec, value));
        }
        actors::refuse(actors::unknown_name("option", typed, names));
    }
}

}  // namespace

shunt_options* shunt_options_new() { return new (std::nothrow) shunt_options; }

void shunt_options_free(shunt_options* options) { delete options; }

int shunt_options_set(shunt_options* options, const char* name, const char* value,
                      shunt_error* error) {
    return guarded(error, [&] {
        set(need(options, "the options"), &need(name, "the name"), &need(value, "the value"));
    });
}

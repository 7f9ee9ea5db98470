#include "actors/selector/registry.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "actors/selector/words.hpp"

namespace shunt::actors {

namespace {

void add_once(std::vector<std::string>& names, const std::string& name) {
    if (std::ranges::count(names, name) == 0) names.push_back(name);
}

}  // namespace

bool names_mxm(std::string_view word) { return word == "mxm" || word == "yalla"; }

std::string Registry::add_type(const std::string& name, const std::vector<std::string>& synonyms) {
    std::string own = type(name).value_or(name);
    if (!type(name)) types_.emplace_back(name, name);
    for (const std::string& synonym : synonyms) {
        const auto taken = type(synonym);
        if (taken && *taken != own) {
            refuse(fmt::format("'{}' already names the network type {}; choose another synonym",
                               synonym, *taken));
        }
        if (!taken) types_.emplace_back(synonym, own);
    }
    return own;
}

void Registry::add(Service service) { services_.push_back(std::move(service)); }

std::optional<std::string> Registry::type(std::string_view spelling) const {
    for (const auto& [known, own] : types_) {
        if (known == spelling) return own;
    }
    return std::nullopt;
}

std::optional<NetworkPattern> Registry::find(const std::string& type,
                                             const std::string& word) const {
    for (const Service& service : services_) {
        if (!type.empty() && service.type != type) continue;
        if (word == service.transport) return NetworkPattern{.type = type, .transport = word};
        if (word == service.qualifier) return NetworkPattern{.type = type, .qualifier = word};
        if (std::ranges::count(service.synonyms, word) != 0) {
            return NetworkPattern{.type = service.type, .qualifier = service.qualifier};
        }
    }
    return std::nullopt;
}

std::vector<std::string> Registry::qualifiers(const std::string& type) const {
    std::vector<std::string> words;
    for (const Service& service : services_) {
        if (!type.empty() && service.type != type) continue;
        add_once(words, service.qualifier);
        for (const std::string& synonym : service.synonyms) add_once(words, synonym);
    }
    return words;
}

std::vector<std::string> Registry::names() const {
    std::vector<std::string> words;
    words.reserve(types_.size());
    for (const auto& [spelling, own] : types_) words.push_back(spelling);
    for (const std::string& qualifier : qualifiers("")) add_once(words, qualifier);
    return words;
}

NetworkPattern Registry::parse(std::string_view item) const {
    const std::string text = lower_case(item);
    const std::size_t colon = text.find(':');
    const std::string head = text.substr(0, colon);
    const std::string tail = colon == std::string::npos ? "" : text.substr(colon + 1);
    const std::optional<std::string> own = type(head);

    std::optional<NetworkPattern> pattern;
    if (own) {
        pattern = tail.empty() ? NetworkPattern{.type = *own} : find(*own, tail);
    } else if (tail.empty()) {
        pattern = find("", head);
    }
    if (pattern) {
        pattern->typed = text;
        return *pattern;
    }
    if (names_mxm(head) || names_mxm(tail)) refuse(mxm_advice);
    if (own) refuse(unknown_name(*own + " qualifier", tail, qualifiers(*own)));
    if (find("", head)) {
        refuse(fmt::format("'{}' is no network type; write TYPE:QUALIFIER, such as ib:tcp", head));
    }
    refuse(unknown_name("network", head, names()));
}

}  // namespace shunt::actors

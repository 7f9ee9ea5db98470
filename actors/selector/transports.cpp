// How each transport adds itself to the registry and to a card.

#include <fmt/core.h>

#include <algorithm>

#include "actors/selector/registry.hpp"
#include "actors/selector/selector.hpp"
#include "actors/selector/words.hpp"

namespace shunt::actors {

namespace {

void add_self(Registry& registry) { registry.add({registry.add_type("self"), "self", "self"}); }

void add_shm(Registry& registry) {
    registry.add({registry.add_type("shm", {"sm", "vader"}), "shm", "shm"});
}

void add_tcp(Registry& registry) {
    registry.add({registry.add_type("eth", {"ethernet"}), "tcp", "tcp"});
    registry.add({registry.add_type("ib", {"infiniband"}), "tcp", "tcp", {"ipoib"}});
    registry.add({registry.add_type("opa", {"omnipath", "omni-path"}), "tcp", "tcp"});
}

void add_verbs(Registry& registry) {
    registry.add({"eth", "verbs", "verbs", {"roce", "iwarp"}});
    registry.add({"ib", "verbs", "verbs", {"btl", "openib"}});
    registry.add({"opa", "verbs", "verbs"});
}

void add_ofi(Registry& registry) {
    registry.add({"eth", "usnic", "ofi"});
    registry.add({"eth", "ofi", "ofi"});
    registry.add({"ib", "psm", "ofi", {"mtl"}});
    registry.add({"ib", "ofi", "ofi"});
    registry.add({"opa", "psm", "ofi", {"psm2"}});
    registry.add({"opa", "ofi", "ofi"});
}

struct BuiltIn {
    const char* name;
    void (*add_to)(Registry&);
};

constexpr std::array built_in{BuiltIn{"self", add_self}, BuiltIn{"shm", add_shm},
                              BuiltIn{"tcp", add_tcp}, BuiltIn{"verbs", add_verbs},
                              BuiltIn{"ofi", add_ofi}};

std::string checked_word(const std::string& name) {
    std::string word = lower_case(name);
    if (word.empty() ||
        word.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-") != std::string::npos) {
        refuse(fmt::format("'{}' cannot name a transport or its type; use letters, digits, _ and -",
                           name));
    }
    return word;
}

void add_own(Registry& registry, const TransportInfo& info) {
    const std::string name = checked_word(info.name);
    if (name == "control" || std::ranges::count(registry.names(), name) != 0) {
        refuse(fmt::format("the transport name '{}' is taken; choose another", name));
    }
    std::vector<std::string> synonyms(info.type_synonyms.size());
    std::ranges::transform(info.type_synonyms, synonyms.begin(), checked_word);
    const std::string type = info.type.empty() ? name : checked_word(info.type);
    for (const std::string& word : registry.names()) {
        if (!registry.type(word) && (word == type || std::ranges::count(synonyms, word) != 0)) {
            refuse(fmt::format("'{}' names a transport; give the type of {} another name", word,
                               name));
        }
    }
    registry.add({registry.add_type(type, synonyms), name, name});
}

}  // namespace

Registry Registry::with(std::span<const std::shared_ptr<Transport>> own) {
    Registry registry;
    for (const BuiltIn& transport : built_in) transport.add_to(registry);
    for (const auto& transport : own) {
        if (!transport) refuse("Options::transports holds a null pointer; remove it");
        add_own(registry, transport->info());
    }
    return registry;
}

std::vector<TransportCard> live_transports(std::span<const std::shared_ptr<Transport>> own) {
    std::vector<TransportCard> cards;
    cards.reserve(built_in.size() + own.size());
    for (const BuiltIn& transport : built_in) cards.push_back({.name = transport.name});
    if (own.empty()) return cards;

    const Registry registry = Registry::with(own);
    const auto services = std::span(registry.services()).last(own.size());
    for (std::size_t i = 0; i < own.size(); ++i) {
        const TransportInfo info = own[i]->info();
        cards.push_back({.name = info.name,
                         .type = services[i].type,
                         .same_host_only = info.same_host_only,
                         .latency = info.latency,
                         .gbps = info.gbps});
    }
    return cards;
}

}  // namespace shunt::actors

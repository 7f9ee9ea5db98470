#pragma once

#include <memory>

#include "actors/selector/policy.hpp"
#include "shunt/transport.hpp"

namespace shunt::actors {

/// The names of networks: types, the qualifiers that transports add to them, and synonyms.
class Registry {
public:
    /// A type, and one transport that serves it under a qualifier.
    struct Service {
        std::string type{}, qualifier{}, transport{};
        std::vector<std::string> synonyms{};
    };

    /// The built-in transports and then the program's. Throws `Error` if a name is taken.
    static Registry with(std::span<const std::shared_ptr<Transport>> own = {});

    /// Adds the type unless it is known. Returns its own name.
    std::string add_type(const std::string& name, const std::vector<std::string>& synonyms = {});
    void add(Service service);

    /// The type's own name for any of its spellings.
    std::optional<std::string> type(std::string_view spelling) const;

    /// Reads `TYPE[:QUALIFIER]` or a bare transport or qualifier. Throws `Error`.
    NetworkPattern parse(std::string_view item) const;

    /// Every word that may stand alone in a list.
    std::vector<std::string> names() const;
    const std::vector<Service>& services() const { return services_; }

private:
    std::optional<NetworkPattern> find(const std::string& type, const std::string& word) const;
    std::vector<std::string> qualifiers(const std::string& type) const;

    /// Each spelling of a type, with the type's own name.
    std::vector<std::pair<std::string, std::string>> types_;
    std::vector<Service> services_;
};

/// Whether the word is a name of MXM, and what to tell the user then.
bool names_mxm(std::string_view word);
inline constexpr const char* mxm_advice =
    "MXM (yalla) is retired; use ib:verbs, which drives the same adapters";

}  // namespace shunt::actors

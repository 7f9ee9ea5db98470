#pragma once

#include "runtime/platform/ofi.hpp"
#include "sim/psm/adapters.hpp"

namespace shunt::sim {
class Process;
}

namespace shunt::sim::psm {

/// What a simulated provider asks of its user.
struct Provider {
    const char* name;
    /// The type of port that it serves.
    const char* type;
    std::uint64_t mode;
    int registration_rules;
};

/// One process's libfabric, with the providers `psm`, `psm2` and `usnic`. It has the calls that
/// shunt makes, and reports each that breaks the provider's rules.
class ProcessOfi final : public runtime::Ofi {
public:
    ProcessOfi(Process& its_process, Adapters& its_adapters)
        : process(its_process), adapters(its_adapters) {}
    ~ProcessOfi() { objects.clear(); }

    bool has_free_context(const runtime::Port& port) override;
    void prepare(const std::string& provider, const runtime::Port* port) override;
    int getinfo(std::uint32_t version, const fi_info* hints, fi_info** list) override;
    void freeinfo(fi_info* list) override;
    int fabric(fi_fabric_attr* attributes, fid_fabric** fabric) override;
    const char* strerror(int error) override;

    /// The process was killed.
    void vanish();
    /// What is left, in words. Empty if nothing.
    std::string leftovers() const;

    // For its objects.

    /// The offer's provider and adapter.
    std::pair<const Provider*, Adapter*> subject_of(const fi_info& offer) const;
    Process& process;
    Adapters& adapters;
    /// Owns every open object, by its `fid`.
    std::map<const fid*, std::shared_ptr<void>> objects;
    std::vector<const Context*> contexts;
    /// What its regions count against the locked-memory limit.
    std::uint64_t registered_bytes = 0;

private:
    struct Offer;

    Adapter* adapter_of(const runtime::Port& port) const;

    Adapter* chosen_ = nullptr;
    std::map<const fi_info*, std::shared_ptr<Offer>> offers_;
};

}  // namespace shunt::sim::psm

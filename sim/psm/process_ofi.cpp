// The library's own calls. Those of its objects are in objects.cpp.
#include "sim/psm/process_ofi.hpp"

#include <fmt/core.h>
#include <rdma/fi_errno.h>

#include <cstring>

#include "sim/kernel/process.hpp"
#include "sim/psm/objects.hpp"

namespace shunt::sim::psm {

namespace {

/// The simulated `usnic` asks for more than the real one, so that every rule is put to use.
constexpr std::array providers{
    Provider{"psm", "ib", FI_CONTEXT, 0}, Provider{"psm2", "opa", FI_CONTEXT, 0},
    Provider{"usnic", "eth", FI_CONTEXT2, FI_MR_LOCAL | FI_MR_ALLOCATED | FI_MR_ENDPOINT}};

}  // namespace

struct ProcessOfi::Offer {
    const Provider* provider = nullptr;
    Adapter* adapter = nullptr;
    std::string provider_name{}, domain_name{};
    fi_fabric_attr fabric{};
    fi_domain_attr domain{};
    fi_ep_attr endpoint{};
    fi_tx_attr sending{};
    fi_rx_attr receiving{};
    fi_info info{};
};

Adapter* ProcessOfi::adapter_of(const runtime::Port& port) const {
    for (Adapter& adapter : adapters.fabric.adapters(process.host())) {
        if (adapter.entry->port.name == port.name) return &adapter;
    }
    return nullptr;
}

bool ProcessOfi::has_free_context(const runtime::Port& port) {
    process.spend();
    return adapters.has_free_context(*adapter_of(port));
}

void ProcessOfi::prepare(const std::string& /*provider*/, const runtime::Port* port) {
    if (port != nullptr) chosen_ = adapter_of(*port);
}

int ProcessOfi::getinfo(std::uint32_t /*version*/, const fi_info* hints, fi_info** list) {
    process.spend(20us);
    const auto* provider = std::ranges::find_if(providers, [&](const Provider& candidate) {
        return std::string_view(candidate.name) == hints->fabric_attr->prov_name;
    });
    if (provider == providers.end() || (provider->mode & ~hints->mode) != 0 ||
        (provider->registration_rules & ~hints->domain_attr->mr_mode) != 0) {
        return -FI_ENODATA;
    }
    *list = nullptr;
    for (Adapter& adapter : adapters.fabric.adapters(process.host())) {
        const runtime::Port& port = adapter.entry->port;
        const bool is_chosen = port.psm_contexts > 0 && (chosen_ == nullptr || chosen_ == &adapter);
        if (port.type != provider->type || !(port.usnic || is_chosen)) continue;
        const auto made = std::make_shared<Offer>(
            Offer{provider, &adapter, provider->name, port.usnic ? port.name : provider->name});
        Offer& offer = *(offers_[&made->info] = made);
        offer.fabric.prov_name = offer.provider_name.data();
        offer.domain.name = offer.domain_name.data();
        offer.domain.mr_mode = provider->registration_rules;
        offer.endpoint.max_msg_size = std::size_t{1} << 31;
        offer.endpoint.mem_tag_format = ~std::uint64_t{0} >> 4;
        offer.sending.inject_size = inject_limit;
        offer.info.mode = provider->mode;
        offer.info.fabric_attr = &offer.fabric;
        offer.info.domain_attr = &offer.domain;
        offer.info.ep_attr = &offer.endpoint;
        offer.info.tx_attr = &offer.sending;
        offer.info.rx_attr = &offer.receiving;
        offer.info.next = std::exchange(*list, &offer.info);
    }
    return *list == nullptr ? -FI_ENODATA : 0;
}

void ProcessOfi::freeinfo(fi_info* list) {
    while (list != nullptr) offers_.erase(std::exchange(list, list->next));
}

std::pair<const Provider*, Adapter*> ProcessOfi::subject_of(const fi_info& offer) const {
    const Offer& known = *offers_.at(&offer);
    return {known.provider, known.adapter};
}

int ProcessOfi::fabric(fi_fabric_attr* /*attributes*/, fid_fabric** fabric) {
    *fabric = open_fabric(*this);
    return 0;
}

const char* ProcessOfi::strerror(int error) {
    return error == FI_ETRUNC ? "Truncation error" : std::strerror(error);
}

void ProcessOfi::vanish() {
    for (const Context* context : contexts) adapters.close(*context);
}

std::string ProcessOfi::leftovers() const {
    const std::size_t count = objects.size() + offers_.size();
    return count == 0 ? "" : fmt::format("{} objects of libfabric, ", count);
}

}  // namespace shunt::sim::psm

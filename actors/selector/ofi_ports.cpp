#include "actors/selector/ofi_ports.hpp"

#include "runtime/ofi/provider.hpp"

namespace shunt::actors {

using runtime::Port;

namespace {

/// psm3 runs on any adapter, and takes no context.
bool drives_contexts(const std::string& named) {
    return named.empty() || named == "psm" || named == "psm2" || named == "opx";
}

}  // namespace

bool needs_context(const Port& port, const std::string& named) {
    return port.psm_contexts > 0 && drives_contexts(named);
}

std::string_view ofi_qualifier(const Port& port, const std::string& named) {
    if (needs_context(port, named) || (named == "psm3" && port.type != "eth")) return "psm";
    if (named.empty() || runtime::has_layer(named, "usnic")) return port.usnic ? "usnic" : "";
    return drives_contexts(named) ? "" : "ofi";
}

std::vector<std::string> ofi_providers(const Port& port, const std::string& named) {
    if (!named.empty()) return {named};
    if (port.usnic) return {"usnic"};
    if (port.type == "opa") return {"psm2", "opx"};
    return {"psm"};
}

}  // namespace shunt::actors

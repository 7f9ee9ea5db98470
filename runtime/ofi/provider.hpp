#pragma once

#include <memory>

#include "runtime/platform/ofi.hpp"

namespace shunt::runtime {

/// What a provider offers on this host that can carry rails.
class OfiProvider {
public:
    /// Throws `Error` if there is nothing. `port` is the one that it is wanted for, or null.
    OfiProvider(Ofi& ofi, std::string name, const Port* port);

    /// The offer for the port, at that address if it uses IP. Throws `Error`.
    fi_info& offer_for(const Port& port, const Ip& address) const;

private:
    struct Freer {
        Ofi* ofi;
        void operator()(fi_info* list) const { ofi->freeinfo(list); }
    };
    using List = std::unique_ptr<fi_info, Freer>;

    /// Unless `demanding`, it asks for nothing but the name.
    List ask(bool demanding) const;

    Ofi& ofi_;
    std::string name_;
    List list_;
    std::vector<fi_info*> offers_;
};

/// Whether a name such as `tcp;ofi_rxm` has that provider among its layers.
bool has_layer(std::string_view provider, std::string_view layer);

}  // namespace shunt::runtime

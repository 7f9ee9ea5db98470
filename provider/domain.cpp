#include "provider/domain.hpp"

#include "provider/rdm_endpoint.hpp"

namespace shunt::provider {

namespace {

/// Makes an object if `Made::check` has nothing against its attributes.
template <class Made, class Attributes, class Handle>
int make(fid_domain* domain, Attributes* attributes, Handle** made, void* context) {
    if (attributes == nullptr) return -FI_EINVAL;
    if (const int refusal = Made::check(*attributes)) return refusal;
    return guarded([&] {
        *made = new Made(Domain::of(domain), *attributes, context);
        return 0;
    });
}

constexpr fi_ops_domain domain_functions{.size = sizeof(fi_ops_domain),
                                         .av_open = make<AddressVector>,
                                         .cq_open = make<CompletionQueue>,
                                         .endpoint = make<RdmEndpoint>,
                                         .scalable_ep = unsupported,
                                         .cntr_open = unsupported,
                                         .poll_open = unsupported,
                                         .stx_ctx = unsupported,
                                         .srx_ctx = unsupported,
                                         .query_atomic = unsupported,
                                         .query_collective = unsupported,
                                         .endpoint2 = unsupported};

constexpr fi_ops_mr registration_functions{
    .size = sizeof(fi_ops_mr), .reg = unsupported, .regv = unsupported, .regattr = unsupported};

}  // namespace

Domain::Domain(Fabric& fabric, fi_threading threading, void* context)
    : Object(FI_CLASS_DOMAIN, context),
      fabric_(fabric),
      thread_safe_(threading != FI_THREAD_DOMAIN) {
    ops = table(domain_functions);
    mr = table(registration_functions);
}

}  // namespace shunt::provider

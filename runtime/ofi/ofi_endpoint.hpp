#pragma once

#include <rdma/fi_endpoint.h>

#include <map>

#include "runtime/ofi/provider.hpp"
#include "runtime/support/codec.hpp"
#include "shunt/error.hpp"

namespace shunt::runtime {

/// A reliable-datagram endpoint of libfabric, with its completion queue. One thread uses it at a
/// time.
class OfiEndpoint {
public:
    /// Throws `Error`.
    OfiEndpoint(Ofi& ofi, fi_info& offer);

    fid_ep* get() const { return endpoint_.get(); }
    fid_cq* completions() const { return completions_.get(); }
    /// -1 if the provider has no descriptor that tells of all its work.
    int fd() const { return fd_; }
    /// Asks for `fd()` to turn readable on news. Returns false if there is news already.
    bool arm() const;

    const Blob& name() const { return name_; }
    /// `FI_ADDR_NOTAVAIL` if the provider cannot reach that name.
    fi_addr_t address_of(const Blob& name);
    /// The descriptor that calls on this memory need, or nothing if the provider refuses. It lasts
    /// as long as the endpoint, and so must the memory.
    std::optional<void*> describe(Bytes memory);
    /// The error in words, whatever its sign.
    std::string explain(std::ptrdiff_t error) const;

    const std::string provider;
    const std::size_t inject_limit, message_limit;

private:
    struct Closer {
        void operator()(auto* object) const { fi_close(&object->fid); }
    };
    template <class T>
    using Fid = std::unique_ptr<T, Closer>;

    void check(int result, std::string_view what) const;
    void open_completions();

    Ofi& ofi_;
    const int registration_rules_;
    // They close from the last to the first.
    Fid<fid_fabric> fabric_;
    Fid<fid_domain> domain_;
    Fid<fid_av> addresses_;
    Fid<fid_cq> completions_;
    std::vector<Fid<fid_mr>> regions_;
    Fid<fid_ep> endpoint_;

    int fd_ = -1;
    Blob name_;
    std::map<Blob, fi_addr_t> known_;
};

}  // namespace shunt::runtime

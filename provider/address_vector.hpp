#pragma once

#include <optional>
#include <set>

#include "provider/domain.hpp"
#include "provider/peer_table.hpp"

namespace shunt::provider {

/// Addresses by index, for both types of vector. Keeps the tables of its endpoints up to date.
class AddressVector : public Object<AddressVector, fid_av> {
public:
    static int check(const fi_av_attr& attributes);
    AddressVector(Domain& domain, fi_av_attr& attributes, void* context);

    Domain& domain() const { return *domain_; }

    void attach(PeerTable& peers);
    void detach(PeerTable& peers) { std::erase(tables_, &peers); }

    /// Returns FI_ADDR_NOTAVAIL if the bytes are not an address.
    fi_addr_t insert(const Address::Packed& packed);
    /// Returns whether the index was in use.
    bool remove(fi_addr_t index);
    const Address* find(fi_addr_t index) const;

private:
    Use<Domain> domain_;
    std::vector<std::optional<Address>> addresses_;
    std::set<fi_addr_t> gaps_;
    std::vector<PeerTable*> tables_;
};

/// Copies what fits into a buffer of `*size` bytes, and sets `*size` to the whole. Returns whether
/// it all fitted.
bool copy_address(const Address& address, void* buffer, std::size_t* size);

}  // namespace shunt::provider

#include "provider/address_vector.hpp"

#include <algorithm>
#include <cstdio>

namespace shunt::provider {

namespace {

int insert_all(fid_av* handle, const void* addresses, std::size_t count, fi_addr_t* indexes,
               std::uint64_t flags, void* context) {
    if ((flags & ~(FI_MORE | FI_SYNC_ERR)) != 0) return -FI_EBADFLAGS;
    AddressVector& vector = AddressVector::of(handle);
    return vector.domain().call([&] {
        int inserted = 0;
        for (std::size_t i = 0; i < count; ++i) {
            const fi_addr_t index =
                vector.insert(static_cast<const Address::Packed*>(addresses)[i]);
            const bool good = index != FI_ADDR_NOTAVAIL;
            if (good) ++inserted;
            if (indexes != nullptr) indexes[i] = index;
            if ((flags & FI_SYNC_ERR) != 0) static_cast<int*>(context)[i] = good ? 0 : FI_EINVAL;
        }
        return inserted;
    });
}

int remove_all(fid_av* handle, fi_addr_t* indexes, std::size_t count, std::uint64_t flags) {
    if (flags != 0) return -FI_EBADFLAGS;
    AddressVector& vector = AddressVector::of(handle);
    return vector.domain().call([&] {
        bool all_known = true;
        for (const fi_addr_t index : std::span(indexes, count)) all_known &= vector.remove(index);
        return all_known ? 0 : -FI_EINVAL;
    });
}

int look_up(fid_av* handle, fi_addr_t index, void* buffer, std::size_t* size) {
    const AddressVector& vector = AddressVector::of(handle);
    return vector.domain().call([&] {
        const Address* address = vector.find(index);
        if (address == nullptr) return -FI_EINVAL;
        copy_address(*address, buffer, size);
        return 0;
    });
}

/// The text is for logs and an address holds a secret, so it shows only a digest.
const char* describe(fid_av* /*handle*/, const void* address, char* buffer, std::size_t* size) {
    const std::string_view bytes(static_cast<const char*>(address), sizeof(Address::Packed));
    const auto digest = static_cast<unsigned>(std::hash<std::string_view>{}(bytes));
    *size = static_cast<std::size_t>(std::snprintf(buffer, *size, "shunt://%08x", digest)) + 1;
    return buffer;
}

constexpr fi_ops_av vector_functions{.size = sizeof(fi_ops_av),
                                     .insert = insert_all,
                                     .insertsvc = unsupported,
                                     .insertsym = unsupported,
                                     .remove = remove_all,
                                     .lookup = look_up,
                                     .straddr = describe,
                                     .av_set = unsupported};

}  // namespace

int AddressVector::check(const fi_av_attr& attributes) {
    if (attributes.name != nullptr || attributes.rx_ctx_bits != 0) return -FI_ENOSYS;
    return (attributes.flags & ~FI_SYMMETRIC) != 0 ? -FI_EBADFLAGS : 0;
}

AddressVector::AddressVector(Domain& domain, fi_av_attr& attributes, void* context)
    : Object(FI_CLASS_AV, context), domain_(domain) {
    ops = table(vector_functions);
    if (attributes.type == FI_AV_UNSPEC) attributes.type = FI_AV_TABLE;
}

void AddressVector::attach(PeerTable& peers) {
    for (fi_addr_t index = 0; index < addresses_.size(); ++index) {
        if (const Address* address = find(index)) peers.insert(index, *address);
    }
    tables_.push_back(&peers);
}

fi_addr_t AddressVector::insert(const Address::Packed& packed) {
    std::optional<Address> address;
    try {
        address.emplace(packed);
    } catch (const Error&) {
        return FI_ADDR_NOTAVAIL;
    }
    const fi_addr_t index =
        gaps_.empty() ? addresses_.size() : gaps_.extract(gaps_.begin()).value();
    if (index == addresses_.size()) addresses_.emplace_back();
    addresses_[index] = address;
    for (PeerTable* peers : tables_) peers->insert(index, *address);
    return index;
}

bool AddressVector::remove(fi_addr_t index) {
    if (find(index) == nullptr) return false;
    addresses_[index].reset();
    gaps_.insert(index);
    for (PeerTable* peers : tables_) peers->remove(index);
    return true;
}

const Address* AddressVector::find(fi_addr_t index) const {
    return index < addresses_.size() && addresses_[index] ? &*addresses_[index] : nullptr;
}

bool copy_address(const Address& address, void* buffer, std::size_t* size) {
    const Address::Packed& packed = address.packed();
    const std::size_t copied = std::min(std::exchange(*size, packed.size()), packed.size());
    std::copy_n(packed.begin(), copied, static_cast<std::byte*>(buffer));
    return copied == packed.size();
}

}  // namespace shunt::provider

#include "runtime/ofi/parcels.hpp"

#include <rdma/fi_tagged.h>

#include "runtime/ofi/tags.hpp"

namespace shunt::runtime {

bool ParcelPool::grow(OfiEndpoint& endpoint) {
    if (refused_) return false;
    Stored& stored = stored_.emplace_back();
    // NOLINTNEXTLINE(modernize-avoid-c-arrays)
    stored.memory = std::make_unique_for_overwrite<std::byte[]>(bytes);
    const std::optional<void*> descriptor = endpoint.describe({stored.memory.get(), bytes});
    refused_ = !descriptor;
    if (!descriptor) return false;
    stored.parcel = {.data = stored.memory.get(), .descriptor = *descriptor, .pool = this};
    give_back(stored.parcel);
    return true;
}

std::ptrdiff_t PostedParcels::refill(OfiEndpoint& endpoint, std::uint64_t wanted) {
    for (; tally.unmatched() < wanted; tally.on_posted()) {
        // Where memory is short, a send needs the last parcel more than a second receive does.
        const bool needed = tally.unmatched() == 0;
        Parcel* parcel = needed ? pool_.take(endpoint) : pool_.take_spare(endpoint);
        if (parcel == nullptr) return needed ? -FI_ENOMEM : 0;
        parcel->is_send = false;
        parcel->owner = tally.posted();
        if (const ssize_t error =
                fi_trecv(endpoint.get(), parcel->data, pool_.bytes, parcel->descriptor,
                         FI_ADDR_UNSPEC, tag_, PacketTag::large_bit - 1, parcel)) {
            pool_.give_back(*parcel);
            return error;
        }
    }
    return 0;
}

}  // namespace shunt::runtime

#pragma once

#include <deque>

#include "runtime/ofi/ofi_endpoint.hpp"

namespace shunt::runtime {

class ParcelPool;

/// Memory for one packet. Its address is the context of the operation that uses it.
///
/// libfabric can take back neither a send nor a receive that has matched, short of closing the
/// endpoint that every rail shares. So a provider never sees the program's memory, only these.
struct Parcel {
    /// The provider's, under `FI_CONTEXT` and `FI_CONTEXT2`.
    fi_context2 scratch{};
    std::byte* data = nullptr;
    void* descriptor = nullptr;
    ParcelPool* pool = nullptr;
    /// For a send, its rail's token. For a receive, its place in the order of posting.
    std::uint64_t owner = 0;
    bool is_send = false;
};

/// Parcels of one size, made as they are needed. The pool must outlive the endpoint.
class ParcelPool {
public:
    explicit ParcelPool(std::size_t its_bytes) : bytes(its_bytes) {}

    /// Null if the provider registers no more memory.
    Parcel* take(OfiEndpoint& endpoint) {
        if (free_.empty() && !grow(endpoint)) [[unlikely]]
            return nullptr;
        Parcel* parcel = free_.back();
        free_.pop_back();
        return parcel;
    }
    void give_back(Parcel& parcel) { free_.push_back(&parcel); }

    const std::size_t bytes;

private:
    struct Stored {
        Parcel parcel;
        std::unique_ptr<std::byte[]> memory;  // NOLINT(modernize-avoid-c-arrays)
    };

    bool grow(OfiEndpoint& endpoint);

    std::deque<Stored> stored_;
    std::vector<Parcel*> free_;
    bool refused_ = false;
};

/// Keeps receives posted for the packets of one size. A receive that a stalled or dead peer's
/// message has matched may never end, so only those that are likely to be unmatched count.
class PostedParcels {
public:
    PostedParcels(ParcelPool& pool, std::uint64_t tag) : pool_(pool), tag_(tag) {}

    /// Receives match in order, so all before this one have matched too.
    void on_ended(const Parcel& parcel) { matched_ = std::max(matched_, parcel.owner + 1); }
    /// So many may have been left half done.
    void write_off(std::uint64_t count) { matched_ = std::min(posted_, matched_ + count); }
    std::uint64_t unmatched() const { return posted_ - matched_; }
    /// Returns a negative error, which may be `-FI_EAGAIN`, or 0.
    std::ptrdiff_t refill(OfiEndpoint& endpoint, std::uint64_t wanted);

private:
    ParcelPool& pool_;
    std::uint64_t tag_, posted_ = 0, matched_ = 0;
};

}  // namespace shunt::runtime

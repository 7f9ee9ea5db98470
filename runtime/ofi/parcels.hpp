#pragma once

#include <deque>

#include "runtime/ofi/ofi_endpoint.hpp"
#include "runtime/ofi/receive_tally.hpp"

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
    /// The same, but it leaves one free.
    Parcel* take_spare(OfiEndpoint& endpoint) {
        while (free_.size() < 2) {
            if (!grow(endpoint)) return nullptr;
        }
        return take(endpoint);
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

/// Keeps receives posted for the packets of one size.
class PostedParcels {
public:
    PostedParcels(ParcelPool& pool, std::uint64_t tag) : pool_(pool), tag_(tag) {}

    /// Returns a negative error, which may be `-FI_EAGAIN`, or 0.
    std::ptrdiff_t refill(OfiEndpoint& endpoint, std::uint64_t wanted);

    ReceiveTally tally;

private:
    ParcelPool& pool_;
    std::uint64_t tag_;
};

}  // namespace shunt::runtime

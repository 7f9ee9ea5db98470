#pragma once

#include <rdma/fi_domain.h>

#include <mutex>

#include "provider/fabric.hpp"

namespace shunt::provider {

/// One lock covers all of a domain's objects, unless the program has promised to do that itself.
class Domain : public Object<Domain, fid_domain> {
public:
    Domain(Fabric& fabric, fi_threading threading, void* context);

    bool thread_safe() const { return thread_safe_; }

    /// For `std::lock_guard`.
    void lock() {
        if (thread_safe_) [[unlikely]]
            mutex_.lock();
    }
    void unlock() {
        if (thread_safe_) [[unlikely]]
            mutex_.unlock();
    }

    /// Runs one of the program's calls under the lock.
    template <class Call>
    [[gnu::always_inline]] auto call(Call body) noexcept {
        return guarded([&]() __attribute__((always_inline)) {
            const std::lock_guard guard(*this);
            return body();
        });
    }

private:
    Use<Fabric> fabric_;
    const bool thread_safe_;
    std::mutex mutex_;
};

}  // namespace shunt::provider

#pragma once

#include <memory>
#include <new>

#include "shunt/request.hpp"

namespace shunt {

/// Keeps memory registered with an endpoint's RDMA devices, until it is destroyed or the endpoint
/// closes. Destroy it on a thread that may use the endpoint.
class [[nodiscard]] Registration {
public:
    Registration() = default;

private:
    friend class Endpoint;
    explicit Registration(Request request) : request_(std::move(request)) {}

    Request request_;
};

/// Registered memory that shunt has allocated. A contiguous range of bytes.
class [[nodiscard]] Memory {
public:
    Memory() = default;
    Memory(Memory&& other) noexcept { *this = std::move(other); }
    Memory& operator=(Memory&& other) noexcept {
        registration_ = std::move(other.registration_);
        data_ = std::move(other.data_);
        size_ = std::exchange(other.size_, 0);
        return *this;
    }

    std::byte* data() const noexcept { return data_.get(); }
    std::size_t size() const noexcept { return size_; }
    std::byte* begin() const noexcept { return data(); }
    std::byte* end() const noexcept { return data() + size_; }

private:
    friend class Endpoint;
    static constexpr std::align_val_t page{4096};
    struct Free {
        void operator()(std::byte* bytes) const noexcept { ::operator delete(bytes, page); }
    };

    std::unique_ptr<std::byte, Free> data_;
    std::size_t size_ = 0;
    Registration registration_;
};

}  // namespace shunt

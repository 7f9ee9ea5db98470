// What joins C++ objects to libfabric's tables of C functions.
#pragma once

#include <rdma/fabric.h>
#include <rdma/fi_errno.h>

#include <atomic>

#include "provider/errors.hpp"

namespace shunt::provider {

/// Stands in a table for a call of any signature that the provider does not have.
inline constexpr struct Unsupported {
    template <class Result, class... Arguments>
    using Function = Result (*)(Arguments...);

    template <class Result, class... Arguments>
    constexpr operator Function<Result, Arguments...>() const {
        return [](Arguments...) -> Result { return -FI_ENOSYS; };
    }
} unsupported;

/// libfabric never writes to a table, but its pointers are not const.
template <class Table>
Table* table(const Table& functions) {
    return const_cast<Table*>(&functions);
}

/// Runs `call`, and turns what it throws into a negative error number.
template <class Call>
[[gnu::always_inline]] inline auto guarded(Call call) noexcept -> decltype(call()) {
    try {
        return call();
    } catch (const std::exception& error) {
        return -complain(error);
    }
}

/// The base of each object that a program holds. `Handle` is a struct such as `fid_ep`, which
/// starts with its `fid`. `Self` may hide `bind` and `control`.
template <class Self, class Handle>
class Object : public Handle {
public:
    Object(const Object&) = delete;

    static Self& of(Handle* handle) { return static_cast<Self&>(*handle); }
    static Self& of(::fid* id) { return of(reinterpret_cast<Handle*>(id)); }

    int bind(::fid& /*other*/, std::uint64_t /*flags*/) { return -FI_ENOSYS; }
    int control(int /*command*/, void* /*argument*/) { return -FI_ENOSYS; }

    /// While an object has users, `fi_close` refuses.
    std::atomic<int> users{0};

protected:
    Object(std::size_t object_class, void* context) : Handle{} {
        this->fid = {object_class, context, table(functions)};
    }

private:
    static constexpr fi_ops functions{
        .size = sizeof(fi_ops),
        .close =
            [](::fid* id) {
                if (of(id).users != 0) return -FI_EBUSY;
                delete &of(id);
                return 0;
            },
        .bind =
            [](::fid* id, ::fid* other, std::uint64_t flags) {
                return guarded([&] { return of(id).bind(*other, flags); });
            },
        .control =
            [](::fid* id, int command, void* argument) {
                return guarded([&] { return of(id).control(command, argument); });
            },
        .ops_open = unsupported,
        .tostr = nullptr,
        .ops_set = nullptr};
};

/// Counts as one of an object's users.
template <class Used>
class Use {
public:
    Use() = default;
    explicit Use(Used& used) { start(used); }
    Use(const Use&) = delete;
    ~Use() {
        if (used_ != nullptr) --used_->users;
    }

    void start(Used& used) {
        used_ = &used;
        ++used.users;
    }

    explicit operator bool() const { return used_ != nullptr; }
    Used& operator*() const { return *used_; }
    Used* operator->() const { return used_; }

private:
    Used* used_ = nullptr;
};

}  // namespace shunt::provider

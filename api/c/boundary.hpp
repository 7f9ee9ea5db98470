// What every C call needs: its handles as C++ objects, checks of its arguments, and no exceptions.
#pragma once

#include <cxxabi.h>

#include <new>

#include "shunt/shunt.h"
#include "shunt/shunt.hpp"

struct shunt_options : shunt::Options {};
struct shunt_endpoint : shunt::Endpoint {};

namespace shunt::c {

/// Each fills in `error`, unless it is null, and returns the code.
[[gnu::cold]] int report(const Status& failure, shunt_error* error) noexcept;
[[gnu::cold]] int report_exception(shunt_error* error) noexcept;

/// Throws `Error` with `Errc::invalid_argument`.
[[noreturn, gnu::cold]] void reject(const char* what, const char* problem);

/// Returns what `body` returns, or `SHUNT_OK` if that is nothing, or the code of its exception.
template <class Body>
[[gnu::always_inline]] inline int guarded(shunt_error* error, Body body) {
    try {
        if constexpr (std::is_void_v<decltype(body())>) {
            body();
            return SHUNT_OK;
        } else {
            return body();
        }
    } catch (const abi::__forced_unwind&) {
        throw;  // A callback has called pthread_exit(), and stopping that would abort the process.
    } catch (...) {
        return report_exception(error);
    }
}

template <class T>
T& need(T* pointer, const char* name) {
    if (pointer == nullptr) reject(name, "is NULL");
    return *pointer;
}

/// An argument that receives a result, cleared so that it holds nothing stale after a failure.
template <class T>
T& result(T* pointer, const char* name) {
    return need(pointer, name) = T{};
}

template <class T>
std::span<T> list(T* first, std::size_t count, const char* name) {
    if (first == nullptr) [[unlikely]] {
        if (count != 0) reject(name, "is NULL, and its size is not 0");
    }
    if (count > PTRDIFF_MAX / sizeof(T))
        reject(name, "is larger than memory; is its size negative?");
    return {first, count};
}

inline Bytes buffer_at(const void* buffer, std::size_t size) {
    return list(static_cast<std::byte*>(const_cast<void*>(buffer)), size, "the buffer");
}

inline Duration timeout(std::int64_t nanoseconds) {
    return nanoseconds == 0 ? forever : Duration(nanoseconds);
}

// A `Request` is one pointer, and the program's `shunt_request*` variable is the storage for it.
// So a handle costs no allocation, and an array of handles is an array of requests.
static_assert(sizeof(Request) == sizeof(void*) && std::is_standard_layout_v<Request>);

inline std::span<Request> requests_in(shunt_request** handles, std::size_t count) {
    return list(reinterpret_cast<Request*>(handles), count, "the list of requests");
}

inline Request& request_in(shunt_request** handle) {
    return need(reinterpret_cast<Request*>(handle), "the address of the request");
}

/// Puts the request that `begin` returns into `*handle`.
template <class Begin>
[[gnu::always_inline]] inline int start(shunt_endpoint* endpoint, shunt_request** handle,
                                        shunt_error* error, Begin begin) {
    return guarded(error, [&] {
        Request* slot = new (&request_in(handle)) Request;  // What a failure leaves.
        Request started = begin(need(endpoint, "the endpoint"));
        new (slot) Request(std::move(started));
    });
}

/// Gives the program a status, and returns its code.
inline int hand_over(const Status& from, shunt_status* to, shunt_error* error) {
    const int code = from.ok() ? SHUNT_OK : report(from, error);
    if (to != nullptr)
        *to = {code, from.peer, from.tag, from.size, from.data, static_cast<uint32_t>(from.claim)};
    return code;
}

}  // namespace shunt::c

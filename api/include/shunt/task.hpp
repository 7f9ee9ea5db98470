#pragma once

#include <atomic>
#include <coroutine>
#include <exception>
#include <optional>
#include <utility>

namespace shunt {

template <class T = void>
class Task;

namespace detail {

struct PromiseBase {
    struct Final {
        bool await_ready() const noexcept { return false; }
        template <class Promise>
        void await_suspend(std::coroutine_handle<Promise> self) const noexcept {
            if (self.promise().other_side_arrived()) self.promise().waiter.resume();
        }
        void await_resume() const noexcept {}
    };

    std::suspend_always initial_suspend() const noexcept { return {}; }
    Final final_suspend() const noexcept { return {}; }
    void unhandled_exception() noexcept { exception = std::current_exception(); }

    /// The task's end and its waiter's suspension race; whichever comes second continues the
    /// waiter. A task that ends without suspending therefore uses no stack, in any build.
    bool other_side_arrived() noexcept { return arrived.exchange(true, std::memory_order_acq_rel); }

    std::coroutine_handle<> waiter = std::noop_coroutine();
    std::exception_ptr exception;
    std::atomic<bool> arrived{false};
};

template <class T>
struct Promise : PromiseBase {
    Task<T> get_return_object() noexcept;
    void return_value(T result) { value.emplace(std::move(result)); }
    T take() { return std::move(*value); }
    std::optional<T> value;
};

template <>
struct Promise<void> : PromiseBase {
    Task<> get_return_object() noexcept;
    void return_void() const noexcept {}
    void take() const noexcept {}
};

}  // namespace detail

/// A coroutine. It starts when it is awaited, or given to `Endpoint::run` or `Endpoint::spawn`.
/// Destroying an unfinished task destroys its requests, which cancels them.
template <class T>
class [[nodiscard]] Task {
public:
    using promise_type = detail::Promise<T>;
    using Handle = std::coroutine_handle<promise_type>;

    explicit Task(Handle handle) noexcept : handle_(handle) {}
    Task(Task&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
    Task& operator=(Task&& other) noexcept {
        Task old(std::exchange(handle_, std::exchange(other.handle_, nullptr)));
        return *this;
    }
    ~Task() {
        if (handle_) handle_.destroy();
    }

    auto operator co_await() && noexcept {
        struct Awaiter {
            Handle task;
            bool await_ready() const noexcept { return false; }
            bool await_suspend(std::coroutine_handle<> waiter) const {
                task.promise().waiter = waiter;
                task.resume();
                return !task.promise().other_side_arrived();
            }
            T await_resume() const {
                if (task.promise().exception) std::rethrow_exception(task.promise().exception);
                return task.promise().take();
            }
        };
        return Awaiter{handle_};
    }

private:
    Handle handle_;
};

template <class T>
Task<T> detail::Promise<T>::get_return_object() noexcept {
    return Task<T>(Task<T>::Handle::from_promise(*this));
}

inline Task<> detail::Promise<void>::get_return_object() noexcept {
    return Task<>(Task<>::Handle::from_promise(*this));
}

}  // namespace shunt

#pragma once

#include "runtime/platform/log.hpp"
#include "runtime/platform/verbs.hpp"

namespace shunt::runtime {

/// Owns an object of libibverbs or librdmacm, which `destroy` ends.
template <class T, auto destroy>
struct Destroyer {
    Verbs* verbs = nullptr;
    void operator()(T* object) const { (verbs->*destroy)(object); }
};
template <class T, auto destroy>
using Owned = std::unique_ptr<T, Destroyer<T, destroy>>;

using Region = Owned<ibv_mr, &Verbs::dereg_mr>;

/// An RDMA device that an endpoint has opened for one port. Any thread may use it.
class Device {
public:
    /// Throws `Error`, as does everything that makes an object on the device.
    Device(Platform& its_platform, const Log& its_log, std::string its_name, std::uint8_t its_port);

    /// Takes what a call has just made. If that is null, throws that it cannot do `what`, and why.
    template <auto destroy, class T>
    Owned<T, destroy> own(T* made, std::string_view what) const {
        if (made == nullptr) refuse(errno, what);
        return {made, {&verbs}};
    }
    void check(int error, std::string_view what) const {
        if (error != 0) refuse(error, what);
    }
    [[noreturn]] void refuse(int error, std::string_view what) const;
    /// The error in words, with the limit that may be in the way.
    std::string explain(int error) const;

    /// Null, with `errno` set, if the memory cannot be registered.
    Region register_memory(ConstBytes memory, unsigned access) const;
    /// How many buffers a pool may hold, so that the pools leave most of the lockable memory alone.
    std::uint32_t buffer_allowance(std::uint32_t wanted) const;
    bool has_xrc() const { return (limits.device_cap_flags & IBV_DEVICE_XRC) != 0; }

    Platform& platform;
    Verbs& verbs;
    const Log& log;
    const std::string name;
    const std::uint8_t port;
    const std::uint64_t lockable_bytes;
    const Owned<ibv_context, &Verbs::close_device> context;
    const Owned<ibv_pd, &Verbs::dealloc_pd> domain;
    ibv_device_attr limits{};
};

/// A completion queue, and the descriptor that announces its completions once it is armed.
class CompletionQueue {
public:
    CompletionQueue(const Device& device, int entries);

    ibv_cq* get() const { return queue_.get(); }
    int fd() const { return channel_->fd; }
    void arm() const { ibv_req_notify_cq(get(), 0); }
    void clear_fd() { verbs_.drain_cq_events(channel_.get()); }

private:
    Verbs& verbs_;
    Owned<ibv_comp_channel, &Verbs::destroy_comp_channel> channel_;
    Owned<ibv_cq, &Verbs::destroy_cq> queue_;
};

}  // namespace shunt::runtime

#pragma once

#include <deque>
#include <map>
#include <utility>

#include "runtime/platform/platform.hpp"

namespace shunt::runtime {

class PacketRail;

/// A completion queue that several rails share. The engine polls it in place of them. Once a rail
/// has started on it, it belongs to the engine's thread.
class Hub {
public:
    explicit Hub(Platform& platform) : platform_(platform) {}
    virtual ~Hub() = default;

    /// Takes a bounded batch of completions. Returns 0 if nothing happened.
    std::size_t poll() {
        const std::size_t news = poll_device();
        return (news != 0 && !waiting_.empty()) || due_ != never ? news + review(news != 0) : news;
    }
    /// Asks for `fd()` to turn readable on news. Returns false if there is news already.
    virtual bool arm() = 0;
    /// -1 for a hub that relies on `due()` alone.
    virtual int fd() const = 0;
    virtual void on_ready() {}
    /// When it needs a poll even without news.
    Time due() const { return due_; }

    /// The program has promised that this memory stays mapped until `forget`.
    virtual void remember(ConstBytes /*memory*/) {}
    virtual void forget(ConstBytes /*memory*/) {}

    /// Set by any thread when the device has failed for good.
    std::atomic<bool> lost{false};
    bool has_rails() const { return !rails_.empty(); }

    // For its rails.

    Platform& platform() const { return platform_; }
    void add(PacketRail& rail, std::uint64_t token);
    void remove(PacketRail& rail, std::uint64_t token);
    /// Retries the rail after the next completion, or at that time.
    void wait(PacketRail& rail, Time until = never);

protected:
    virtual std::size_t poll_device() = 0;
    /// The time that `wake_at` asked for may have come.
    virtual void on_due(Time /*now*/) {}
    void wake_at(Time when) { due_ = std::min(due_, when); }
    /// Hands a packet to its rail. The caller reuses the buffer before it returns to the engine.
    void deliver(ConstBytes packet);
    void fail_rails(const std::string& why);

private:
    std::size_t review(bool completed);

    Platform& platform_;
    Time due_ = never;
    std::map<std::uint64_t, PacketRail*> rails_;
    std::vector<PacketRail*> waiting_, retrying_;
    /// The tokens of hellos that came before their rail had reached the engine.
    std::deque<std::uint64_t> early_hellos_;
};

}  // namespace shunt::runtime

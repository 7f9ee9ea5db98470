#pragma once

#include <map>

#include "runtime/platform/descriptor.hpp"

namespace shunt::actors {

/// Turns ready descriptors into messages. Readiness is level-triggered, and every actor has run
/// before the reactor looks again, so one event makes one message.
class Reactor {
public:
    /// Watches a descriptor while it lives. Destroy it before the descriptor is closed.
    class Watch {
    public:
        /// Throws `Error`.
        Watch(Reactor& reactor, int fd, std::function<void()> notify)
            : reactor_(reactor), fd_(fd), token_(reactor.next_token_++) {
            watch_or_throw(reactor.platform_, reactor.poller_, fd, token_);
            redirect(std::move(notify));
        }
        Watch(const Watch&) = delete;
        ~Watch() {
            reactor_.platform_.unwatch(reactor_.poller_.get(), fd_);
            reactor_.watches_.erase(token_);
        }

        void redirect(std::function<void()> notify) {
            reactor_.watches_[token_] = std::move(notify);
        }

        void want_writable(bool wanted) {
            if (std::exchange(writable_, wanted) == wanted) return;
            reactor_.platform_.watch(reactor_.poller_.get(), fd_, token_, wanted);
        }

    private:
        Reactor& reactor_;
        int fd_;
        std::uint64_t token_;
        bool writable_ = false;
    };

    explicit Reactor(runtime::Platform& platform)
        : platform_(platform), poller_(make_poller(platform)) {}

    /// Blocks until something is ready or the deadline, and notifies.
    void wait(Time deadline) {
        const int fd = poller_.get();
        platform_.sleep({&fd, 1}, deadline);
        std::array<runtime::Readiness, 64> ready;
        for (const auto& event : std::span(ready).first(platform_.poll(fd, ready))) {
            if (const auto entry = watches_.find(event.token); entry != watches_.end())
                entry->second();
        }
    }

private:
    runtime::Platform& platform_;
    runtime::Descriptor poller_;
    std::map<std::uint64_t, std::function<void()>> watches_;
    std::uint64_t next_token_ = 0;
};

}  // namespace shunt::actors

#include <linux/futex.h>
#include <linux/membarrier.h>
#include <pthread.h>
#include <sodium.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>
#include <csignal>
#include <thread>

#include "runtime/linux/linux_platform.hpp"
#include "runtime/platform/descriptor.hpp"

namespace shunt::runtime {

namespace {

/// Blocks every signal for a while. A thread that starts meanwhile inherits that.
class SignalsBlocked {
public:
    SignalsBlocked() {
        sigset_t all;
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, &previous_);
    }
    ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

private:
    sigset_t previous_{};
};

struct Thread final : Handle {
    std::jthread thread;
};

}  // namespace

LinuxPlatform::LinuxPlatform() {
    if (sodium_init() < 0) throw Error(Errc::system, "cannot initialise libsodium");
    // Registering is instant while the process has one thread, so it comes before shunt's start.
    if (syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) != 0) {
        throw_system_error("use membarrier(2), which needs Linux 4.14 and leave from seccomp",
                           last_error());
    }
}

std::unique_ptr<Handle> LinuxPlatform::start_thread(const char* name, std::function<void()> body) {
    const SignalsBlocked blocked;
    auto handle = std::make_unique<Thread>();
    try {
        handle->thread = std::jthread([name, body = std::move(body)] {
            pthread_setname_np(pthread_self(), name);
            body();
        });
    } catch (const std::system_error& error) {
        throw_system_error("start a thread (see `ulimit -u`)", error.code());
    }
    return handle;
}

Duration LinuxPlatform::spin_time() { return std::chrono::microseconds(300); }

void LinuxPlatform::yield() { std::this_thread::yield(); }

void LinuxPlatform::fence_threads() {
    syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0);
}

void LinuxPlatform::wait_while(std::atomic<std::uint32_t>& word, std::uint32_t value,
                               Time deadline) {
    const timespec left = until(deadline);
    syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, value, deadline == never ? nullptr : &left);
}

void LinuxPlatform::wake_all(std::atomic<std::uint32_t>& word) {
    syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, INT_MAX);
}

}  // namespace shunt::runtime

// Counts what a thread allocates and asks of the kernel, and the memory that a process touches.
#pragma once

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <fstream>
#include <functional>
#include <thread>

namespace shunt::test {

/// Runs `body` on a thread whose every system call waits for this one to count it. Returns false
/// if the kernel will not do that.
inline bool count_system_calls(std::atomic<long>& count, const std::function<void()>& body) {
    constexpr long unknown = -2;
    std::atomic<long> listener = unknown;
    const std::jthread counted([&] {
        sock_filter notify = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF);
        const sock_fprog program{1, &notify};
        ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
        listener = ::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                             &program);
        if (listener >= 0) body();
    });
    while (listener == unknown) std::this_thread::yield();
    pollfd watch{static_cast<int>(listener), POLLIN, 0};
    for (bool alive = watch.fd >= 0; alive && ::poll(&watch, 1, -1) == 1;) {
        seccomp_notif call{};
        if (::ioctl(watch.fd, SECCOMP_IOCTL_NOTIF_RECV, &call) != 0) continue;
        ++count;
        alive = call.data.nr != SYS_exit;
        seccomp_notif_resp go_on{call.id, 0, 0, SECCOMP_USER_NOTIF_FLAG_CONTINUE};
        ::ioctl(watch.fd, SECCOMP_IOCTL_NOTIF_SEND, &go_on);
    }
    return watch.fd >= 0;
}

/// Private pages, and the pages of shunt's shared memory.
inline long touched_kib() {
    std::ifstream maps("/proc/self/smaps");
    long total = 0;
    bool shared = false;
    for (std::string line; std::getline(maps, line);) {
        if (line.find('-') < line.find(' ')) shared = line.find("memfd:shunt") != std::string::npos;
        if (line.starts_with(shared ? "Rss:" : "Anonymous:"))
            total += std::stol(line.substr(line.find(':') + 1));
    }
    return total;
}

}  // namespace shunt::test

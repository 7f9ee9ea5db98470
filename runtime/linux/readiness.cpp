#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "runtime/linux/linux_platform.hpp"
#include "runtime/linux/ports.hpp"

namespace shunt::runtime {

void LinuxPlatform::close(int fd) { ::close(fd); }

Opened LinuxPlatform::open_signal() { return opened(eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)); }

void LinuxPlatform::signal(int fd) { eventfd_write(fd, 1); }

void LinuxPlatform::clear(int fd) {
    // One read empties an eventfd. The port monitor gives one message a read, or ENOBUFS.
    std::array<std::byte, 2 * sizeof(eventfd_t)> ignored{};
    ssize_t size = 0;
    do {
        size = ::read(fd, ignored.data(), ignored.size());
    } while (size > ssize_t{sizeof(eventfd_t)} || (size < 0 && errno == ENOBUFS));
}

Opened LinuxPlatform::open_poller() { return opened(epoll_create1(EPOLL_CLOEXEC)); }

std::error_code LinuxPlatform::watch(int poller, int fd, std::uint64_t token, bool writable) {
    epoll_event event{writable ? EPOLLIN | EPOLLOUT : std::uint32_t{EPOLLIN}, {.u64 = token}};
    const bool done = epoll_ctl(poller, EPOLL_CTL_ADD, fd, &event) == 0 ||
                      (errno == EEXIST && epoll_ctl(poller, EPOLL_CTL_MOD, fd, &event) == 0);
    return done ? std::error_code{} : last_error();
}

void LinuxPlatform::unwatch(int poller, int fd) { epoll_ctl(poller, EPOLL_CTL_DEL, fd, nullptr); }

std::size_t LinuxPlatform::poll(int poller, std::span<Readiness> ready) {
    std::array<epoll_event, 64> events;
    const int most = static_cast<int>(std::min(ready.size(), events.size()));
    const auto count =
        static_cast<std::size_t>(std::max(0, epoll_wait(poller, events.data(), most, 0)));
    for (std::size_t i = 0; i < count; ++i) {
        ready[i] = {events[i].data.u64, (events[i].events & (EPOLLIN | EPOLLERR | EPOLLHUP)) != 0,
                    (events[i].events & EPOLLOUT) != 0};
    }
    return count;
}

void LinuxPlatform::sleep(std::span<const int> fds, Time deadline) {
    std::array<pollfd, 4> entries{};
    for (std::size_t i = 0; i < fds.size(); ++i) entries.at(i) = {fds[i], POLLIN, 0};
    const timespec left = until(deadline);
    ppoll(entries.data(), fds.size(), deadline == never ? nullptr : &left, nullptr);
}

std::vector<Port> LinuxPlatform::ports() { return discover_ports(); }

Opened LinuxPlatform::open_port_monitor() {
    const int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_NONBLOCK | SOCK_CLOEXEC, NETLINK_ROUTE);
    if (fd < 0) return opened(fd);
    const sockaddr_nl groups{AF_NETLINK, 0, 0,
                             RTMGRP_LINK | RTMGRP_IPV4_IFADDR | RTMGRP_IPV6_IFADDR};
    if (bind(fd, reinterpret_cast<const sockaddr*>(&groups), sizeof groups) != 0)
        return abandon(fd);
    return opened(fd);
}

}  // namespace shunt::runtime

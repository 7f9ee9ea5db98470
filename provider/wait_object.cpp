#include "provider/wait_object.hpp"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <system_error>

namespace shunt::provider {

namespace {

int checked(int result) {
    if (result >= 0) return result;
    throw std::system_error(errno, std::generic_category(), "cannot set up a queue's wait object");
}

}  // namespace

WaitObject::Descriptor::Descriptor(int result) : number(checked(result)) {}

WaitObject::Descriptor::~Descriptor() { ::close(number); }

WaitObject::WaitObject()
    : poller_(::epoll_create1(EPOLL_CLOEXEC)), signal_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
    add(signal_.number);
}

void WaitObject::add(int fd) {
    epoll_event event{.events = EPOLLIN, .data = {}};
    checked(::epoll_ctl(poller_.number, EPOLL_CTL_ADD, fd, &event));
}

void WaitObject::remove(int fd) { ::epoll_ctl(poller_.number, EPOLL_CTL_DEL, fd, nullptr); }

void WaitObject::wake() { ::eventfd_write(signal_.number, 1); }

void WaitObject::clear() {
    eventfd_t count = 0;
    ::eventfd_read(signal_.number, &count);
}

bool WaitObject::sleep(int milliseconds) const {
    pollfd watch{poller_.number, POLLIN, 0};
    return ::poll(&watch, 1, milliseconds) >= 0;
}

}  // namespace shunt::provider

// A server that lives in its own epoll loop, with no launcher. Clients come and go at any time,
// and get their text back in capitals. It writes its address to a file, and stops on SIGTERM or
// SIGINT.
//   example_server address.txt &
//   example_client address.txt hello world
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <cctype>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <shunt/shunt.hpp>

namespace {

int checked(int result, const std::string& what) {
    if (result < 0) throw std::system_error(errno, std::generic_category(), what);
    return result;
}

/// An address is a password, so only its owner may read the file. It appears whole or not at all.
void publish(const shunt::Address& address, const std::string& path) {
    std::string draft = path + ".XXXXXX";
    const int file = checked(mkstemp(draft.data()), "cannot create " + path);
    checked(dprintf(file, "%s\n", address.text().c_str()), "cannot write " + path);
    close(file);
    checked(std::rename(draft.c_str(), path.c_str()), "cannot create " + path);
}

int stop_signals() {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    return checked(signalfd(-1, &signals, SFD_CLOEXEC), "signalfd");
}

shunt::Task<> serve(shunt::Endpoint& self, int& answered) {
    const shunt::RecvOptions any_tag{.ignore = shunt::all_tag_bits, .max_size = 1 << 20};
    for (;;) {
        std::string text;
        const shunt::Status got = co_await self.recv(shunt::any_peer, 0, text, any_tag);
        if (got.error == shunt::Errc::closed) co_return;
        if (!got.ok()) {  // One client's trouble is not the server's.
            std::fprintf(stderr, "server: %s\n", got.message().c_str());
            continue;
        }
        for (char& letter : text) letter = char(std::toupper(static_cast<unsigned char>(letter)));
        self.send(got.peer, got.tag, std::move(text)).detach();
        ++answered;
    }
}

void loop_until_readable(shunt::Endpoint& self, int stop) {
    const int poller = checked(epoll_create1(EPOLL_CLOEXEC), "epoll_create1");
    for (const int fd : {self.fd(), stop}) {
        epoll_event interest{.events = EPOLLIN, .data = {.fd = fd}};
        checked(epoll_ctl(poller, EPOLL_CTL_ADD, fd, &interest), "epoll_ctl");
    }
    for (epoll_event ready{.events = 0, .data = {.fd = -1}}; ready.data.fd != stop;) {
        self.progress();
        // With work left, look at the other descriptors but do not sleep.
        epoll_wait(poller, &ready, 1, self.prepare_wait() ? -1 : 0);
    }
    close(poller);
}

}  // namespace

int main(int argc, char** argv) try {
    if (argc != 2) {
        std::fprintf(stderr, "usage: %s ADDRESS_FILE\n", argv[0]);
        return 2;
    }
    const int stop = stop_signals();
    int clients = 0, answered = 0;
    shunt::Endpoint self = shunt::open();
    self.on_event([&](const shunt::Event& event) {
        if (event.kind == shunt::Event::Kind::peer_joined) ++clients;
    });
    self.spawn(serve(self, answered));

    publish(self.address(), argv[1]);
    loop_until_readable(self, stop);
    std::remove(argv[1]);
    std::printf("answered %d requests from %d clients\n", answered, clients);
} catch (const std::exception& error) {
    std::fprintf(stderr, "server: %s\n", error.what());
    return 1;
}

// shunt inside a program with threads, an event loop, signals and lifetimes of its own.
#include <sys/epoll.h>

#include <csignal>
#include <thread>

#include "tests/api/fixture.hpp"

namespace shunt::test {
namespace {

template <class T>
concept HasBytes = requires {
    shunt::bytes(std::declval<T>());
};

static_assert(HasBytes<int&> && HasBytes<const std::vector<int>&> && HasBytes<std::span<int>> &&
              HasBytes<int (&)[2][2]> && HasBytes<std::string_view> && HasBytes<std::string&>);
static_assert(!HasBytes<int*&> && !HasBytes<const char*> && !HasBytes<std::vector<int*>&> &&
              !HasBytes<int* (&)[2]> && !HasBytes<std::vector<std::string_view>&>);
static_assert(!HasBytes<int> && !HasBytes<const int> && !HasBytes<std::string> &&
              !HasBytes<std::vector<int>> && !HasBytes<std::array<int, 2>>);
static_assert(!HasBytes<std::vector<std::string>&> && !HasBytes<std::vector<bool>&> &&
              !HasBytes<std::unique_ptr<int>&> && !HasBytes<std::map<int, int>&>);
static_assert(std::is_same_v<decltype(bytes(std::declval<const int&>())), ConstBytes>);
static_assert(!std::is_convertible_v<AnyPeer, Destination>);

/// Sends messages to a peer that returns them. Gives the number that came back intact.
int ping(Endpoint& self, Peer peer, Tag tag, int count) {
    int intact = 0;
    for (int i = 0; i < count; ++i) {
        const Buffer sent = pattern(i % 40 == 0 ? large : i, tag);
        Buffer got;
        std::array requests{self.send(peer, tag, bytes(sent)),
                            self.recv(peer, tag, got, {.timeout = 60s})};
        intact += wait_all(requests).ok() && same(got, sent) ? 1 : 0;
        // Long enough for the waiting threads to fall asleep.
        if (i % 25 == 0) static_cast<void>(self.sleep_for(3ms).wait());
    }
    return intact;
}

Task<> echo(Endpoint& self, Peer peer, Tag tag, int count) {
    for (int i = 0; i < count; ++i) {
        Buffer got;
        if (!(co_await self.recv(peer, tag, got, {.timeout = 60s})).ok()) break;
        if (!(co_await self.send(peer, tag, std::move(got))).ok()) break;
    }
}

TEST_CASE("several threads wait on thread-safe endpoints") {
    Options options = over(GENERATE("shm", "tcp"));
    options.thread_safe = true;
    Pair pair(options);
    constexpr int count = 300, each_side = 4;
    std::atomic<int> intact = 0;
    std::vector<std::jthread> threads;
    for (Tag tag = 0; tag < each_side; ++tag) {
        threads.emplace_back([&, tag] { intact += ping(pair.client, pair.to_server, tag, count); });
        threads.emplace_back(
            [&, tag] { pair.server.run(echo(pair.server, pair.to_client, tag, count)); });
    }
    threads.clear();
    CHECK(intact == count * each_side);
}

TEST_CASE("closing a thread-safe endpoint wakes the threads that wait on it") {
    Endpoint self = open({.thread_safe = true});
    std::atomic<int> woken = 0;
    std::vector<std::jthread> threads(3);
    for (std::jthread& thread : threads) {
        thread = std::jthread(
            [&] { woken += self.recv(any_peer, 1, Bytes{}).wait().error == Errc::closed ? 1 : 0; });
    }
    CHECK(eventually([&] { return self.stats().pending_requests == 3; }));
    CHECK(self.close().ok());
    threads.clear();
    CHECK(woken == 3);
}

TEST_CASE("fd() wakes an epoll loop for messages and timeouts, and is quiet otherwise") {
    Options options = over(GENERATE("shm", "tcp"));
    options.thread_safe = GENERATE(false, true);
    Pair pair(options);
    Endpoint& server = pair.server;
    const int epoll = ::epoll_create1(EPOLL_CLOEXEC);
    epoll_event event{.events = EPOLLIN, .data = {}};
    REQUIRE(::epoll_ctl(epoll, EPOLL_CTL_ADD, server.fd(), &event) == 0);
    const auto turns_until = [&](const std::function<bool()>& done) {
        int turns = 0;
        for (server.progress(); !done(); server.progress(), ++turns) {
            if (server.prepare_wait()) REQUIRE(::epoll_wait(epoll, &event, 1, 30'000) == 1);
        }
        return turns;
    };

    constexpr int count = 200;
    std::atomic<int> intact = -1;
    server.spawn(echo(server, pair.to_client, 0, count));
    Request finished = server.recv(pair.to_client, 7, Bytes{});
    const std::jthread client([&] {
        intact = ping(pair.client, pair.to_server, 0, count);
        pair.client.send(pair.to_server, 7, ConstBytes{}).detach();
    });
    turns_until([&] { return finished.done(); });
    CHECK(intact == count);

    for (const Duration timeout : {0ms, 1ms, 200ms}) {
        Request late = server.recv(any_peer, 1, Bytes{}, {.timeout = timeout});
        CHECK(turns_until([&] { return late.done(); }) < 50);
        CHECK(late.wait().error == Errc::timed_out);
    }
    ::close(epoll);
}

TEST_CASE("requests, callbacks and tasks may outlive their endpoint") {
    std::array<Request, 4> requests;
    const auto token = std::make_shared<int>(0);
    {
        Endpoint self = open({.thread_safe = GENERATE(false, true)});
        requests = {self.send(0, 1, ConstBytes{}), self.recv(0, 2, Bytes{}), self.sleep_for(1h),
                    self.probe(any_peer, 2)};
        self.recv(0, 3, Bytes{}).then([token](const Status& /*status*/) { ++*token; });
        self.spawn(echo(self, 0, 4, 1));
        self.progress();
        self.spawn(echo(self, 0, 5, 1));
    }
    CHECK(requests[0].wait().ok());
    CHECK(wait_all(requests).error == Errc::closed);
    requests[1].cancel();
    requests[2].detach();
    requests[3].then([token](const Status& /*status*/) { ++*token; });
    CHECK((*token == 0 && token.use_count() == 1));
}

std::vector<void (*)(int)> signal_handlers() {
    std::vector<void (*)(int)> handlers;
    for (int number = 1; number < NSIG; ++number) {
        struct sigaction action {};
        if (::sigaction(number, nullptr, &action) == 0) handlers.push_back(action.sa_handler);
    }
    return handlers;
}

TEST_CASE("signal handlers stay as they were, and constant signals break nothing") {
    const Options options = over(GENERATE("shm", "tcp"));
    static std::atomic<int> signals;
    struct sigaction counting {
    }, previous{};
    counting.sa_handler = [](int /*number*/) { ++signals; };
    ::sigaction(SIGUSR1, &counting, &previous);
    const auto before = signal_handlers();
    {
        const std::jthread storm([](const std::stop_token& stop) {
            for (; !stop.stop_requested(); std::this_thread::sleep_for(50us))
                ::kill(::getpid(), SIGUSR1);
        });
        Pair pair(options);
        const std::jthread server(
            [&] { pair.server.run(echo(pair.server, pair.to_client, 0, 200)); });
        CHECK(ping(pair.client, pair.to_server, 0, 200) == 200);
        const Time start = pair.client.now();
        CHECK(pair.client.sleep_for(20ms).wait().ok());
        CHECK(pair.client.now() >= start + 20ms);
        CHECK(signal_handlers() == before);
    }
    CHECK(signals.exchange(0) > 0);
    ::signal(SIGUSR1, SIG_IGN);  // Discards any that is still pending.
    ::sigaction(SIGUSR1, &previous, nullptr);
}

TEST_CASE("an endpoint that is gone leaves no descriptor and no thread") {
    const auto entries = [](const char* folder) {
        return std::distance(std::filesystem::directory_iterator(folder), {});
    };
    const auto descriptors = entries("/proc/self/fd"), threads = entries("/proc/self/task");
    {
        Pair pair(over(GENERATE("shm", "tcp")));
        CHECK(pair.client.fd() >= 0);
        CHECK(entries("/proc/self/fd") > descriptors);
        CHECK((pair.client.close().ok() && pair.server.close().ok()));
        CHECK(eventually([&] { return entries("/proc/self/task") <= threads; }));
    }
    CHECK(entries("/proc/self/fd") == descriptors);
}

}  // namespace
}  // namespace shunt::test

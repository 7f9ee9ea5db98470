// Wait objects and threads.
#include <poll.h>

#include <future>

#include "tests/provider/fixture.hpp"

namespace shunt::test {
namespace {

TEST_CASE("the descriptor sleeps after fi_trywait, and wakes for a message") {
    const Nodes nodes({.transport = GENERATE("shm", "tcp")});
    const auto& [a, b, to_b, to_a] = nodes;
    pollfd watch{-1, POLLIN, 0};
    REQUIRE(fi_control(&b.cq->fid, FI_GETWAIT, &watch.fd) == 0);
    fid* id = &b.cq->fid;
    for (const std::size_t size : {std::size_t{1}, long_size, std::size_t{1}}) {
        Text sent = text_of(size), got(size, ' ');
        b.receive(to_a, 1, got);
        CHECK(eventually(
            [&] { return fi_trywait(nodes.b.fabric, &id, 1) == 0 && ::poll(&watch, 1, 0) == 0; }));
        a.send(to_b, 1, sent);
        do {
            REQUIRE(::poll(&watch, 1, 60'000) == 1);
            while (fi_trywait(b.fabric, &id, 1) == -FI_EAGAIN &&
                   fi_cq_read(b.cq, nullptr, 0) != 0) {
            }
        } while (fi_cq_read(b.cq, nullptr, 0) != 0);
        CHECK(fi_trywait(b.fabric, &id, 1) == -FI_EAGAIN);
        CHECK((b.next().op_context == &got && got == sent && a.next().err == 0));
    }
}

TEST_CASE("a blocking read ends at its timeout, or when it is signalled") {
    const Node node({.threading = FI_THREAD_SAFE});
    fi_cq_tagged_entry entry{};
    CHECK(fi_cq_sread(node.cq, &entry, 1, nullptr, 0) == -FI_EAGAIN);
    CHECK(fi_cq_sread(node.cq, &entry, 1, nullptr, 5) == -FI_EAGAIN);
    for (int round = 0; round < 20; ++round) {
        auto sleeper = std::async(std::launch::async,
                                  [&] { return fi_cq_sread(node.cq, &entry, 1, nullptr, -1); });
        std::this_thread::sleep_for(std::chrono::microseconds(round * round * 5));
        CHECK(fi_cq_signal(node.cq) == 0);
        CHECK(sleeper.get() == -FI_EAGAIN);
    }
}

TEST_CASE("a queue with no wait object refuses to wait") {
    const Node node({.wait = FI_WAIT_NONE});
    fid* id = &node.cq->fid;
    int fd = -1;
    CHECK(fi_control(id, FI_GETWAIT, &fd) == -FI_ENODATA);
    CHECK(fi_trywait(node.fabric, &id, 1) == -FI_EINVAL);
    CHECK(fi_cq_sread(node.cq, nullptr, 0, nullptr, -1) == -FI_EINVAL);
}

TEST_CASE("threads that sleep on a queue get what other threads start") {
    const Nodes nodes({.transport = GENERATE("shm", "tcp"), .threading = FI_THREAD_SAFE});
    constexpr int messages = 1000;
    const auto repeat = [](auto call) {
        return std::async(std::launch::async, [call] {
            int good = 0;
            for (int i = 0; i < messages; ++i) {
                good += call() ? 1 : 0;
                if (i % 50 == 0) std::this_thread::sleep_for(std::chrono::microseconds(500));
            }
            return good;
        });
    };
    const auto reader = [](const Node& node) {
        return [&node] {
            fi_cq_tagged_entry entry{};
            return fi_cq_sread(node.cq, &entry, 1, nullptr, 60'000) == 1;
        };
    };
    const auto send = [&] { return fi_send(nodes.a.ep, "", 0, nullptr, nodes.to_b, nullptr) == 0; };
    const auto receive = [&] {
        return fi_recv(nodes.b.ep, nullptr, 0, nullptr, nodes.to_a, nullptr) == 0;
    };
    std::array workers{repeat(reader(nodes.a)),
                       repeat(reader(nodes.a)),
                       repeat(reader(nodes.b)),
                       repeat(reader(nodes.b)),
                       repeat(send),
                       repeat(send),
                       repeat(receive),
                       repeat(receive)};
    for (auto& worker : workers) CHECK(worker.get() == messages);
}

}  // namespace
}  // namespace shunt::test

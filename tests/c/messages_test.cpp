#include <random>

#include "tests/api/allocations.hpp"
#include "tests/c/fixture.hpp"

namespace shunt::test {
namespace {

TEST_CASE_METHOD(Connected, "a message arrives with its tag, size and data, on its own channel") {
    send(0x15, "other", {.channel = 1});
    send(0x17, "hello", {.channel = 2, .data = 99});
    ok(receive(0x10, 7, {.channel = 2, .ignore = 0xf}));
    CHECK(got == "hello..");
    CHECK(request == nullptr);
    CHECK(std::tuple(status.code, status.peer, status.tag, status.size, status.data) ==
          std::tuple(0, to_client, 0x17U, 5U, 99U));
}

TEST_CASE_METHOD(Connected, "a message of the wrong size gives its code, its size and a text") {
    send(1, "hello");
    failed(receive(1, 2), SHUNT_TRUNCATED, "peer 1");
    CHECK(std::tuple(status.code, status.size, got) == std::tuple(SHUNT_TRUNCATED, 5U, "he"));
    send(1, "hello");
    failed(receive(1, 9, {.exact = true}), SHUNT_TOO_SHORT, "shorter");
}

TEST_CASE_METHOD(Connected, "timeouts end sends, receives and probes") {
    const int64_t timeout = GENERATE(1'000'000, -1);
    failed(receive(1, 0, {.timeout_ns = timeout}), SHUNT_TIMED_OUT, "timed out");
    const shunt_probe_options probing{.timeout_ns = timeout};
    ok(shunt_probe(server, to_client, 1, &probing, &request, &error));
    CHECK(wait() == SHUNT_TIMED_OUT);
    const shunt_send_options sending{.synchronous = true, .timeout_ns = timeout};
    ok(shunt_send(client, 0, 1, nullptr, 0, &sending, &request, &error));
    CHECK(wait() == SHUNT_TIMED_OUT);
}

TEST_CASE_METHOD(Connected, "SHUNT_NO_PEER completes at once, and -1 is no wildcard") {
    ok(shunt_send(client, SHUNT_NO_PEER, 1, "x", 1, nullptr, &request, &error));
    ok(wait());
    ok(shunt_recv(client, SHUNT_NO_PEER, 1, nullptr, 0, nullptr, &request, &error));
    ok(wait());
    CHECK(status.peer == -1);
    ok(shunt_recv(client, -1, 1, nullptr, 0, nullptr, &request, &error));
    failed(wait(), SHUNT_INVALID_PEER, "-1");
}

TEST_CASE_METHOD(Connected, "probes peek at, claim and discard messages") {
    CHECK(shunt_try_probe(server, to_client, 1, nullptr, &status, &error) == SHUNT_PENDING);
    for (const char* text : {"a", "bb", "ccc"}) send(0x11, text, {.channel = 3});
    shunt_probe_options options{.channel = 3, .ignore = 0x10};
    std::vector<std::size_t> sizes;
    for (const int mode : {SHUNT_PROBE_PEEK, SHUNT_PROBE_DISCARD, SHUNT_PROBE_CLAIM}) {
        options.mode = mode;
        ok(shunt_probe(server, SHUNT_ANY_PEER, 1, &options, &request, &error));
        ok(wait());
        sizes.push_back(status.size);
    }
    CHECK(sizes == std::vector<std::size_t>{1, 1, 2});
    const uint32_t claim = status.claim;

    options.mode = SHUNT_PROBE_PEEK;
    REQUIRE(eventually(
        [&] { return shunt_try_probe(server, to_client, 1, &options, &status, &error) == 0; }));
    CHECK(status.size == 3);
    got = "..";
    ok(shunt_recv_claimed(server, claim, got.data(), 2, nullptr, &request, &error));
    ok(wait());
    CHECK(got == "bb");
    ok(shunt_recv_claimed(server, claim, got.data(), 2, nullptr, &request, &error));
    failed(wait(), SHUNT_INVALID_ARGUMENT, "received already");
}

TEST_CASE("pieces cut at random gather and scatter the same bytes") {
    Connected pair(GENERATE(Settings{}, Settings{{"disable", "shm"}}));
    std::mt19937 random(1);
    const auto cut = [&](std::string& text) {
        std::vector<shunt_piece> pieces;
        for (std::size_t at = 0; at < text.size(); at += pieces.back().size)
            pieces.push_back({&text[at], random() % (text.size() - at + 1)});
        return pieces;
    };
    for (int round = 0; round < 30; ++round) {
        std::string sent(random() % (1U << (round % 19)), 0), got = sent;
        for (char& letter : sent) letter = static_cast<char>(random());
        const auto out = cut(sent), in = cut(got);
        shunt_request *sending = nullptr, *receiving = nullptr;
        ok(shunt_send_pieces(pair.client, pair.to_server, 1, out.data(), out.size(), nullptr,
                             &sending, nullptr));
        ok(shunt_flush(pair.client, nullptr));
        ok(shunt_recv_pieces(pair.server, pair.to_client, 1, in.data(), in.size(), nullptr,
                             &receiving, nullptr));
        ok(shunt_wait(&receiving, nullptr, nullptr));
        ok(shunt_wait(&sending, nullptr, nullptr));
        REQUIRE((got == sent));
    }
}

TEST_CASE_METHOD(Connected, "registered memory sends, and its registration outlives the endpoint") {
    const std::string text = "registered";
    shunt_registration* registration = nullptr;
    ok(shunt_register_memory(client, text.data(), text.size(), &registration, &error));
    CHECK(registration != nullptr);
    send(1, text);
    ok(receive(1, text.size()));
    CHECK(got == text);
    own_client.reset();
    shunt_registration_free(registration);
}

TEST_CASE_METHOD(Connected, "test is pending until the request ends, and then frees it") {
    ok(shunt_recv(server, to_client, 1, nullptr, 0, nullptr, &request, &error));
    CHECK(shunt_test(&request, &status, &error) == SHUNT_PENDING);
    REQUIRE(request != nullptr);
    send(1, "");
    REQUIRE(eventually([&] { return shunt_test(&request, &status, &error) == SHUNT_OK; }));
    CHECK(std::tuple(request, status.tag) == std::tuple(nullptr, 1U));
    ok(shunt_test(&request, &status, &error));
    CHECK(status.peer == -1);
}

TEST_CASE_METHOD(Connected, "a cancelled or freed receive takes no message") {
    ok(shunt_recv(server, to_client, 1, nullptr, 0, nullptr, &request, &error));
    ok(shunt_cancel(request, &error));
    ok(shunt_cancel(request, &error));
    failed(wait(), SHUNT_CANCELLED, "cancelled");
    ok(shunt_cancel(request, &error));
    ok(shunt_recv(server, to_client, 1, nullptr, 0, nullptr, &request, &error));
    shunt_request_free(&request);
    CHECK(request == nullptr);
    send(1, "x");
    ok(receive(1, 1));
}

TEST_CASE_METHOD(Connected, "wait_any gives each request once, and wait_all the first failure") {
    std::array<shunt_request*, 4> all{};
    const auto post = [&] {
        for (const std::size_t tag : {1, 2, 3})
            ok(shunt_recv(server, to_client, tag, nullptr, 0, nullptr, &all[tag], &error));
    };
    post();
    std::size_t index = 0;
    for (const std::size_t tag : {3, 1, 2}) {
        send(tag, "");
        ok(shunt_wait_any(all.data(), all.size(), &index, &status, &error));
        CHECK(std::tuple(index, status.tag, all[tag]) == std::tuple(tag, tag, nullptr));
    }
    ok(shunt_wait_any(all.data(), all.size(), &index, &status, &error));
    CHECK(index == all.size());

    post();
    send(1, "");
    send(2, "too long");
    ok(shunt_cancel(all[3], &error));
    std::array<shunt_status, 4> ends{};
    failed(shunt_wait_all(all.data(), all.size(), ends.data(), &error), SHUNT_TRUNCATED, "tag 2");
    CHECK(std::tuple(ends[0].peer, ends[1].code, ends[2].code, ends[3].code) ==
          std::tuple(-1, SHUNT_OK, SHUNT_TRUNCATED, SHUNT_CANCELLED));
    CHECK(all == std::array<shunt_request*, 4>{});
}

void note_end(void* context, const shunt_status* status, const shunt_error* error) {
    static_cast<Words*>(context)->push_back(
        std::to_string(status->tag) + ' ' +
        (error != nullptr ? shunt_code_name(error->code) : "-"));
}

TEST_CASE_METHOD(Connected, "each callback runs once, at the latest in close") {
    Words ends;
    for (const uint64_t tag : {1, 2}) {
        ok(shunt_recv(server, to_client, tag, nullptr, 0, nullptr, &request, &error));
        ok(shunt_then(&request, note_end, &ends, &error));
        CHECK(request == nullptr);
    }
    ok(shunt_send(client, to_server, 1, nullptr, 0, nullptr, &request, &error));
    ok(shunt_detach(&request, &error));
    CHECK(request == nullptr);
    bool moved = false;
    REQUIRE(
        eventually([&] { return shunt_progress(server, &moved, &error) == 0 && !ends.empty(); }));
    CHECK(moved);
    ok(shunt_close(server, &error));
    CHECK(ends == Words{"1 -", "2 closed"});
}

TEST_CASE_METHOD(Connected, "a request outlives its endpoint") {
    ok(shunt_recv(server, to_client, 1, nullptr, 0, nullptr, &request, &error));
    own_server.reset();
    failed(shunt_test(&request, &status, &error), SHUNT_CLOSED, "closed");
}

TEST_CASE_METHOD(Connected, "an exception from a callback becomes a code") {
    const shunt_callback thrower = GENERATE(
        as<shunt_callback>(), [](auto...) { throw std::logic_error("a callback threw"); },
        [](auto...) { throw 1; });
    ok(shunt_send(client, SHUNT_NO_PEER, 1, nullptr, 0, nullptr, &request, &error));
    ok(shunt_then(&request, thrower, nullptr, &error));
    failed(shunt_progress(client, nullptr, &error), SHUNT_SYSTEM, "a callback threw");
    ok(shunt_progress(client, nullptr, &error));
}

TEST_CASE_METHOD(Connected, "a small message allocates nothing, however its request ends") {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    WARN("skipped: the sanitizer owns malloc");
#else
    REQUIRE(allocations > 0);
    int failures = 0, called = 0;
    long before = 0;
    const auto count = [](void* calls, const shunt_status*, const shunt_error*) {
        ++*static_cast<int*>(calls);
    };
    const shunt_send_options options{.data = 1};
    for (int round = 0; round < 300; ++round) {
        if (round == 100) before = allocations;
        std::array<shunt_request*, 3> sends{}, receives{};
        for (std::size_t i = 0; i < 3; ++i) {
            failures |= shunt_send(client, to_server, 1, nullptr, 0, &options, &sends[i], &error);
            failures |= shunt_recv(server, to_client, 1, nullptr, 0, nullptr, &receives[i], &error);
        }
        std::size_t index = 0;
        failures |= shunt_wait_all(sends.data(), 3, nullptr, &error);
        failures |= shunt_then(receives.data(), count, &called, &error);
        failures |= shunt_wait(&receives[2], &status, &error);
        failures |= shunt_wait_any(receives.data(), 3, &index, &status, &error);
        failures |= shunt_progress(server, nullptr, &error);
    }
    const long allocated = allocations - before;
    CHECK(std::tuple(allocated, failures, called) == std::tuple(0, 0, 300));
#endif
}

}  // namespace
}  // namespace shunt::test

#include <poll.h>

#include <future>
#include <set>
#include <span>

#include "tests/c/fixture.hpp"

namespace shunt::test {
namespace {

TEST_CASE("the C example passes its numbers round a job") {
    const Finished finished = run({program("shunt"), "run", "-n", "3", program("example_c_ring")});
    INFO(finished);
    CHECK(finished.status == 0);
    CHECK_THAT(lines_of(finished.out),
               Catch::UnorderedEquals(Words{"rank 0 of 3 got 2 from rank 2, of 3 in all",
                                            "rank 1 of 3 got 0 from rank 0, of 3 in all",
                                            "rank 2 of 3 got 1 from rank 1, of 3 in all"}));
}

TEST_CASE("the C example prints why it cannot join") {
    const Finished finished =
        run({program("example_c_ring")}, {.environment = {{"SHUNT_SIZE", "two"}}});
    CHECK(finished.status == 1);
    CHECK_THAT(finished.err, Catch::Contains("SHUNT_SIZE is \"two\""));
}

TEST_CASE("the version is the project's, and each code has a name of its own") {
    CHECK(std::string(shunt_version()) == SHUNT_VERSION);
    std::set<std::string> names;
    for (int code = SHUNT_PENDING; code <= SHUNT_SYSTEM + 1; ++code)
        CHECK(names.insert(shunt_code_name(code)).second);
    CHECK(std::string(shunt_code_name(SHUNT_SYSTEM + 1)) == "unknown");
}

TEST_CASE("options take effect however they are spelt, and the route and counters show it") {
    Connected pair(GENERATE(Settings{{"disable", "shm"}}, Settings{{" --Disable", " SHM\r\n"}},
                            Settings{{"mca", "btl  tcp,self"}, {"PEER_TIMEOUT", "20 s"}}));
    pair.send(1, "hello");
    ok(pair.receive(1, 5));

    const shunt_route* route = nullptr;
    ok(shunt_route_get(pair.client, pair.to_server, &route, nullptr));
    const shunt_stats* stats = nullptr;
    ok(shunt_stats_get(pair.client, &stats, nullptr));
    pair.own_client.reset();

    CHECK(std::string(route->control.transport) == "unix");
    REQUIRE(route->rail_count == 1);
    CHECK(Words{route->rails->transport, route->rails->port} == Words{"tcp", "lo"});
    CHECK(route->rails->share == 1);
    const std::span rejected(route->rejected, route->rejected_count);
    CHECK(std::ranges::any_of(rejected, [](const shunt_rejection& option) {
        return option.transport == std::string("shm") && *option.reason != '\0';
    }));
    CHECK(std::tuple(stats->messages_sent, stats->messages_received) == std::tuple(2U, 0U));
    for (const auto traffic : {std::span(stats->by_transport, stats->transport_count),
                               std::span(stats->by_rail, stats->rail_count)}) {
        CHECK(std::ranges::any_of(traffic, [](const shunt_traffic& entry) {
            return std::string(entry.name).starts_with("tcp") && entry.bytes == 5;
        }));
    }
    shunt_route_free(route);
    shunt_stats_free(stats);
}

TEST_CASE("listen and key give the same address after a restart") {
    std::array<std::array<char, SHUNT_ADDRESS_TEXT_SIZE>, 2> texts{};
    for (auto& text : texts) {
        const Owned server = opened({{"listen", "127.0.0.1:7411"}, {"key", "the same"}});
        ok(shunt_address(server.get(), text.data(), text.size(), nullptr));
    }
    CHECK(texts[0] == texts[1]);
    CHECK(std::string(texts[0].data()).starts_with("shunt:"));
}

TEST_CASE("a thread-safe endpoint serves several threads") {
    const Owned self = opened({{"thread_safe", "True"}});
    const auto echo = [&](uint64_t tag) {
        int right = 0;
        for (int sent = 0, got = -1; sent < 2000; ++sent) {
            std::array<shunt_request*, 2> both{};
            shunt_recv(self.get(), 0, tag, &got, sizeof got, nullptr, &both[0], nullptr);
            shunt_send(self.get(), 0, tag, &sent, sizeof sent, nullptr, &both[1], nullptr);
            right += shunt_wait_all(both.data(), 2, nullptr, nullptr) == SHUNT_OK && got == sent;
        }
        return right;
    };
    auto other = std::async(std::launch::async, echo, 1);
    CHECK(echo(2) + other.get() == 4000);
}

TEST_CASE_METHOD(Connected,
                 "a packed address names the same peer, and events tell of its leaving") {
    std::array<std::byte, SHUNT_ADDRESS_PACKED_SIZE> packed{};
    ok(shunt_address_packed(server, packed.data(), packed.size(), &error));
    int again = -1;
    ok(shunt_connect_packed(client, packed.data(), packed.size(), &again, &error));
    CHECK(again == to_server);

    std::map<int, std::pair<int, std::string>> events;
    const auto note = [](void* context, const shunt_event* event) {
        (*static_cast<decltype(events)*>(context))[event->kind] = {event->peer, event->text};
    };
    ok(shunt_on_event(server, note, &events, &error));
    ok(shunt_disconnect(client, to_server, &error));
    REQUIRE(eventually([&] {
        return shunt_progress(server, nullptr, &error) == 0 &&
               events.contains(SHUNT_EVENT_PEER_LEFT);
    }));
    ok(shunt_on_event(server, nullptr, nullptr, &error));
    CHECK(events.at(SHUNT_EVENT_PEER_JOINED).first == to_client);
    CHECK_THAT(events.at(SHUNT_EVENT_PEER_LEFT).second, Catch::Contains("peer 1"));
    ok(shunt_recv(server, to_client, 1, nullptr, 0, nullptr, &request, &error));
    failed(wait(), SHUNT_PEER_LEFT, "peer 1");
}

TEST_CASE_METHOD(Connected, "an event loop sleeps on the descriptor until a timer is due") {
    const int64_t began = shunt_now_ns(server), nap = 200'000'000;
    ok(shunt_sleep_for(server, nap, &request, &error));
    pollfd watch{-1, POLLIN, 0};
    ok(shunt_fd(server, &watch.fd, &error));
    int sleeps = 0;
    while (shunt_test(&request, &status, &error) == SHUNT_PENDING) {
        bool may_sleep = false;
        ok(shunt_prepare_wait(server, &may_sleep, &error));
        if (!may_sleep) continue;
        REQUIRE(::poll(&watch, 1, 60'000) == 1);
        ++sleeps;
    }
    CHECK(sleeps > 0);
    CHECK(shunt_now_ns(server) - began >= nap);
}

TEST_CASE("collectives work for every type and operation") {
    const Finished finished = run({program("shunt"), "run", "-n", "3", program("c_collectives")});
    INFO(finished);
    CHECK(finished.status == 0);
    CHECK(lines_of(finished.out) == Words(3, "29 right"));
}

}  // namespace
}  // namespace shunt::test

#include <cstring>

#include "tests/c/fixture.hpp"

namespace shunt::test {
namespace {

void ignore_end(void* /*context*/, const shunt_status* /*status*/, const shunt_error* /*error*/) {}
void ignore_values(void* /*context*/, const void* /*low*/, const void* /*high*/, void* /*result*/,
                   size_t /*size*/) {}

using Start = std::function<int(shunt_endpoint*, shunt_request**, shunt_error*)>;

/// Every call that starts a request, with this buffer where it takes one. Those come first.
std::vector<Start> starts(void* at, size_t size) {
    const shunt_piece piece{at, size};
    return {
        [=](auto* self, auto... out) { return shunt_send(self, 0, 1, at, size, nullptr, out...); },
        [=](auto* self, auto... out) { return shunt_recv(self, 0, 1, at, size, nullptr, out...); },
        [=](auto* self, auto... out) {
            return shunt_send_pieces(self, 0, 1, &piece, 1, {}, out...);
        },
        [=](auto* self, auto... out) {
            return shunt_recv_pieces(self, 0, 1, &piece, 1, {}, out...);
        },
        [=](auto* self, auto... out) { return shunt_recv_claimed(self, 1, at, size, {}, out...); },
        [=](auto* self, auto... out) { return shunt_broadcast(self, 0, at, size, 0, out...); },
        [=](auto* self, auto... out) {
            return shunt_allreduce(self, at, size, SHUNT_FLOAT, SHUNT_SUM, 0, out...);
        },
        [=](auto* self, auto... out) {
            return shunt_allreduce_with(self, at, size, ignore_values, nullptr, 0, out...);
        },
        [](auto* self, auto... out) { return shunt_probe(self, 0, 1, nullptr, out...); },
        [](auto* self, auto... out) { return shunt_barrier(self, 0, out...); },
        [](auto* self, auto... out) { return shunt_sleep_for(self, 1, out...); }};
}
constexpr std::size_t with_buffers = 8;

struct Misuse : Connected {
    void rejected(int code, const std::string& words) {
        failed(code, SHUNT_INVALID_ARGUMENT, words);
        error = {};
    }
};

TEST_CASE_METHOD(Misuse, "a request with a bad argument does not start, and its handle is NULL") {
    for (const Start& start : starts(nullptr, 0)) {
        request = reinterpret_cast<shunt_request*>(this);
        rejected(start(nullptr, &request, &error), "the endpoint is NULL");
        CHECK(request == nullptr);
        rejected(start(client, nullptr, &error), "the request is NULL");
        CHECK(start(client, nullptr, nullptr) == SHUNT_INVALID_ARGUMENT);
    }
    for (std::size_t i = 0; i < with_buffers; ++i) {
        rejected(starts(nullptr, 1)[i](client, &request, &error), "the buffer is NULL");
        rejected(starts(this, SIZE_MAX)[i](client, &request, &error), "negative");
    }
    rejected(shunt_send(client, SHUNT_ANY_PEER, 1, "", 0, {}, &request, &error), "for receives");
    rejected(shunt_send_pieces(client, 0, 1, nullptr, 1, {}, &request, &error), "list of pieces");
    for (const int mode : {-1, 3}) {
        const shunt_probe_options options{.mode = mode};
        rejected(shunt_probe(client, 0, 1, &options, &request, &error), "the mode");
    }
    rejected(shunt_allreduce(client, {}, 0, SHUNT_SUM, SHUNT_FLOAT, 0, &request, &error), "type");
    rejected(shunt_allreduce(client, {}, 0, SHUNT_FLOAT, 0, 0, &request, &error), "operation");
    rejected(shunt_allreduce_with(client, {}, 0, nullptr, {}, 0, &request, &error), "reducer");

    const shunt_stats* stats = nullptr;
    ok(shunt_stats_get(client, &stats, &error));
    CHECK(std::tuple(stats->messages_sent, stats->pending_requests) == std::tuple(1U, 0U));
    shunt_stats_free(stats);
}

TEST_CASE_METHOD(Misuse, "every other call names the argument that is NULL") {
    std::array<char, SHUNT_ADDRESS_TEXT_SIZE> text{};
    const shunt_route* route = nullptr;
    const shunt_stats* stats = nullptr;
    int number = 0;
    bool flag = false;
    std::size_t index = 0;
    const std::string self = "the endpoint is NULL";
    rejected(shunt_join(nullptr, nullptr, &error), self);
    rejected(shunt_open(nullptr, nullptr, &error), self);
    rejected(shunt_close(nullptr, &error), self);
    rejected(shunt_address(nullptr, text.data(), text.size(), &error), self);
    rejected(shunt_address_packed(nullptr, text.data(), text.size(), &error), self);
    rejected(shunt_connect(nullptr, "", &number, &error), self);
    rejected(shunt_connect_packed(nullptr, text.data(), 64, &number, &error), self);
    rejected(shunt_disconnect(nullptr, 1, &error), self);
    rejected(shunt_try_probe(nullptr, 0, 1, nullptr, nullptr, &error), self);
    rejected(shunt_flush(nullptr, &error), self);
    rejected(shunt_progress(nullptr, &flag, &error), self);
    rejected(shunt_prepare_wait(nullptr, &flag, &error), self);
    rejected(shunt_fd(nullptr, &number, &error), self);
    rejected(shunt_route_get(nullptr, 0, &route, &error), self);
    rejected(shunt_stats_get(nullptr, &stats, &error), self);
    rejected(shunt_on_event(nullptr, nullptr, nullptr, &error), self);

    shunt_registration* registration = nullptr;
    rejected(shunt_register_memory(nullptr, &number, 1, &registration, &error), self);
    rejected(shunt_register_memory(client, nullptr, 1, &registration, &error), "the buffer");
    rejected(shunt_register_memory(client, &number, 1, nullptr, &error), "the registration");
    shunt_registration_free(registration);

    rejected(shunt_options_set(nullptr, "log", "off", &error), "the options");
    rejected(shunt_address(client, nullptr, text.size(), &error), "the buffer");
    rejected(shunt_connect(client, nullptr, &number, &error), "the address is NULL");
    rejected(shunt_connect(client, "", nullptr, &error), "the peer");
    rejected(shunt_prepare_wait(client, nullptr, &error), "may_sleep");
    rejected(shunt_fd(client, nullptr, &error), "the descriptor");
    rejected(shunt_route_get(client, 0, nullptr, &error), "the route");
    rejected(shunt_stats_get(client, nullptr, &error), "the stats");
    rejected(shunt_wait(nullptr, &status, &error), "the request");
    rejected(shunt_test(nullptr, &status, &error), "the request");
    rejected(shunt_detach(nullptr, &error), "the request");
    rejected(shunt_wait_all(nullptr, 1, nullptr, &error), "the list of requests");
    rejected(shunt_wait_any(nullptr, 1, &index, nullptr, &error), "the list of requests");
    rejected(shunt_wait_any(&request, 1, nullptr, nullptr, &error), "the index");
    rejected(shunt_then(&request, ignore_end, nullptr, &error), "empty request");
    ok(shunt_barrier(client, 0, &request, &error));
    rejected(shunt_then(&request, nullptr, nullptr, &error), "the callback");
    CHECK(request != nullptr);
    ok(wait());

    CHECK(std::tuple(shunt_rank({}), shunt_size({}), shunt_now_ns({})) == std::tuple(-1, -1, -1));
    shunt_options_free(nullptr);
    shunt_endpoint_free(nullptr);
    shunt_request_free(nullptr);
    shunt_route_free(nullptr);
    shunt_stats_free(nullptr);
}

TEST_CASE_METHOD(Misuse, "bad addresses, peers and lists are refused") {
    std::array<char, SHUNT_ADDRESS_TEXT_SIZE> text{};
    int peer = 0;
    rejected(shunt_address(client, text.data(), text.size() - 1, &error), "96 bytes");
    rejected(shunt_address_packed(client, text.data(), 63, &error), "64 bytes");
    rejected(shunt_connect_packed(client, text.data(), 65, &peer, &error), "PACKED_SIZE");
    failed(shunt_connect_packed(client, text.data(), 64, &peer, &error), SHUNT_INVALID_OPTION,
           "not a shunt address");
    failed(shunt_connect(client, "node0", &peer, &error), SHUNT_INVALID_OPTION, "not a shunt");
    CHECK(peer == -1);
    const shunt_route* route = nullptr;
    failed(shunt_route_get(client, 9, &route, &error), SHUNT_INVALID_PEER, "9");
    failed(shunt_disconnect(client, 0, &error), SHUNT_INVALID_PEER, "itself");
    ok(shunt_broadcast(client, 1, nullptr, 0, 0, &request, &error));
    failed(wait(), SHUNT_INVALID_PEER, "the root is 1");

    std::array<shunt_request*, 2> mixed{};
    ok(shunt_probe(client, 0, 1, nullptr, &mixed[0], &error));
    ok(shunt_probe(server, 0, 1, nullptr, &mixed[1], &error));
    std::size_t index = 0;
    rejected(shunt_wait_any(mixed.data(), 2, &index, nullptr, &error), "one endpoint");
    CHECK(index == 2);
    for (shunt_request*& pending : mixed) shunt_request_free(&pending);
}

TEST_CASE_METHOD(Misuse, "a closed endpoint says so") {
    ok(shunt_close(client, &error));
    ok(shunt_close(client, &error));
    for (const Start& start : starts(nullptr, 0)) {
        ok(start(client, &request, &error));
        failed(wait(), SHUNT_CLOSED, "closed");
    }
    std::array<char, SHUNT_ADDRESS_TEXT_SIZE> text{};
    failed(shunt_address(client, text.data(), text.size(), &error), SHUNT_CLOSED, "closed");
}

TEST_CASE_METHOD(Misuse, "a bad option is named when it is set, or when the endpoint opens") {
    shunt_options* options = shunt_options_new();
    const auto refused = [&](const char* name, const char* value, const char* words) {
        failed(shunt_options_set(options, name, value, &error), SHUNT_INVALID_OPTION, words);
    };
    refused("peer-timeot", "1s", "peer-timeout");
    refused("", "", "unknown option");
    refused("peer-timeout", "soon", "soon");
    refused("thread-safe", "maybe", "true or false");
    refused("mca", "btl", "NAME VALUE");
    rejected(shunt_options_set(options, nullptr, "", &error), "the name");
    rejected(shunt_options_set(options, "log", nullptr, &error), "the value");

    ok(shunt_options_set(options, "enable", "ethh", &error));
    shunt_endpoint* endpoint = client;
    failed(shunt_open(options, &endpoint, &error), SHUNT_INVALID_OPTION, "ethh");
    CHECK(endpoint == nullptr);
    shunt_options_free(options);
}

TEST_CASE_METHOD(Misuse, "a long text is cut between characters") {
    shunt_options* options = shunt_options_new();
    std::string value = GENERATE("", "x");
    while (value.size() < 2000) value += "é";
    CHECK(shunt_options_set(options, "thread-safe", value.c_str(), &error) == SHUNT_INVALID_OPTION);
    CHECK(std::strlen(error.text) >= sizeof error.text - 2);
    CHECK_THAT(error.text, Catch::EndsWith("é..."));
    shunt_options_free(options);
}

}  // namespace
}  // namespace shunt::test

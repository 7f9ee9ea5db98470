#pragma once

#include <shunt/shunt.h>

#include <catch2/catch.hpp>
#include <memory>

#include "tests/support/process.hpp"

namespace shunt::test {

using Owned = std::unique_ptr<shunt_endpoint, decltype(&shunt_endpoint_free)>;
using Settings = std::vector<std::pair<const char*, const char*>>;

inline void ok(int code) { REQUIRE(std::string(shunt_code_name(code)) == "ok"); }

inline Owned opened(const Settings& settings = {}) {
    shunt_options* options = shunt_options_new();
    ok(shunt_options_set(options, "log", "off", nullptr));
    for (const auto& [name, value] : settings) ok(shunt_options_set(options, name, value, nullptr));
    shunt_endpoint* endpoint = nullptr;
    ok(shunt_open(options, &endpoint, nullptr));
    shunt_options_free(options);
    return {endpoint, shunt_endpoint_free};
}

/// A client that has connected to a server, and the variables that most calls need.
struct Connected {
    explicit Connected(const Settings& settings = {})
        : own_client(opened(settings)), own_server(opened(settings)) {
        char address[SHUNT_ADDRESS_TEXT_SIZE];
        ok(shunt_address(server, address, sizeof address, &error));
        ok(shunt_connect(client, address, &to_server, &error));
        send(0, "");
        ok(receive(0, 0));
        to_client = status.peer;
    }

    void send(uint64_t tag, std::string_view text, const shunt_send_options& options = {}) {
        shunt_request* sending = nullptr;
        ok(shunt_send(client, to_server, tag, text.data(), text.size(), &options, &sending,
                      &error));
        ok(shunt_wait(&sending, nullptr, &error));
    }

    /// Receives into `got`, and returns the code.
    int receive(uint64_t tag, std::size_t room, const shunt_recv_options& options = {}) {
        got.assign(room, '.');
        ok(shunt_recv(server, SHUNT_ANY_PEER, tag, got.data(), room, &options, &request, &error));
        return wait();
    }

    int wait() { return shunt_wait(&request, &status, &error); }

    /// Checks a call's code, and the error that it left.
    void failed(int returned, int code, const std::string& words) const {
        CHECK(std::string(shunt_code_name(returned)) == shunt_code_name(code));
        CHECK(error.code == code);
        CHECK_THAT(error.text, Catch::Contains(words));
    }

    Owned own_client, own_server;
    shunt_endpoint *client = own_client.get(), *server = own_server.get();
    int to_server = -1, to_client = -1;
    shunt_request* request = nullptr;
    shunt_status status{};
    shunt_error error{};
    std::string got;
};

}  // namespace shunt::test

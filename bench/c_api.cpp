// Times the same 8-byte messages through the C and the C++ API, in turn.
//   shunt run -n 2 bench_c_api
#include <shunt/shunt.h>

#include <algorithm>
#include <cstdio>
#include <ctime>
#include <shunt/shunt.hpp>

namespace {

constexpr std::size_t window = 64;
using Slot = std::uint64_t;

/// Each API gets a pair of endpoints of its own, whose addresses travel through the job.
shunt::Address::Packed swap(shunt::Endpoint& job, const shunt::Address::Packed& mine) {
    shunt::Address::Packed theirs{};
    std::array both{job.send(1 - job.rank(), 0, shunt::bytes(mine)),
                    job.recv(1 - job.rank(), 0, shunt::bytes(theirs))};
    shunt::wait_all(both).check();
    return theirs;
}

struct Cpp {
    using Request = shunt::Request;
    explicit Cpp(shunt::Endpoint& job)
        : rank(job.rank()),
          peer(self.connect(shunt::Address(swap(job, self.address().packed())))) {}
    void send(Slot& slot, Request& into) { into = self.send(peer, 1, shunt::bytes(slot)); }
    void recv(Slot& slot, Request& into) { into = self.recv(peer, 1, shunt::bytes(slot)); }
    static void wait(Request& request) { request.wait().check(); }

    shunt::Endpoint self = shunt::open();
    int rank, peer;
};

struct C {
    using Request = shunt_request*;
    explicit C(shunt::Endpoint& job) : rank(job.rank()) {
        shunt::Address::Packed address{};
        check(shunt_open(nullptr, &self, &error));
        check(shunt_address_packed(self, address.data(), address.size(), &error));
        address = swap(job, address);
        check(shunt_connect_packed(self, address.data(), address.size(), &peer, &error));
    }
    ~C() { shunt_endpoint_free(self); }
    void check(int code) const {
        if (code != SHUNT_OK) throw std::runtime_error(error.text);
    }
    void send(Slot& slot, Request& into) {
        check(shunt_send(self, peer, 1, &slot, sizeof slot, nullptr, &into, &error));
    }
    void recv(Slot& slot, Request& into) {
        check(shunt_recv(self, peer, 1, &slot, sizeof slot, nullptr, &into, &error));
    }
    void wait(Request& request) {
        shunt_status status;
        check(shunt_wait(&request, &status, &error));
    }

    shunt_endpoint* self = nullptr;
    shunt_error error{};
    int rank, peer = -1;
};

/// Nanoseconds for each message, when rank 0 sends `burst` at a time and rank 1 answers with one.
template <class Api>
[[gnu::noinline]] double measure(Api& api, std::size_t burst, std::size_t steps) {
    std::array<Slot, window> slots{};
    std::array<typename Api::Request, window> requests{};
    const auto pass = [&](int sender, std::size_t count, Slot value) {
        for (std::size_t i = 0; i < count; ++i) {
            if (api.rank == sender) {
                api.send(slots[i] = value, requests[i]);
            } else {
                api.recv(slots[i], requests[i]);
            }
        }
        for (std::size_t i = 0; i < count; ++i) {
            api.wait(requests[i]);
            if (slots[i] != value) throw std::runtime_error("a message was wrong");
        }
    };
    const auto began = std::chrono::steady_clock::now();
    for (std::size_t step = 0; step < steps; ++step) {
        pass(0, burst, step);
        pass(1, 1, step);
    }
    const std::chrono::duration<double, std::nano> took = std::chrono::steady_clock::now() - began;
    return took.count() / double(steps * (burst + 1));
}

/// The processor time of a message that an endpoint sends to itself. No other core takes part, so
/// the API's own cost shows most.
template <class Api>
[[gnu::noinline]] double measure_alone(Api& api) {
    constexpr std::size_t steps = 2'000;
    std::array<Slot, window> out{}, in{};
    std::array<typename Api::Request, window> sends{}, receives{};
    const int other = std::exchange(api.peer, 0);
    const std::clock_t began = std::clock();
    for (std::size_t step = 0; step < steps; ++step) {
        for (std::size_t i = 0; i < window; ++i) api.recv(in[i], receives[i]);
        for (std::size_t i = 0; i < window; ++i) api.send(out[i] = step, sends[i]);
        for (auto& request : sends) api.wait(request);
        for (auto& request : receives) api.wait(request);
        if (in != out) throw std::runtime_error("a message was wrong");
    }
    api.peer = other;
    return double(std::clock() - began) * 1e9 / CLOCKS_PER_SEC / double(steps * window);
}

/// Prints the round with the median ratio.
void compare(const char* name, Cpp& cpp, C& c, auto time) {
    std::array<std::array<double, 3>, 41> rounds{};
    for (auto& [ratio, in_c, in_cpp] : rounds) {
        in_cpp = time(cpp);
        in_c = time(c);
        ratio = in_c / in_cpp;
    }
    std::ranges::sort(rounds);
    const auto [ratio, in_c, in_cpp] = rounds[rounds.size() / 2];
    if (cpp.rank == 0)
        std::printf("%s: C %.1f ns, C++ %.1f ns a message, ratio %.2f\n", name, in_c, in_cpp,
                    ratio);
}

}  // namespace

int main() try {
    shunt::Endpoint job = shunt::join();
    if (job.size() != 2) throw std::runtime_error("start it with `shunt run -n 2`");
    Cpp cpp(job);
    C c(job);
    compare("latency", cpp, c, [](auto& api) { return measure(api, 1, 20'000); });
    compare("rate", cpp, c, [](auto& api) { return measure(api, window, 4'000); });
    compare("self", cpp, c, [](auto& api) { return measure_alone(api); });
} catch (const std::exception& error) {
    std::fprintf(stderr, "bench_c_api: %s\n", error.what());
    return 1;
}

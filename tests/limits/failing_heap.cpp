// Fails one allocation of one kind of thread, for each allocation of a conversation in turn.
#include <dlfcn.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <atomic>
#include <iostream>

#include "tests/limits/cases.hpp"

namespace {

/// The allocation that brings this to 0 fails.
std::atomic<long> countdown{0};
std::atomic<const char*> victim{""};

void count_allocation() {
    if (countdown <= 0) return;
    std::array<char, 16> name{};
    prctl(PR_GET_NAME, name.data());
    if (std::strcmp(name.data(), victim) == 0 && --countdown == 0) throw std::bad_alloc();
}

template <class... Parameters>
auto original(const char* symbol) {
    return reinterpret_cast<void* (*)(Parameters...)>(dlsym(RTLD_NEXT, symbol));
}

}  // namespace

// NOLINTBEGIN(misc-new-delete-overloads): the memory is that of the original operators.
void* operator new(std::size_t size) {
    static const auto allocate = original<std::size_t>("_Znwm");
    count_allocation();
    return allocate(size);
}

void* operator new(std::size_t size, std::align_val_t alignment) {
    static const auto allocate = original<std::size_t, std::align_val_t>("_ZnwmSt11align_val_t");
    count_allocation();
    return allocate(size, alignment);
}
// NOLINTEND(misc-new-delete-overloads)

namespace shunt::conformance {

namespace {

/// Small and large messages, each with its receive first or last. It allocates nothing itself.
class Conversation {
public:
    Conversation(Endpoint& sender, Endpoint& receiver) : sender_(sender), receiver_(receiver) {
        for (std::size_t i = 0; i < count; ++i) {
            sent_[i] = pattern(i < 4 && i % 2 == 0 ? large : small, i);
            got_[i].resize(sent_[i].size());
        }
    }

    void play(bool leave_to_keepers) {
        Peer to = -1, from = -1;
        attempt([&] { to = sender_.connect(receiver_address_); });
        attempt([&] { from = receiver_.connect(sender_address_); });
        if (thrown_) return;
        const auto receive = [&](std::size_t i) {
            attempt(
                [&] { receives_[i] = receiver_.recv(from, i, Bytes(got_[i]), {.timeout = 1h}); });
        };
        for (std::size_t i = 0; i < count; ++i) {
            if (i % 4 < 2) receive(i);
            const std::array<ConstBytes, 2> pieces{ConstBytes(sent_[i]).first(1),
                                                   ConstBytes(sent_[i]).subspan(1)};
            attempt([&] {
                sends_[i] =
                    i < 2 ? sender_.send(to, i, pieces) : sender_.send(to, i, bytes(sent_[i]));
            });
        }
        settle(count - 1, leave_to_keepers);
        for (std::size_t i = 0; i < count; ++i) {
            if (i % 4 >= 2) receive(i);
        }
        for (std::size_t i = 0; i < count; ++i) settle(i, leave_to_keepers);
    }

    /// Returns whether anything failed.
    bool judge() {
        std::string errors;
        for (std::size_t i = 0; i < count; ++i) {
            for (Request* request : {&sends_[i], &receives_[i]}) {
                if (request->valid() && !request->wait().ok())
                    errors += request->wait().message() + '\n';
            }
            if (receives_[i].valid() && receives_[i].wait().ok()) expect(same(got_[i], sent_[i]));
        }
        // The end that ran out may have had no request for that peer yet.
        bool named = thrown_ || says(errors, "ulimit -v");
        for (Endpoint* end : {&sender_, &receiver_}) {
            end->on_event([&](const Event& event) { named |= says(event.text, "ulimit -v"); });
            end->progress();
            end->on_event(nullptr);
        }
        if (!errors.empty() && !named) std::cerr << "only a log can explain: " << errors;
        return thrown_ || !errors.empty();
    }

private:
    /// Enough for the tables of posted and early messages to grow.
    static constexpr std::size_t count = 22;

    template <class Call>
    void attempt(const Call& call) {
        try {
            call();
        } catch (const Error& error) {
            expect(error.code() == Errc::limit_reached && says(error.what(), "ulimit -v"),
                   error.what());
            thrown_ = true;
        }
    }

    /// A request whose other half could not start is cancelled. Every other must end by itself.
    void settle(std::size_t i, bool leave_to_keepers) {
        const auto failed = [](Request& request) {
            return !request.valid() || (request.done() && !request.wait().ok());
        };
        while (!sends_[i].done() || !receives_[i].done()) {
            if (failed(sends_[i])) receives_[i].cancel();
            if (failed(receives_[i])) sends_[i].cancel();
            if (leave_to_keepers || !(sender_.progress() || receiver_.progress())) ::usleep(200);
        }
    }

    Endpoint &sender_, &receiver_;
    Address sender_address_ = sender_.address(), receiver_address_ = receiver_.address();
    std::array<Buffer, count> sent_, got_;
    std::array<Request, count> sends_, receives_;
    bool thrown_ = false;
};

}  // namespace

/// Takes the transport, the thread's name, and how many allocations to move on each time.
void fail_each_allocation(const Arguments& arguments) {
    const Options options = over(arguments.at(0), 10s);
    victim = arguments.at(1).c_str();
    long rounds = 0, harmed = 0;
    for (bool struck = true; struck; ++rounds) {
        const long number = (arguments.size() > 3 ? std::stol(arguments[3]) : 1) +
                            rounds * std::stol(arguments.at(2));
        std::cerr << "allocation " << number << '\n';
        Endpoint sender = open(options), receiver = open(options), newcomer = open(options);
        Conversation conversation(sender, receiver);
        countdown = number;
        conversation.play(arguments.at(1) == "shunt-keeper");
        struck = countdown.exchange(0) <= 0;
        harmed += conversation.judge() ? 1 : 0;
        expect_usable(newcomer, sender);
        expect_usable(receiver, newcomer);
    }
    expect(harmed > 0);
    std::cout << rounds << " rounds, " << harmed << " with errors\n";
}

}  // namespace shunt::conformance

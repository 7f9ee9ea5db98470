// The stated limits. Usage: limits_case CASE [ARGUMENT...]
#include "tests/limits/cases.hpp"

#include <iostream>
#include <map>

namespace shunt::conformance {
namespace {

void too_many_requests(const Arguments& /*arguments*/) {
    Endpoint self = open();
    std::vector<Request> requests(4'194'304);
    for (Request& request : requests) request = self.recv(any_peer, 1, Bytes{});
    expect(!requests.back().done());
    expect_limit(self.recv(any_peer, 1, Bytes{}).wait(), "at most 4194304 requests");
    expect_limit(self.send(0, 1, ConstBytes{}).wait(), "at most 4194304 requests");
    requests.pop_back();
    expect_ok(self.send(0, 1, ConstBytes{}).wait());
    expect_ok(requests.front().wait());
}

/// A search through the waiting messages for each receive would take hours.
void million_in_reverse(const Arguments& arguments) {
    constexpr Tag count = 1'000'000;
    Endpoint sender = open(over(arguments.at(0))), receiver = open(over(arguments.at(0)));
    const auto [to, from] = expect_usable(sender, receiver);
    std::vector<Request> requests;
    for (Tag tag = 0; tag < count; ++tag)
        requests.push_back(sender.send(to, tag, ConstBytes{}, {.data = ~tag, .synchronous = true}));
    expect_ok(receiver.probe(from, count - 1).wait());
    expect(sender.stats().pending_requests == count);
    for (Tag tag = count; tag-- > 0;) {
        const Status status =
            receiver.recv(tag % 2 == 0 ? Source(any_peer) : Source(from), tag, Bytes{}).wait();
        if (!status.ok() || status.data != ~tag) expect(false, status.message());
    }
    expect_ok(wait_all(requests));
}

void too_many_peers(const Arguments& /*arguments*/) {
    Endpoint self = open(), other = open(), stranger = open();
    // None of these is ever dialled. They differ in the endpoint's name, which follows the secret.
    Address::Packed packed = other.address().packed();
    const auto add = [&](std::uint32_t number) {
        std::memcpy(&packed[17], &number, sizeof number);
        return Status{.peer = self.add_peer(Address(packed))};
    };
    const Peer real = expect_usable(self, other).first;
    for (std::uint32_t number = 1; number < 262'144; ++number) expect_ok(add(number));
    expect_limit(outcome_of([&] { return add(0); }), "at most 262144 peers");
    const Status refused = stranger.send(stranger.connect(self.address()), 1, ConstBytes{}).wait();
    expect_error(refused, Errc::refused);
    expect(says(refused.message(), "at most 262144 peers"), refused.message());

    expect(expect_usable(self, other).first == real);
    self.disconnect(real);
    expect_usable(stranger, self);
}

/// The pieces repeat, so a message of 64 GiB costs its sender nothing.
void too_long_a_message(const Arguments& arguments) {
    Endpoint sender = open(over(arguments.at(0))), receiver = open(over(arguments.at(0)));
    const auto [to, from] = expect_usable(sender, receiver);
    const Buffer piece(1 << 20);
    const std::vector<ConstBytes> pieces(64 << 10, piece);
    Request send = sender.send(to, 1, pieces);
    Buffer got;
    const Status status = receiver.recv(from, 1, got).wait();
    expect_error(status, Errc::truncated);
    expect(says(status.message(), "68719476736 bytes, and .max_size is 1073741824"),
           status.message());
    expect(got.capacity() == 0);
    expect_ok(send.wait());
    expect_usable(sender, receiver);
}

}  // namespace
}  // namespace shunt::conformance

int main(int count, char** words) try {
    using namespace shunt::conformance;
    const std::map<std::string, void (*)(const Arguments&)> cases{
        {"requests", too_many_requests},
        {"million", million_in_reverse},
        {"peers", too_many_peers},
        {"message", too_long_a_message},
        {"descriptors", run_out_of_descriptors},
        {"memory", run_out_of_memory},
        {"allocations", fail_each_allocation}};
    expect(count >= 2, "name a case");
    cases.at(words[1])({words + 2, words + count});
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}

// How requests end early, and how programs wait for them.
#include "tests/conformance/kit.hpp"

namespace shunt::conformance {
namespace {

enum class Ending { cancel, timeout, drop };

constexpr Duration timeout_of(Ending ending) { return ending == Ending::timeout ? 5ms : forever; }

/// Ends the request in the given way. A dropped one has no status to give.
Task<std::optional<Status>> end(Request request, Ending ending) {
    if (ending == Ending::drop) co_return std::nullopt;
    if (ending == Ending::cancel) request.cancel();
    co_return co_await request;
}

template <Ending How>
Task<> before_the_match(Side side) {
    Endpoint& self = side.self;
    co_await side.meet();
    for (const std::size_t size : small_and_large) {
        Buffer buffer = pattern(size, 1);
        const Time start = self.now();
        Request request =
            side.sends ? self.send(side.other, 1, bytes(buffer),
                                   {.synchronous = true, .timeout = timeout_of(How)})
                       : self.recv(side.other, 2, bytes(buffer), {.timeout = timeout_of(How)});
        const auto status = co_await end(std::move(request), How);
        if (status)
            expect_error(*status, How == Ending::cancel ? Errc::cancelled : Errc::timed_out);
        expect(How != Ending::timeout || self.now() - start >= timeout_of(How));
        co_await side.meet();

        Buffer got;
        Request next = side.sends ? self.send(side.other, 2, pattern(size, 2))
                                  : self.recv(side.other, 0, got, {.ignore = all_tag_bits});
        expect_ok(co_await next);
        expect(same(buffer, pattern(size, 1)) && (side.sends || same(got, pattern(size, 2))));
    }
    if (side.sends) expect(self.stats().sends_dropped == (How == Ending::drop ? 2 : 0));
}

/// The transfer may win the race. Either way the buffer is free once its request has ended.
template <Ending How, bool BySender>
Task<> after_the_match(Side side) {
    constexpr std::size_t size = 6 << 20;
    const Buffer source = pattern(size, 1), blank(size);
    Buffer buffer = side.sends ? source : blank;
    const bool ends = side.sends == BySender;
    Request request;
    if (side.sends) {
        request = side.self.send(side.other, 1, bytes(buffer));
    } else {
        expect_ok(co_await side.self.probe(side.other, 1));
        const Duration timeout = ends && How == Ending::timeout ? 0s : forever;
        request = side.self.recv(side.other, 1, bytes(buffer), {.timeout = timeout});
    }
    if (BySender) co_await side.meet();
    const Ending ending = ends ? How : Ending::timeout;
    const auto status = co_await end(std::move(request), ending);
    if (status && !status->ok()) expect_error(*status, Errc::interrupted);
    if (status && status->ok()) expect(same(buffer, source));
    std::memset(buffer.data(), 0, size);
    co_await side.meet();
    co_await side.meet();
    expect(same(buffer, blank));
}

Task<> claim_is_a_match(Side side) {
    Buffer buffer(large);
    if (side.sends) {
        Request send = side.self.send(side.other, 1, bytes(buffer));
        co_await side.meet();
        send.cancel();
        expect_error(co_await send, Errc::interrupted);
        co_await side.meet();
    } else {
        const Status found = co_await side.self.probe(side.other, 1, {.mode = ProbeMode::claim});
        co_await side.meet();
        co_await side.meet();
        expect_error(co_await side.self.recv(found.claim, bytes(buffer)), Errc::interrupted);
    }
}

/// Whoever wins, a send that ends cleanly was not delivered, and one that succeeds was.
Task<> cancels_race_receives(Side side) {
    constexpr Tag count = 300;
    Random random{11};
    std::vector<std::uint8_t> arrived(count), claimed(count);
    std::vector<Request> requests;
    for (Tag tag = 0; tag < count; ++tag) {
        const Duration pause = std::chrono::microseconds(random.below(60));
        if (side.sends) {
            requests.push_back(side.self.send(side.other, tag, std::vector<std::uint8_t>(1, 1),
                                              {.synchronous = true, .timeout = pause}));
        } else {
            requests.push_back(side.self.recv(side.other, tag, bytes(arrived[tag])));
        }
        if (tag % 4 == 0) co_await side.meet();
    }
    for (Tag tag = 0; tag < count && side.sends; ++tag) {
        const Status status = co_await requests[tag];
        claimed[tag] = status.ok() ? 1 : status.error == Errc::timed_out ? 0 : 2;
    }
    Request verdicts = side.sends ? side.self.send(side.other, count, bytes(claimed))
                                  : side.self.recv(side.other, count, bytes(claimed));
    expect_ok(co_await verdicts);
    for (Tag tag = 0; tag < count && !side.sends; ++tag) {
        if (claimed[tag] == 0) expect(!requests[tag].done());
        if (claimed[tag] == 1) expect(requests[tag].wait().ok() && arrived[tag] == 1);
        if (claimed[tag] == 2) expect(requests[tag].done());
    }
}

Peer next_of(Endpoint& self) { return (self.rank() + 1) % self.size(); }

void callbacks(Endpoint& self) {
    constexpr std::uint64_t laps = 500;
    std::uint64_t heard = 0, sent = 0;
    std::function<void()> lap = [&] {
        self.send(next_of(self), 1, ConstBytes{}, {.data = heard})
            .then([&, move_only = std::make_unique<int>(1)](const Status& status) {
                sent += status.ok() ? *move_only : 0;
            });
        self.recv(any_peer, 1, Bytes{}).then([&](const Status& status) {
            expect(status.ok() && status.data == heard);
            if (++heard < laps) lap();
        });
    };
    lap();
    expect(heard == 0 && sent == 0);
    while (heard < laps || sent < laps) expect_ok(self.sleep_for(100us).wait());
    expect(self.stats().pending_requests == 0);
}

Task<int> exchange(Endpoint& self, Tag tag, int mine) {
    int theirs = 0;
    Request incoming = self.recv(next_of(self), tag, bytes(theirs));
    expect_ok(co_await self.send(next_of(self), tag, bytes(mine)));
    expect_ok(co_await incoming);
    co_return theirs;
}

Task<> add_exchanged(Endpoint& self, int number, int& total) {
    expect_ok(co_await self.sleep_for(std::chrono::microseconds(number)));
    const int theirs = co_await exchange(self, static_cast<Tag>(number), number);
    total += theirs;
}

Task<> time_out(Endpoint& self) {
    const Status status = co_await self.recv(self.rank(), 999, Bytes{}, {.timeout = 1ms});
    status.check();
}

void tasks(Endpoint& self) {
    expect(self.run(exchange(self, 0, self.rank())) == next_of(self));
    int total = 0, thrown = 0;
    for (int number = 1; number <= 100; ++number) self.spawn(add_exchanged(self, number, total));
    expect(total == 0);
    self.run();
    expect(total == 5050);
    for (const bool spawned : {false, true}) {
        try {
            if (spawned) self.spawn(time_out(self));
            spawned ? self.run() : self.run(time_out(self));
        } catch (const Error& error) {
            thrown += error.code() == Errc::timed_out ? 1 : 0;
        }
    }
    expect(thrown == 2);
}

void waiting_for_several(Endpoint& self) {
    const Peer other = next_of(self);
    std::array<Request, 4> requests;
    expect(wait_any(requests) == requests.size() && wait_all(requests).ok());
    for (const Tag tag : {0, 2, 3}) requests.at(tag) = self.recv(other, tag, Bytes{});
    for (const Tag tag : {3, 0, 2}) {
        expect_ok(self.send(other, tag, ConstBytes{}).wait());
        expect(wait_any(requests) == tag && requests.at(tag).wait().tag == tag);
        requests.at(tag) = {};
        expect_ok(self.barrier().wait());
    }
    requests = {self.sleep_for(3ms), self.recv(other, 9, Bytes{}, {.timeout = 2ms}),
                self.send(-1, 0, ConstBytes{}), Request()};
    expect_error(wait_all(requests), Errc::timed_out);
    expect(std::ranges::all_of(requests, &Request::done));
    expect_ok(self.barrier().wait());
}

}  // namespace

Cases request_cases() {
    using enum Ending;
    return {
        two_sided("a cancel before the match is clean", before_the_match<cancel>),
        two_sided("a timeout before the match is clean", before_the_match<timeout>),
        two_sided("a drop before the match is clean", before_the_match<drop>),
        two_sided("a receive is cancelled after the match", after_the_match<cancel, false>),
        two_sided("a receive times out after the match", after_the_match<timeout, false>),
        two_sided("a receive is dropped after the match", after_the_match<drop, false>),
        two_sided("a send is cancelled after the match", after_the_match<cancel, true>),
        two_sided("a send is dropped after the match", after_the_match<drop, true>),
        two_sided("cancelling a claimed send interrupts both ends", claim_is_a_match),
        two_sided("both ends agree on sends that time out", cancels_race_receives),
        {"callbacks run later and may post more", 2, true, callbacks},
        {"tasks nest, run side by side, and pass on exceptions", 2, true, tasks},
        {"wait_any gives an index and wait_all the first failure", 2, true, waiting_for_several}};
}

}  // namespace shunt::conformance

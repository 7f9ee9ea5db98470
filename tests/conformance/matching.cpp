// Which receive gets which message.
#include <list>

#include "tests/conformance/kit.hpp"

namespace shunt::conformance {
namespace {

Task<> tags_and_channels(Side side) {
    Endpoint& self = side.self;
    constexpr Tag high = Tag{1} << 63;
    if (side.sends) {
        self.send(side.other, 5, ConstBytes{}, {.channel = 9, .data = 1}).detach();
        self.send(side.other, high | 5, ConstBytes{}, {.data = 2}).detach();
        self.send(side.other, 0x1a5, ConstBytes{}, {.data = 3}).detach();
        self.send(side.other, 5, ConstBytes{}, {.data = 4}).detach();
    }
    co_await side.meet();
    if (side.sends) co_return co_await side.meet();
    expect(self.recv(side.other, 5, Bytes{}).wait().data == 4);
    Status status = co_await self.recv(side.other, 0x105, Bytes{}, {.ignore = 0xf0});
    expect(status.data == 3 && status.tag == 0x1a5);
    status = co_await self.recv(any_peer, 0, Bytes{}, {.ignore = all_tag_bits});
    expect(status.data == 2 && status.tag == (high | 5) && status.peer == side.other);
    expect(!self.try_probe(side.other, 0, {.ignore = all_tag_bits}));
    expect(self.recv(any_peer, 5, Bytes{}, {.channel = 9}).wait().data == 1);
    co_await side.meet();
}

Task<> probes(Side side) {
    Endpoint& self = side.self;
    for (const std::size_t size : small_and_large) {
        Request early = side.sends ? Request() : self.probe(side.other, 1);
        co_await side.meet();
        std::vector<Request> sends;
        for (std::uint64_t i = 0; i < 3 && side.sends; ++i)
            sends.push_back(self.send(side.other, 1, pattern(size, i), {.data = i}));
        for (Request& send : sends) expect_ok(co_await send);
        if (side.sends) continue;

        const Status seen = co_await early;
        expect(seen.ok() && seen.size == size && seen.data == 0 && seen.claim == Claim::none);
        expect(self.try_probe(any_peer, 1).value().size == size && !self.try_probe(side.other, 2));
        const Status claimed = co_await self.probe(any_peer, 1, {.mode = ProbeMode::claim});
        const Status dropped = co_await self.probe(any_peer, 1, {.mode = ProbeMode::discard});
        expect(claimed.ok() && claimed.data == 0 && dropped.ok() && dropped.data == 1);
        Buffer got(size);
        expect_ok(co_await self.recv(side.other, 1, bytes(got)));
        expect(same(got, pattern(size, 2)));
        expect_ok(co_await self.recv(claimed.claim, bytes(got)));
        expect(same(got, pattern(size, 0)));
        expect_error(co_await self.recv(claimed.claim, bytes(got)), Errc::invalid_argument);
    }
}

Task<> many_in_reverse(Side side) {
    constexpr std::uint64_t count = 100'000;
    std::vector<std::uint64_t> values(count);
    std::vector<Request> requests;
    for (Tag tag = 0; tag < count && side.sends; ++tag) {
        values[tag] = ~tag;
        requests.push_back(side.self.send(side.other, tag, bytes(values[tag])));
    }
    co_await side.meet();
    for (Tag tag = count; tag-- > 0 && !side.sends;) {
        const Source from = tag % 2 == 0 ? Source(any_peer) : Source(side.other);
        requests.push_back(side.self.recv(from, tag, bytes(values[tag])));
    }
    for (Request& request : requests) expect_ok(co_await request);
    for (Tag tag = 0; tag < count; ++tag) expect(values[tag] == ~tag);
}

/// Both sides draw the same script. The model keeps two lists and searches them in order.
Task<> against_model(Side side) {
    struct Item {
        Tag tag, ignore;
        Channel channel;
        std::size_t number;
    };
    const auto pair_off = [](std::list<Item>& others, std::list<Item>& own, const Item& item) {
        const auto found = std::ranges::find_if(others, [&](const Item& other) {
            return other.channel == item.channel &&
                   ((other.tag ^ item.tag) & ~(other.ignore | item.ignore)) == 0;
        });
        std::optional<std::size_t> partner;
        if (found == others.end()) {
            own.push_back(item);
        } else {
            partner = found->number;
            others.erase(found);
        }
        return partner;
    };
    Random random{2024};
    std::list<Item> messages, receives;
    std::vector<Request> requests;
    std::map<std::size_t, std::size_t> message_of;
    for (int round = 0; round < 200; ++round) {
        const bool sending = round % 2 == 0;
        for (std::uint64_t left = random.below(20); left > 0; --left) {
            const Item item{random.below(8), sending ? 0 : random.below(8) & random.below(8),
                            static_cast<Channel>(random.below(2)), requests.size()};
            const bool variant = random.below(3) == 0;
            Request& request = requests.emplace_back();
            if (sending) {
                if (const auto receive = pair_off(receives, messages, item))
                    message_of[*receive] = item.number;
            } else if (const auto message = pair_off(messages, receives, item)) {
                message_of[item.number] = *message;
            }
            if (sending && side.sends) {
                request = side.self.send(
                    side.other, item.tag, ConstBytes{},
                    {.channel = item.channel, .data = item.number, .synchronous = variant});
            } else if (!sending && !side.sends) {
                request = side.self.recv(variant ? Source(any_peer) : Source(side.other), item.tag,
                                         Bytes{}, {.channel = item.channel, .ignore = item.ignore});
            }
        }
        if (!sending && !receives.empty()) {
            if (!side.sends) requests[receives.front().number].cancel();
            receives.pop_front();
        }
        co_await side.meet();
    }
    expect(message_of.size() > 500);
    for (const auto& [receive, message] : message_of) {
        const Status status = co_await requests[side.sends ? message : receive];
        expect(status.ok() && status.data == message);
    }
    for (const Item& item : receives) expect(side.sends || !requests[item.number].done());
    for (Request& request : requests) request.cancel();
    for (Request& request : requests) static_cast<void>(co_await request);
    co_await side.meet();
}

void incast(Endpoint& self) {
    constexpr std::uint64_t each = 200;
    const auto payload = [](Peer peer, std::uint64_t i) {
        return pattern(i % 50 == 0 ? large : i, i + static_cast<std::uint64_t>(peer));
    };
    std::vector<Request> sends;
    for (std::uint64_t i = 0; i < each; ++i)
        sends.push_back(self.send(0, 1, payload(self.rank(), i)));
    std::map<Peer, std::uint64_t> next;
    for (std::uint64_t left = self.rank() == 0 ? each * self.size() : 0; left > 0; --left) {
        Buffer got;
        const Status status = self.recv(any_peer, 1, got).wait();
        expect_ok(status);
        expect(same(got, payload(status.peer, next[status.peer]++)));
    }
    expect_ok(wait_all(sends));
    expect_ok(self.barrier().wait());
}

void odd_peers(Endpoint& self) {
    int value = 3;
    std::array nothing{self.send(no_peer, 1, bytes(value)), self.recv(no_peer, 1, bytes(value)),
                       self.probe(no_peer, 1)};
    for (Request& request : nothing)
        expect(request.done() && request.wait().ok() && request.wait().size == 0 && value == 3);
    for (const Peer peer : {-1, self.size(), INT32_MAX, INT32_MIN}) {
        expect_error(self.send(peer, 1, bytes(value)).wait(), Errc::invalid_peer);
        expect_error(self.recv(peer, 1, bytes(value)).wait(), Errc::invalid_peer);
        expect_error(self.probe(peer, 1).wait(), Errc::invalid_peer);
        expect_error(self.broadcast(peer, bytes(value)).wait(), Errc::invalid_peer);
    }
}

void peers_leave(Endpoint& self) {
    int value = 0;
    if (self.rank() == 1) expect_ok(self.send(0, 1, std::vector{42}).wait());
    if (self.rank() != 0) return;
    // Only a rank that is connected says goodbye. Of the others, it is known just that they are
    // gone.
    const Status last = self.recv(any_peer, 2, Bytes{}).wait();
    expect(!last.ok() && last.message().find("no other rank") != std::string::npos);
    expect_error(self.recv(1, 2, Bytes{}).wait(), Errc::peer_left);
    expect_error(self.send(1, 2, ConstBytes{}).wait(), Errc::peer_left);
    expect(!self.send(2, 2, ConstBytes{}).wait().ok());
    expect_ok(self.recv(1, 1, bytes(value)).wait());
    expect(value == 42);
}

}  // namespace

Cases matching_cases() {
    return {
        two_sided("masks and wildcards stay inside their channel", tags_and_channels),
        two_sided("probes peek, claim and discard", probes),
        two_sided("100,000 waiting messages are received in reverse", many_in_reverse),
        two_sided("matching agrees with a simple model", against_model),
        {"receives from any peer keep each sender's order", 4, true, incast},
        {"no_peer ends at once and a bad peer is an error", 2, true, odd_peers},
        {"peers that leave fail receives, but what they sent stays", 6, false, peers_leave, true}};
}

}  // namespace shunt::conformance

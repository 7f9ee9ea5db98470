// The handshakes' state machines, on a channel that loses, repeats and reorders at random.
#include <catch2/catch.hpp>
#include <random>

#include "actors/verbs/cm.hpp"
#include "actors/verbs/oob.hpp"
#include "actors/verbs/rdmacm.hpp"
#include "actors/verbs/xoob.hpp"

namespace shunt::actors {
namespace {

constexpr std::array<QpDetails, 2> details{{{0x123456, 0xabcdef}, {0x654321, 0x000001}}};

/// Delivers messages in any order and any number of times, and fires timers, until `done`.
template <class Message>
class Channel {
public:
    explicit Channel(unsigned seed) : random_(seed) {}

    void send(std::size_t from, const std::optional<Message>& message) {
        if (message && random_() % 3 != 0) flying_.emplace_back(1 - from, *message);
    }

    void run(auto on_message, auto on_timer, auto done) {
        // Stale messages go on arriving after the end.
        for (int step = 0; step < 200 || !done(); ++step) {
            REQUIRE(step < 5000);
            if (flying_.empty() || random_() % 4 == 0) {
                on_timer(random_() % 2);
                continue;
            }
            const auto place = flying_.begin() + std::ptrdiff_t(random_() % flying_.size());
            const auto [to, message] = *place;
            if (random_() % 4 != 0) flying_.erase(place);
            on_message(to, message);
        }
    }

private:
    std::mt19937 random_;
    std::vector<std::pair<std::size_t, Message>> flying_;
};

TEST_CASE("oob connects each end once, to the other") {
    for (unsigned seed = 0; seed < 300; ++seed) {
        Channel<Oob::Message> channel(seed);
        std::array ends{Oob(true, details[0]), Oob(false, details[1])};
        std::array<int, 2> connects{};
        const auto perform = [&](std::size_t end, const Oob::Actions& actions) {
            if (actions.connect && ++connects.at(end) != 0)
                REQUIRE(*actions.connect == details.at(1 - end));
            channel.send(end, actions.send);
        };
        channel.run(
            [&](std::size_t end, const auto& message) { perform(end, ends.at(end).on(message)); },
            [&](std::size_t end) { perform(end, ends.at(end).on_timer()); },
            [&] { return connects[0] != 0 && !ends[1].on_timer().send; });
        REQUIRE(connects == std::array{1, 1});
    }
}

TEST_CASE("cm connects each end once, and then disconnects both") {
    for (unsigned seed = 0; seed < 300; ++seed) {
        Channel<CmMessage> channel(seed);
        std::array ends{Cm(true, {{}, 7, details[0], 4}), Cm(false, {{}, 7, details[1], 4})};
        std::array<int, 2> connected{}, closed{};
        bool preparing = false;
        const auto perform = [&](std::size_t end, const Cm::Actions& actions) {
            if (actions.connect) REQUIRE(*actions.connect == details.at(1 - end));
            preparing |= end == 1 && actions.connect;
            connected.at(end) += actions.connected ? 1 : 0;
            closed.at(end) += actions.closed ? 1 : 0;
            if (actions.send) channel.send(end, CmMessage::unpack(actions.send->pack(end == 0)));
        };
        const auto on_message = [&](std::size_t end, const CmMessage& message) {
            perform(end, ends.at(end).on(message, seed % 2 == 0));
        };
        const auto on_timer = [&](std::size_t end) {
            perform(end, end == 1 && std::exchange(preparing, false) ? ends[1].on_prepared(true)
                                                                     : ends.at(end).on_timer());
        };
        channel.run(on_message, on_timer, [&] { return connected[0] != 0; });
        REQUIRE(connected == std::array{1, 1});
        REQUIRE(closed == std::array{0, 0});

        perform(seed % 2, ends.at(seed % 2).disconnect());
        channel.run(on_message, on_timer, [&] { return closed[0] != 0 && closed[1] != 0; });
        REQUIRE(connected == std::array{1, 1});
    }
}

TEST_CASE("cm answers a repeated request with MRA until it is ready, and rejects with a reason") {
    using Kind = CmMessage::Kind;
    Cm dialler(true, {{}, 7, details[0], 4}), acceptor(false, {{}, 7, details[1], 4});
    const CmMessage request = dialler.on_timer().send.value();
    CHECK_FALSE(acceptor.on(request, false).send);
    const CmMessage wait = acceptor.on(request, false).send.value();
    CHECK(wait.kind == Kind::mra);
    CHECK(dialler.on(wait, false).wait_longer);
    CHECK_FALSE(dialler.on(wait, false).wait_longer);
    const CmMessage refusal = acceptor.on_prepared(false).send.value();
    CHECK(refusal.kind == Kind::rej);
    CHECK(dialler.on(refusal, false).failure == "the peer could not connect its queue pair");
    CHECK(Cm(false, {{}, 7, details[1], 3}).on(request, false).send.value().reason ==
          CmMessage::Reason::bad_mtu);
}

TEST_CASE("a cm request has its fields where the specification puts them") {
    const CmMessage request{CmMessage::Kind::req, 0x1122334455667788, details[0], 4, 3};
    const CmMessage::Packed packed = request.pack(true);
    const auto at = [&](std::size_t offset) { return std::to_integer<int>(packed.at(offset)); };
    CHECK(std::array{at(1), at(8), at(15), at(17)} == std::array{0x07, 0x11, 0x88, 0x10});
    CHECK(std::array{at(56), at(58), at(68), at(70), at(74), at(115)} ==
          std::array{0x12, 0x56, 0xab, 0xef, 0x40, 3});
    CHECK(CmMessage::unpack(packed) == request);
    CHECK_FALSE(CmMessage::unpack(std::span(packed).first(255)));
    CHECK_FALSE(CmMessage::unpack(CmMessage::Packed{}));
}

TEST_CASE("xoob connects both directions, and starts over when a receive queue pair is gone") {
    constexpr std::uint32_t living = 500, gone = 600, fresh = 700;
    for (unsigned seed = 0; seed < 300; ++seed) {
        Channel<Xoob::Message> channel(seed);
        std::array<Xoob, 2> ends;
        std::array<int, 2> connected{}, made{}, senders_connected{};
        const std::array<unsigned, 2> way{seed % 3, seed / 3 % 3};
        const std::function<void(std::size_t, const Xoob::Actions&)> perform =
            [&](std::size_t end, const Xoob::Actions& actions) {
                Xoob& machine = ends.at(end);
                const auto queue = static_cast<std::uint32_t>(10 + end);
                if (actions.make_receiver && ++made.at(end) != 0)
                    perform(end, machine.on_receiver(fresh, queue));
                if (actions.open_receiver)
                    perform(end, machine.on_receiver(actions.open_receiver == living
                                                         ? actions.open_receiver
                                                         : std::nullopt,
                                                     queue));
                if (actions.connect_sender && ++senders_connected.at(end) != 0)
                    REQUIRE(actions.connect_sender == fresh);
                if (actions.start_over) perform(end, machine.on_own_sender(details.at(end)));
                connected.at(end) += actions.connected ? 1 : 0;
                channel.send(end, actions.send);
            };
        for (std::size_t end = 0; end < 2; ++end) {
            perform(end, way.at(end) == 0
                             ? ends.at(end).on_own_sender(details.at(end))
                             : ends.at(end).on_shared_sender(way.at(end) == 1 ? living : gone));
        }
        channel.run(
            [&](std::size_t end, const auto& message) { perform(end, ends.at(end).on(message)); },
            [&](std::size_t end) { perform(end, ends.at(end).on_timer()); },
            [&] { return connected[0] != 0 && connected[1] != 0; });
        REQUIRE(connected == std::array{1, 1});
        for (std::size_t end = 0; end < 2; ++end) {
            REQUIRE(ends.at(end).target() == 11 - end);
            REQUIRE(senders_connected.at(end) == (way.at(end) == 1 ? 0 : 1));
            REQUIRE(made.at(1 - end) == senders_connected.at(end));
        }
    }
}

TEST_CASE("rdmacm acts once on each event, in its turn") {
    using enum Rdmacm::Action;
    using Actions = Rdmacm::Actions;
    Rdmacm dialler(true, false), acceptor(false, false), iwarp(true, true);
    CHECK(dialler.start() == Actions{resolve_address});
    CHECK(dialler.on(RDMA_CM_EVENT_CONNECT_RESPONSE).empty());
    CHECK(dialler.on(RDMA_CM_EVENT_ADDR_RESOLVED) == Actions{resolve_route});
    CHECK(dialler.on(RDMA_CM_EVENT_ROUTE_RESOLVED) == Actions{connect});
    CHECK(dialler.on(RDMA_CM_EVENT_CONNECT_RESPONSE) == Actions{prepare, establish, connected});
    CHECK(dialler.on(RDMA_CM_EVENT_CONNECT_RESPONSE).empty());
    CHECK(dialler.on(RDMA_CM_EVENT_DISCONNECTED) == Actions{fail});

    CHECK(acceptor.start().empty());
    CHECK(acceptor.on(RDMA_CM_EVENT_CONNECT_REQUEST) == Actions{prepare, accept, connected});
    CHECK(acceptor.on(RDMA_CM_EVENT_CONNECT_REQUEST) == Actions{reject});
    CHECK(acceptor.on(RDMA_CM_EVENT_ESTABLISHED).empty());

    iwarp.on(RDMA_CM_EVENT_ADDR_RESOLVED);
    CHECK(iwarp.on(RDMA_CM_EVENT_ROUTE_RESOLVED) == Actions{prepare, connect});
    CHECK(iwarp.on(RDMA_CM_EVENT_ESTABLISHED) == Actions{connected});
}

}  // namespace
}  // namespace shunt::actors

#pragma once

#include <deque>

#include "shunt/shunt.hpp"
#include "sim/run/ledger.hpp"
#include "sim/run/recorder.hpp"

namespace shunt::sim {

/// One pattern's messages from one rank to another.
struct Lane {
    const Traffic* traffic;
    Tag tag;
    Peer from, to;
    /// How many of its sends, and of its receives, are under way at once.
    std::size_t window;
    Ledger ledger;
    /// Sends that have been given their time.
    std::uint64_t planned = 0;
    /// For a stream: when its bytes arrived, counted from its start.
    Sampler arrivals{};
};

/// A cluster file's traffic, as a program on the public API.
class TrafficProgram {
public:
    /// Throws `Error` if the traffic needs too much memory.
    TrafficProgram(const Cluster& cluster, Recorder& recorder);

    void run(Endpoint& self);
    /// After the endpoint has closed: checks that nothing wrote to a buffer whose request had
    /// ended.
    void check_buffers(Peer rank);
    std::size_t most_pending_sends_to(Peer rank) const;
    /// Adds the flows and the rounds to the result.
    void report() const;

    const std::deque<Lane>& lanes() const { return lanes_; }
    std::uint64_t messages() const { return messages_; }
    /// Grows while requests end.
    std::uint64_t progress() const { return progress_; }
    /// The latest time for which a message is being held back on purpose.
    Duration paused_until() const { return paused_until_; }

    std::function<void()> on_receive;

private:
    struct Rank {
        std::vector<Lane*> outgoing, incoming;
        std::deque<std::vector<std::byte>> buffers;
    };
    struct RoundTimes {
        std::uint64_t count = 0;
        Duration total{}, worst{};
    };

    void add_lanes(const Traffic& traffic, Tag tag);
    Bytes make_buffer(Peer rank, const Lane& lane);
    Request pace(Endpoint& self, const Traffic& traffic, std::uint64_t message);
    void end_send(Lane& lane, std::uint64_t number, const Status& status, Bytes buffer);
    void end_receive(Lane& lane, std::uint64_t place, const Status& status, Bytes buffer);
    void check_untouched(Peer rank, ConstBytes buffer);
    Task<> send_all(Endpoint& self, Lane& lane);
    Task<> receive_all(Endpoint& self, Lane& lane);
    Task<> lockstep(Endpoint& self, Tag tag);

    const Cluster& cluster_;
    Recorder& recorder_;
    std::deque<Lane> lanes_;
    std::vector<Rank> ranks_;
    std::map<Tag, RoundTimes> rounds_;
    std::uint64_t messages_ = 0, buffer_bytes_ = 0, progress_ = 0;
    Duration paused_until_{};
};

}  // namespace shunt::sim

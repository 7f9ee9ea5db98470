#pragma once

#include <rdma/fi_eq.h>

#include <set>

#include "runtime/support/codec.hpp"
#include "sim/network/fabric.hpp"

namespace shunt::sim::psm {

class Adapters;
struct Frame;

/// An open endpoint of a simulated libfabric provider. Like PSM it is reliable, does its work only
/// inside `progress`, never gives up on a peer, and fetches a long message only once a receive has
/// matched it, so a later message may finish first.
class Context {
public:
    /// `name` is unique in the cluster.
    Context(Adapters& adapters, Adapter& its_adapter, std::uint64_t its_name)
        : adapter(its_adapter), name(its_name), adapters_(adapters) {}

    /// With no `operation` it takes a copy, and reports nothing.
    void send(std::uint64_t to, std::uint64_t tag, ConstBytes message, void* operation);
    void receive(Bytes buffer, std::uint64_t tag, std::uint64_t ignored, void* operation);
    void progress();
    std::size_t unfinished_sends() const { return sends_.size(); }
    /// Calls `visit` with the path to each peer and the bytes that it has not acknowledged.
    void for_each_peer(const std::function<void(const Path&, std::uint64_t)>& visit) const;

    Adapter& adapter;
    const std::uint64_t name;
    std::deque<fi_cq_err_entry> completions;
    std::deque<std::shared_ptr<const Frame>> inbox;

private:
    struct Unacknowledged {
        std::shared_ptr<Frame> frame;
        Duration patience;
    };
    struct Channel {
        /// Null if the peer cannot be reached.
        const Path* path = nullptr;
        std::uint64_t sent = 0, expected = 0;
        std::map<std::uint64_t, Unacknowledged> unacknowledged{};
        std::map<std::uint64_t, std::shared_ptr<const Frame>> early{};
    };
    struct Send {
        ConstBytes message;
        void* operation;
    };
    struct Receive {
        Bytes buffer;
        std::uint64_t tag, ignored;
        void* operation;
    };

    Channel& channel(std::uint64_t peer);
    void emit(std::uint64_t to, Frame frame);
    void transmit(const Frame& frame, const std::shared_ptr<Frame>& original);
    void on_frame(const std::shared_ptr<const Frame>& frame);
    void obey(const std::shared_ptr<const Frame>& frame);
    void match(const Receive& receive, const Frame& message);
    void land(const Receive& receive, const Frame& data);

    Adapters& adapters_;
    std::map<std::uint64_t, Channel> channels_;
    /// The peers that owe acknowledgements.
    std::set<std::uint64_t> owing_;
    std::map<std::uint64_t, Send> sends_;
    std::uint64_t last_send_ = 0;
    std::list<Receive> posted_;
    std::list<std::shared_ptr<const Frame>> unexpected_;
    /// By the peer and its number for the send.
    std::map<std::pair<std::uint64_t, std::uint64_t>, Receive> fetching_;
};

}  // namespace shunt::sim::psm

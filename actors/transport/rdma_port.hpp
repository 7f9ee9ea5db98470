#pragma once

#include "actors/station.hpp"
#include "actors/transport/cm_channel.hpp"
#include "actors/transport/datagrams.hpp"
#include "actors/transport/port_shares.hpp"
#include "runtime/verbs/verbs_hub.hpp"

namespace shunt::actors {

/// What the actors of the verbs rails on one port share: the device, the ways in for handshakes,
/// and the port's rate. It is opened for the first rail. Belongs to the control thread.
class RdmaPort {
public:
    /// A rail's actor, and the numbers of its queue pairs.
    struct Member {
        Ref<RailProtocol> actor;
        std::array<std::uint32_t, 2> pairs{};
        std::uint32_t window = 0;
    };

    /// The send queue pair for the peers behind one remote port, under XRC.
    struct XrcSender {
        std::weak_ptr<runtime::QueuePair> pair;
        /// Empty while the rail that made it is still connecting it. Others wait for a `Resume`.
        std::optional<std::uint32_t> receiver;
        std::vector<Ref<RailProtocol>> waiting;
    };

    /// Throws `Error`, as do `datagrams` and `cm_channel`.
    static std::shared_ptr<RdmaPort> open(Station& station, const runtime::Port& port);
    RdmaPort(Station& station, const runtime::Port& port);

    std::shared_ptr<Datagrams> datagrams();
    CmChannel& cm_channel();
    /// The credits for one more rail. The first rails get the most.
    std::uint32_t next_window() const;
    void on_load(std::uint64_t ticket, std::uint64_t rate, std::uint64_t port_rate);
    void count_stranger() const;

    const std::shared_ptr<runtime::VerbsHub> hub;
    /// By ticket.
    std::map<std::uint64_t, Member> members;
    /// How many of them are in their handshake.
    int connecting = 0;
    /// By remote host and port.
    std::map<std::pair<std::string, std::string>, XrcSender> xrc_senders;

private:
    void take_events();
    void break_down(const std::string& reason);
    void fail_rails(const std::string& reason, std::optional<std::uint32_t> pair = {}) const;

    Station& station_;
    std::string name_;

    std::shared_ptr<Datagrams> datagrams_;
    std::optional<CmChannel> cm_channel_;
    PortShares shares_;
    Reactor::Watch watch_;
};

}  // namespace shunt::actors

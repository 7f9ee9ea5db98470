#pragma once

#include "actors/handshake/rail_actor.hpp"
#include "actors/transport/rdma_port.hpp"
#include "actors/verbs/addressing.hpp"
#include "actors/verbs/rate.hpp"
#include "runtime/verbs/verbs_rail.hpp"

namespace shunt::actors {

/// The actor of the path's handshake. Each of the four has a file of its own.
std::unique_ptr<RailActor> make_verbs_actor(Station& station, RailOrder order);
std::unique_ptr<RailActor> make_oob_actor(Station& station, RailOrder order);
std::unique_ptr<RailActor> make_xoob_actor(Station& station, RailOrder order);
std::unique_ptr<RailActor> make_cm_actor(Station& station, RailOrder order);
std::unique_ptr<RailActor> make_rdmacm_actor(Station& station, RailOrder order);

/// What each end of a verbs rail tells the other, whatever the handshake.
struct VerbsOffer {
    PortAddress address{};
    RateOffer rate{};
    std::uint32_t window = 0;
    /// Where it takes the handshake's messages: a UD queue pair, or an rdmacm port.
    std::uint32_t meeting_point = 0;

    static auto fields(auto& self) {
        return std::tie(self.address, self.rate, self.window, self.meeting_point);
    }
};

/// What the four handshakes have in common: the port, the offers, the MTU and the rate.
class VerbsActor : public RailActor {
public:
    using RailActor::RailActor;
    ~VerbsActor() override;

    using RailActor::on;
    void on(runtime::RailLoad& load) final;

protected:
    /// Takes what the handshake needs, and returns its meeting point. Throws `Error`.
    virtual std::uint32_t prepare() = 0;
    virtual void shake_hands() = 0;

    /// Makes `parts_.sender`, and returns its details.
    QpDetails make_sender(ibv_qp_type type);
    /// The way to the peer's queue pair, at the agreed MTU and rate.
    runtime::QpPath path_to(const QpDetails& theirs) const;
    /// Agrees on the rate again, now that the path's is known.
    void learn_path_rate(std::uint8_t code);
    /// Gives `parts_.sender` a pacer, if it needs one.
    void set_pacer() const;
    /// Makes the rail from `parts_`.
    void hand_over();
    const runtime::Device& device() const { return port_->hub->device; }

    std::shared_ptr<RdmaPort> port_;
    runtime::VerbsRail::Parts parts_;
    VerbsOffer mine_, theirs_;
    ibv_ah_attr way_{};
    std::uint8_t mtu_ = 0;
    Rate rate_;

private:
    runtime::Blob open() final;
    void begin(ConstBytes peer_offer) final;
    /// What the packets' headers leave of a port's payload rate.
    std::uint64_t useful(const RateOffer& port) const;
    RailInfo facts() const;

    std::uint32_t sequence_ = 0;
    bool connecting_ = false, path_rate_known_ = false;
};

}  // namespace shunt::actors

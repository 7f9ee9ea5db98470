#pragma once

#include "actors/handshake/authentication.hpp"
#include "actors/station.hpp"
#include "actors/system/alarm.hpp"
#include "runtime/rails/packet.hpp"

namespace shunt::actors {

/// What a connection tells the actor of one of its rails on a device.
struct RailOrder {
    Ref<ConnectionProtocol> connection;
    Peer peer = 0;
    runtime::RailId id = 0;
    Path path{};
    /// The leader always dials, so two such handshakes never cross.
    bool dials = false;
    Secret secret{};
    std::shared_ptr<const Profile> local{}, remote{};
};

/// Starts the actor for the path's transport and handshake.
Ref<RailProtocol> spawn_rail_actor(Station& station, RailOrder order);

/// Sets up one rail on a device, and stays with it to its end.
///
///     dialler:  propose   the path, a nonce, its offer        on the control channel
///     acceptor: agree     its offer                           on the control channel
///     both:     the handshake's own steps                     by the subclass
///     both:     hello, welcome, confirm                       on the rail, by the engines
///
/// A message may be lost when the control channel moves, so each is repeated until it is answered.
class RailActor : public Actor<RailProtocol> {
public:
    RailActor(Station& station, RailOrder order) : station_(station), order_(std::move(order)) {}

    using RailProtocol::on;
    void start() final;
    void on(Wake& wake) final;
    void on(Repeat& repeat) final;
    void on(Abandon& abandon) final;
    void on(RailMessage& message) final;
    void on(runtime::RailProven& proven) final;
    void on(DeviceFault& fault) final { fail(fault.reason); }
    void on(ShareChanged& changed) final { tell("", RailShare{changed.bits_per_second}); }
    void on(runtime::RailLoad& /*load*/) override {}
    void on(Datagram& /*datagram*/) override {}
    void on(CmEvent& /*event*/) override {}
    void on(Resume& /*resume*/) override {}

protected:
    /// Takes what the rail needs of the device, and returns this end's offer. An `Error` declines
    /// the handshake, unless it is `no_route`, which may pass.
    virtual runtime::Blob open() = 0;
    virtual void begin(ConstBytes peer_offer) = 0;
    virtual void on_step(ConstBytes /*step*/) {}
    /// Nothing has been heard for a while.
    virtual void resend() {}
    /// Starts to take leave of the peer, if the handshake does that. It then sets `finished`.
    virtual bool part() { return false; }

    void trace(std::string_view name) const;
    /// `name` is for traces.
    void tell(std::string name, RailMessage::Content content) const;
    template <class Message>
    void tell_step(const Message& message) const {
        tell(std::string(message.name()), RailStep{runtime::encode(message)});
    }
    /// Hands the rail to the engine, for its proof.
    void connected(std::unique_ptr<runtime::Rail> rail, RailInfo facts, bool report_load);
    void fail(const std::string& reason, bool declined = false);
    void set_deadline(Duration patience);
    /// Proves that a message on the device is the peer's, and belongs to this rail.
    Seal seal(ConstBytes message, bool of_dialler) const;

    /// Names the rail in messages that arrive on the device.
    std::uint64_t ticket() const { return keys_.ticket; }
    runtime::PacketTerms packet_terms(std::uint32_t window, std::uint32_t peer_window,
                                      std::size_t mtu) const;
    /// Whether both offers are known.
    bool agreed() const { return stage_ != Stage::proposing; }
    bool parting() const { return stage_ == Stage::parting; }

    Station& station_;
    RailOrder order_;

private:
    enum class Stage { proposing, connecting, proving, up, parting };

    bool take_resources();
    void propose() const;
    void on_propose(const RailProposal& proposal);
    void enter(Stage stage, Duration patience);
    void end();
    void set_alarm();

    Stage stage_ = Stage::proposing;
    Nonce nonce_{};
    RailKeys keys_;
    runtime::Blob offer_;
    Alarm alarm_;
    Time deadline_ = runtime::never, resend_at_ = runtime::never;
    Duration resend_interval_{};
};

}  // namespace shunt::actors

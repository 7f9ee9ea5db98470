#pragma once

#include <rdma/rdma_cma.h>

#include "sim/rdma/frame.hpp"

namespace shunt::sim::rdma {

class CmId;

struct CmEvent : rdma_cm_event {
    /// The ID that cannot be destroyed until it is acknowledged. For a request, the listener.
    CmId* subject = nullptr;
    std::vector<std::byte> data;
};

struct EventChannel final : Object, rdma_event_channel {
    using Base = rdma_event_channel;
    static constexpr char name[] = "event channel";

    Mailbox<std::shared_ptr<CmEvent>> events;
};

/// A message between two kernels' connection managers.
struct CmMessage {
    enum class Kind : std::uint8_t { req, mra, rej, rep, rtu, dreq };

    Kind kind = Kind::req;
    std::uint32_t from_id = 0, to_id = 0;
    runtime::SocketAddress from{}, to{};
    /// Without its private data, which is in `data`, padded to the length of its field.
    rdma_conn_param parameters{};
    std::vector<std::byte> data{};
    std::uint32_t psn = 0;
    std::uint8_t mtu = 0, rate = 0;
    int reason = 0;
};

/// An rdma_cm ID whose user has a queue pair of their own. Each call returns an error number.
class CmId final : public Object, public rdma_cm_id {
public:
    using Base = rdma_cm_id;
    static constexpr char name[] = "communication ID";

    /// Null, with `errno` set, if the process was killed.
    static CmId* make(Holdings& owner, EventChannel& channel);
    /// Hands a message that has arrived to the ID that it is for.
    static void dispatch(const Route& way, const CmMessage& message);

    int bind(const sockaddr& to);
    int listen(int backlog);
    int resolve_address(const sockaddr* from, const sockaddr& to, Duration timeout);
    int resolve_route(Duration timeout);
    int pair_attributes(ibv_qp_attr& attributes, int& mask) const;

    int connect(const rdma_conn_param& parameters);
    int accept(const rdma_conn_param& parameters);
    int reject(const void* data, std::size_t length);
    int establish();

    void withdraw(bool destroyed) override;

private:
    enum class State : std::uint8_t {
        idle,
        bound,
        listening,
        resolving,
        address_resolved,
        route_resolved,
        req_sent,
        rep_received,
        req_received,
        rep_sent,
        established,
        over,
    };

    static CmId* listener_for(DevicePort& port, const runtime::SocketAddress& address);
    int bind(runtime::SocketAddress address, bool is_v4);
    DevicePort* port_towards(const runtime::Ip& ip) const;
    void attach(DevicePort& port);
    void set_path(std::uint8_t mtu, std::uint8_t rate);
    /// Raises the event and takes the state after `delay`.
    void conclude(Duration delay, State state, rdma_cm_event_type type, int status = 0);
    CmEvent& raise(rdma_cm_event_type type, int status = 0, const CmMessage* cause = nullptr);
    EventChannel& mailbox() const { return *static_cast<EventChannel*>(channel); }

    bool admit(const Route& back, const CmMessage& request);
    void take(const CmMessage& message);
    CmMessage message(CmMessage::Kind kind) const;
    int offer(CmMessage::Kind kind, const rdma_conn_param& parameters, State next);
    void resend(const Fault* fault);
    void end(int reason, std::vector<std::byte> data = {}, const Fault* fault = nullptr);
    const Fault* announce() const;

    Devices* devices_ = nullptr;
    State state_ = State::idle;
    std::uint32_t id_ = 0, psn_ = 0;
    runtime::SocketAddress local_, remote_;
    bool is_v4_ = false;
    std::size_t backlog_ = 0;
    DevicePort* port_ = nullptr;
    Route way_;
    ibv_sa_path_rec path_{};
    /// Its own REQ or REP, and the other end's.
    CmMessage own_, theirs_;
    int sends_ = 0;
    std::function<void()> on_timer_;
    Timer timer_{[this] { std::exchange(on_timer_, nullptr)(); }};
};

}  // namespace shunt::sim::rdma

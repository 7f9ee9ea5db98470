// The messages by which two rdma_cm IDs connect and part.
#include <fmt/core.h>

#include <cstring>

#include "sim/kernel/process.hpp"
#include "sim/rdma/cm_id.hpp"
#include "sim/rdma/holdings.hpp"

namespace shunt::sim::rdma {

using enum CmMessage::Kind;

namespace {

// The kernel's timeout codes 20 and 24. A REQ also waits for two packet lifetimes.
constexpr Duration rep_timeout = 4096ms, req_timeout = rep_timeout + 2048ms, mra_timeout = 65536ms;
constexpr int most_sends = 16;
constexpr std::size_t mad_bytes = 256, req_data_bytes = 56, rep_data_bytes = 196,
                      rej_data_bytes = 148;
constexpr int timed_out = 4, unknown_service = 8, by_consumer = 28;

struct Mad final : Frame {
    void deliver() override { CmId::dispatch(route, message); }

    CmMessage message;
};

void transmit(const Route& way, CmMessage message, const Fault* fault = nullptr) {
    const auto mad = std::make_shared<Mad>();
    mad->message = std::move(message);
    mad->fault = fault;
    mad->send(way, mad_bytes, mad_bytes);
}

std::vector<std::byte> padded(const void* data, std::size_t length, std::size_t field_bytes) {
    std::vector<std::byte> field(field_bytes);
    if (data != nullptr) std::memcpy(field.data(), data, length);
    return field;
}

int too_long(Holdings& owner, std::size_t length, std::size_t limit) {
    return owner.misuse(
        fmt::format("it gave rdma_cm {} bytes of private data, and {} fit", length, limit));
}

}  // namespace

CmMessage CmId::message(CmMessage::Kind kind) const {
    return {.kind = kind, .from_id = id_, .to_id = theirs_.from_id, .from = local_, .to = remote_};
}

const Fault* CmId::announce() const {
    return owner->process.announce(port_ == nullptr ? nullptr : &port_->adapter);
}

int CmId::connect(const rdma_conn_param& parameters) {
    if (state_ != State::route_resolved)
        return owner->misuse("it connected an ID with no resolved route");
    return offer(req, parameters, State::req_sent);
}

int CmId::accept(const rdma_conn_param& parameters) {
    return state_ == State::req_received ? offer(rep, parameters, State::rep_sent) : EINVAL;
}

int CmId::offer(CmMessage::Kind kind, const rdma_conn_param& parameters, State next) {
    const std::size_t limit = kind == req ? req_data_bytes : rep_data_bytes;
    if (parameters.private_data_len > limit)
        return too_long(*owner, parameters.private_data_len, limit);
    own_ = message(kind);
    own_.parameters = parameters;
    own_.parameters.retry_count = std::min<std::uint8_t>(parameters.retry_count, 7);
    own_.parameters.rnr_retry_count = std::min<std::uint8_t>(parameters.rnr_retry_count, 7);
    own_.data = padded(parameters.private_data, parameters.private_data_len, limit);
    own_.psn = psn_;
    own_.mtu = path_.mtu;
    own_.rate = path_.rate;
    state_ = next;
    resend(announce());
    return 0;
}

void CmId::resend(const Fault* fault) {
    if (++sends_ > most_sends) {
        state_ = State::over;
        raise(RDMA_CM_EVENT_UNREACHABLE, -ETIMEDOUT);
        return;
    }
    transmit(way_, own_, fault);
    on_timer_ = [this] { resend(nullptr); };
    devices_->scheduler.set(
        timer_, devices_->scheduler.now() + (own_.kind == req ? req_timeout : rep_timeout));
}

int CmId::reject(const void* data, std::size_t length) {
    if (length > rej_data_bytes) return too_long(*owner, length, rej_data_bytes);
    if (state_ < State::req_sent || state_ > State::rep_sent) return EINVAL;
    end(by_consumer, padded(data, length, rej_data_bytes), announce());
    return 0;
}

int CmId::establish() {
    if (state_ != State::rep_received) return EINVAL;
    state_ = State::established;
    transmit(way_, message(rtu), announce());
    return 0;
}

void CmId::end(int reason, std::vector<std::byte> data, const Fault* fault) {
    if (state_ >= State::req_sent && state_ != State::over) {
        CmMessage last = message(state_ == State::established ? dreq : rej);
        last.reason = reason;
        last.data = std::move(data);
        last.data.resize(rej_data_bytes);
        transmit(way_, std::move(last), fault);
    }
    state_ = State::over;
    timer_.cancel();
}

void CmId::withdraw(bool destroyed) {
    end(state_ == State::req_sent ? timed_out : by_consumer);
    devices_->cm_ids.erase(id_);
    auto [at, last] = devices_->cm_bindings.equal_range({owner->process.host(), local_.tcp_port});
    while (at != last) at = at->second == this ? devices_->cm_bindings.erase(at) : std::next(at);
    if (!destroyed) return;

    // The IDs of requests that nobody has seen go with their listener.
    std::vector<CmId*> unseen;
    for (const std::shared_ptr<CmEvent>& waiting : mailbox().events.items()) {
        if (waiting->listen_id == this) unseen.push_back(static_cast<CmId*>(waiting->id));
    }
    mailbox().events.drop([this](const auto& waiting) { return waiting->subject == this; });
    for (CmId* id : unseen) owner->destroy(id);
}

void CmId::dispatch(const Route& way, const CmMessage& message) {
    Devices& devices = way.to->device.devices;
    if (const auto entry = devices.cm_ids.find(message.to_id); entry != devices.cm_ids.end())
        return entry->second->take(message);
    if (message.to_id != 0) return;
    // The sender has not heard yet which ID answers it.
    for (const auto& [number, id] : devices.cm_ids) {
        if (id->theirs_.from_id == message.from_id) return id->take(message);
    }
    if (message.kind != req) return;
    const Route back = devices.route(*way.to, way.from);
    CmId* listener = listener_for(*way.to, message.to);
    if (listener != nullptr && listener->admit(back, message)) return;
    transmit(back, {.kind = rej,
                    .to_id = message.from_id,
                    .data = std::vector<std::byte>(rej_data_bytes),
                    .reason = listener == nullptr ? unknown_service : by_consumer});
}

bool CmId::admit(const Route& back, const CmMessage& request) {
    const auto waiting = std::ranges::count_if(
        mailbox().events.items(), [this](const auto& one) { return one->listen_id == this; });
    CmId* id = std::size_t(waiting) < backlog_ ? make(*owner, mailbox()) : nullptr;
    if (id == nullptr) return false;
    id->context = context;
    id->state_ = State::req_received;
    id->theirs_ = request;
    id->local_ = request.to;
    id->remote_ = request.from;
    id->is_v4_ = request.to.ip.is_v4();
    id->way_ = back;
    id->attach(*back.from);
    id->set_path(request.mtu, request.rate);
    CmEvent& raised = id->raise(RDMA_CM_EVENT_CONNECT_REQUEST, 0, &request);
    raised.listen_id = raised.subject = this;
    return true;
}

void CmId::take(const CmMessage& arrived) {
    if (state_ == State::over) return;
    const auto advance = [this](State next) {
        state_ = next;
        timer_.cancel();
    };
    if (arrived.kind == req && state_ == State::req_received) {
        transmit(way_, message(mra));
    } else if (arrived.kind == mra && state_ == State::req_sent) {
        devices_->scheduler.set(timer_, devices_->scheduler.now() + mra_timeout);
    } else if (arrived.kind == rep && state_ == State::req_sent) {
        theirs_ = arrived;
        advance(State::rep_received);
        raise(RDMA_CM_EVENT_CONNECT_RESPONSE, 0, &arrived);
    } else if (arrived.kind == rep && state_ == State::established) {
        if (arrived.from_id == theirs_.from_id) transmit(way_, message(rtu));
    } else if (arrived.kind == rtu && state_ == State::rep_sent) {
        advance(State::established);
        raise(RDMA_CM_EVENT_ESTABLISHED);
    } else if (arrived.kind == rej &&
               (theirs_.from_id == 0 || theirs_.from_id == arrived.from_id)) {
        advance(State::over);
        raise(RDMA_CM_EVENT_REJECTED, arrived.reason, &arrived);
    } else if (arrived.kind == dreq && state_ >= State::rep_sent) {
        advance(State::over);
        raise(RDMA_CM_EVENT_DISCONNECTED);
    }
}

}  // namespace shunt::sim::rdma

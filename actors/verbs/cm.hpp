#pragma once

#include "actors/verbs/cm_message.hpp"

namespace shunt::actors {

/// The `cm` handshake: InfiniBand's connection protocol, over datagrams. No I/O and no clock.
///
///     dialler:  REQ    its queue pair, the MTU and the rate
///     acceptor: MRA    if it is busy, or is asked again before it is ready
///     acceptor: REP    its queue pair, now connected; or REJ and the reason
///     dialler:  RTU
///     either:   DREQ, answered by DREP
class Cm {
public:
    using Kind = CmMessage::Kind;

    /// In this order.
    struct Actions {
        /// Connect the queue pair to that one. The acceptor may take its time, and then calls
        /// `on_prepared`.
        std::optional<QpDetails> connect{};
        std::optional<CmMessage> send{};
        /// The peer is at work, so the deadline moves.
        bool wait_longer = false;
        /// The rail is ready for its proof.
        bool connected = false;
        /// Why the rail has ended.
        std::string_view failure{};
        /// Nothing more will be sent.
        bool closed = false;
    };

    /// `mine` has the ticket, our queue pair, and the MTU and rate that were agreed.
    Cm(bool dials, const CmMessage& mine)
        : state_(dials ? State::requesting : State::listening), mine_(mine) {}

    /// At the start, and whenever an answer is overdue.
    Actions on_timer() {
        if (state_ == State::requesting && (!patient_ || ++skipped_ % 4 == 0))
            return say(Kind::req);
        if (state_ == State::replying) return say(Kind::rep);
        return state_ == State::disconnecting ? say(Kind::dreq) : Actions{};
    }

    /// `busy` says that other handshakes are ahead of this one.
    Actions on(const CmMessage& message, bool busy) {
        switch (message.kind) {
            case Kind::req:
                return on_request(message, busy);
            case Kind::mra:
                if (state_ != State::requesting || patient_) return {};
                patient_ = true;
                return {.wait_longer = true};
            case Kind::rej:
                if (state_ != State::requesting) return {};
                return close({}, message.reason == CmMessage::Reason::bad_mtu
                                     ? "the peer rejected the MTU"
                                     : "the peer could not connect its queue pair");
            case Kind::rep:
                return on_reply(message);
            case Kind::rtu:
                if (state_ == State::replying) state_ = State::established;
                return {};
            case Kind::dreq:
                return close(Kind::drep,
                             state_ == State::disconnecting ? "" : "the peer disconnected it");
            case Kind::drep:
                return state_ == State::disconnecting ? close({}, "") : Actions{};
        }
        return {};
    }

    Actions on_prepared(bool well) {
        if (state_ != State::preparing) return {};
        if (!well)
            return reject(CmMessage::Reason::no_resources, "it cannot connect its queue pair");
        state_ = State::replying;
        return {.send = message(Kind::rep), .connected = true};
    }

    /// The rail is no longer wanted.
    Actions disconnect() {
        if (state_ != State::replying && state_ != State::established) return close({}, "");
        state_ = State::disconnecting;
        return say(Kind::dreq);
    }

private:
    enum class State {
        requesting,
        listening,
        preparing,
        replying,
        established,
        disconnecting,
        closed
    };

    Actions on_request(const CmMessage& request, bool busy) {
        if (state_ == State::preparing) return say(Kind::mra);
        if (state_ == State::replying) return say(Kind::rep);
        if (state_ != State::listening) return {};
        if (request.mtu != mine_.mtu)
            return reject(CmMessage::Reason::bad_mtu, "the peer asked for another MTU");
        state_ = State::preparing;
        Actions actions = busy ? say(Kind::mra) : Actions{};
        actions.connect = request.details;
        return actions;
    }

    Actions on_reply(const CmMessage& reply) {
        if (state_ == State::established) return say(Kind::rtu);
        if (state_ != State::requesting) return {};
        state_ = State::established;
        return {.connect = reply.details, .send = message(Kind::rtu), .connected = true};
    }

    Actions reject(CmMessage::Reason reason, std::string_view failure) {
        mine_.reason = reason;
        return close(Kind::rej, failure);
    }

    Actions close(std::optional<Kind> last_word, std::string_view failure) {
        state_ = State::closed;
        Actions actions = last_word ? say(*last_word) : Actions{};
        actions.failure = failure;
        actions.closed = true;
        return actions;
    }

    CmMessage message(Kind kind) const {
        CmMessage made = mine_;
        made.kind = kind;
        return made;
    }
    Actions say(Kind kind) const { return {.send = message(kind)}; }

    State state_;
    CmMessage mine_;
    /// After an MRA the request is repeated only in case the reply was lost.
    bool patient_ = false;
    int skipped_ = 0;
};

}  // namespace shunt::actors

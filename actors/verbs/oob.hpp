#pragma once

#include <optional>
#include <string_view>

#include "actors/verbs/qp_details.hpp"

namespace shunt::actors {

/// The `oob` handshake: queue pair details over the control channel. No I/O and no clock.
///
///     dialler:  request    its details
///     acceptor: response   its details, once its queue pair is connected
///     dialler:  ack        once its own is
class Oob {
public:
    struct Message {
        enum Kind : std::uint8_t { request, response, ack } kind{};
        QpDetails details{};

        std::string_view name() const {
            return kind == request ? "oob request" : kind == response ? "oob response" : "oob ack";
        }
        static auto fields(auto& self) { return std::tie(self.kind, self.details); }
    };

    /// In this order. After `connect` the rail is ready for its proof.
    struct Actions {
        std::optional<QpDetails> connect{};
        std::optional<Message> send{};
    };

    Oob(bool dials, QpDetails mine) : dials_(dials), mine_(mine) {}

    /// At the start, and whenever an answer is overdue.
    Actions on_timer() const {
        if (dials_ && !theirs_) return {.send = Message{Message::request, mine_}};
        if (!dials_ && theirs_ && !acknowledged_)
            return {.send = Message{Message::response, mine_}};
        return {};
    }

    Actions on(const Message& message) {
        if (theirs_ && message.details != *theirs_) return {};
        acknowledged_ |= theirs_ && message.kind == Message::ack;
        if (message.kind != (dials_ ? Message::response : Message::request)) return {};
        Actions actions{.send = Message{dials_ ? Message::ack : Message::response, mine_}};
        if (!theirs_) actions.connect = theirs_ = message.details;
        return actions;
    }

private:
    bool dials_, acknowledged_ = false;
    QpDetails mine_;
    std::optional<QpDetails> theirs_;
};

}  // namespace shunt::actors

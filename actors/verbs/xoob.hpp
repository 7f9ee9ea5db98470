#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "actors/verbs/qp_details.hpp"

namespace shunt::actors {

/// The `xoob` handshake: XRC over the control channel. No I/O and no clock.
///
/// Each direction is a connection of its own, and both ends set up theirs at once. A sender has one
/// queue pair for all its peers on a host, and they share the one that receives from it.
///
///     the host's first peer:  request (send QP)   ->  response (new receive QP, receive queue)
///     each later one:         join (receive QP)   ->  joined (receive queue), or gone
///
/// `gone` means that the receive queue pair has ended with the last process that held it. The
/// sender then starts over, in a new attempt.
class Xoob {
public:
    struct Message {
        enum Kind : std::uint8_t { request, join, response, joined, gone } kind{};
        std::uint32_t attempt = 0;
        QpDetails details{};
        std::uint32_t receive_queue = 0;

        std::string_view name() const {
            constexpr std::array names{"xoob request", "xoob join", "xoob response", "xoob joined",
                                       "xoob gone"};
            return names.at(kind);
        }
        static auto fields(auto& self) {
            return std::tie(self.kind, self.attempt, self.details, self.receive_queue);
        }
    };

    struct Actions {
        /// Make a receive queue pair for this sender, or open that one. Then call `on_receiver`.
        std::optional<QpDetails> make_receiver{};
        std::optional<std::uint32_t> open_receiver{};
        /// Connect our new send queue pair to that one.
        std::optional<std::uint32_t> connect_sender{};
        /// Forget the shared send queue pair, and find or make another.
        bool start_over = false;
        std::optional<Message> send{};
        /// Both directions are ready for the proof.
        bool connected = false;
    };

    /// We have made the send queue pair, or else share one that is connected to `receiver`.
    Actions on_own_sender(QpDetails sender) { return ask({Message::request, 0, sender}); }
    Actions on_shared_sender(std::uint32_t receiver) { return ask({Message::join, 0, {receiver}}); }

    /// `number` is empty if the queue pair could not be opened.
    Actions on_receiver(std::optional<std::uint32_t> number, std::uint32_t receive_queue) {
        if (!number) answer_.kind = Message::gone;
        answer_.details.number = number.value_or(0);
        answer_.receive_queue = receive_queue;
        receiving_ = number.has_value();
        return {.send = answer_, .connected = receiving_ && target_};
    }

    Actions on_timer() const { return {.send = question_}; }

    Actions on(const Message& message) {
        return message.kind <= Message::join ? on_question(message) : on_answer(message);
    }

    /// The peer's receive queue.
    std::uint32_t target() const { return target_.value_or(0); }

private:
    Actions ask(Message question) {
        question.attempt = ++attempts_;
        question_ = question;
        return on_timer();
    }

    Actions on_question(const Message& question) {
        if (question.attempt == answer_.attempt && question.attempt != 0) return {.send = answer_};
        if (question.attempt <= answer_.attempt || receiving_) return {};
        const bool first = question.kind == Message::request;
        answer_ = {first ? Message::response : Message::joined, question.attempt};
        if (first) return {.make_receiver = question.details};
        return {.open_receiver = question.details.number};
    }

    Actions on_answer(const Message& answer) {
        if (!question_ || answer.attempt != question_->attempt || answer.kind > Message::gone ||
            (question_->kind == Message::request) != (answer.kind == Message::response)) {
            return {};
        }
        question_.reset();
        if (answer.kind == Message::gone) return {.start_over = true};
        target_ = answer.receive_queue;
        Actions actions{.connected = receiving_};
        if (answer.kind == Message::response) actions.connect_sender = answer.details.number;
        return actions;
    }

    std::uint32_t attempts_ = 0;
    std::optional<Message> question_;
    std::optional<std::uint32_t> target_;
    Message answer_;
    bool receiving_ = false;
};

}  // namespace shunt::actors

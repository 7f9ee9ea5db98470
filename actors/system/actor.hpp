#pragma once

#include <memory>
#include <variant>

#include "shunt/basics.hpp"

/// Typed CAF actors, declared without CAF's headers. Only `system.cpp` sees those.
namespace shunt::actors {

/// The address of an actor that speaks protocol `P`. Sending to one that has ended does nothing.
template <class P>
class Ref {
public:
    Ref() = default;
    explicit Ref(std::shared_ptr<const void> handle) : handle_(std::move(handle)) {}

    explicit operator bool() const { return handle_ != nullptr; }
    const void* handle() const { return handle_.get(); }

    template <class Message>
    void send(Message message, Duration delay = {}) const;

private:
    std::shared_ptr<const void> handle_;
};

template <class Message>
struct Handles {
    virtual void on(Message& message) = 0;

protected:
    ~Handles() = default;
};

/// The messages that an actor takes. Each becomes a `caf::reacts_to` of its typed interface.
template <class... Messages>
struct Protocol : Handles<Messages>... {
    using Message = std::variant<Messages...>;
    using Handles<Messages>::on...;
};

/// An actor's state and behaviour. It is destroyed when the actor ends.
template <class P>
class Actor : public P {
public:
    virtual ~Actor() = default;

    /// Runs first, once `self` is set.
    virtual void start() {}

    /// Whether a message that lack of memory has cut short can be handled again. Otherwise that
    /// ends the actor.
    virtual bool can_repeat() const { return false; }

    Ref<P> self;
    /// Set this to end the actor after the current message.
    bool finished = false;
};

template <class P>
void deliver(const Ref<P>& to, typename P::Message message, Duration delay);

template <class P>
template <class Message>
void Ref<P>::send(Message message, Duration delay) const {
    if (handle_) deliver<P>(*this, std::move(message), delay);
}

}  // namespace shunt::actors

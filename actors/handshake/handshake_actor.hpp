#pragma once

#include "actors/handshake/authentication.hpp"
#include "actors/handshake/handshake.hpp"
#include "actors/handshake/shm_exchange.hpp"

namespace shunt::actors {

/// What both ends of a handshake do once they have proved themselves to each other.
class HandshakeActor : public Actor<HandshakeProtocol> {
public:
    using HandshakeProtocol::on;
    void on(Abandon& /*abandon*/) override { finished = true; }

protected:
    using Result = HandshakeEnded::Result;

    HandshakeActor(Station& station, HandshakeOwner owner)
        : station_(station), owner_(std::move(owner)) {}

    std::shared_ptr<Wire> make_wire(std::unique_ptr<Stream> stream);
    void set_deadline(Duration patience);
    bool expired() const { return station_.platform.now() >= deadline_; }
    void trace(std::string_view message);
    /// Makes the stream what its purpose calls for. Call again whenever it is ready.
    void complete();
    void end(Result result, std::string reason = {});

    Station& station_;
    HandshakeOwner owner_;
    HandshakeEnded outcome_;
    std::shared_ptr<Wire> wire_;
    std::uint64_t number_ = 0;
    bool proven_ = false;

private:
    std::optional<ShmExchange> shm_;
    Time deadline_ = runtime::never;
};

}  // namespace shunt::actors

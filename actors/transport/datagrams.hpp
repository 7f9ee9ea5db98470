#pragma once

#include "actors/system/reactor.hpp"
#include "actors/verbs/cm_message.hpp"
#include "runtime/verbs/device.hpp"

namespace shunt::actors {

/// A port's UD queue pair, which carries the messages of the `cm` handshake. Any may be lost.
class Datagrams {
public:
    using Address = std::shared_ptr<ibv_ah>;

    /// Throws `Error`.
    Datagrams(const runtime::Device& device, Reactor& reactor,
              std::function<void(ConstBytes)> receive);

    std::uint32_t number() const { return pair_->qp_num; }
    /// Whether the queue pair has failed, so that new handshakes need another.
    bool broken() const { return broken_; }
    /// Throws `Error`. The address must not outlive this object.
    Address address(ibv_ah_attr way) const;
    void send(const Address& to, std::uint32_t number, const CmMessage::Packed& message);

private:
    static constexpr std::uint32_t slots_each_way = 128;

    /// A datagram arrives behind room for its routing header.
    struct Slot {
        std::array<std::byte, 40> routing_header;
        CmMessage::Packed message;
    };

    void post_receive(std::uint64_t slot);
    void take_completions();

    const runtime::Device& device_;
    std::function<void(ConstBytes)> receive_;
    /// Receives, then sends.
    std::vector<Slot> slots_{2 * std::size_t{slots_each_way}};
    runtime::Region region_;
    /// Of the sends that the device still has.
    std::array<Address, slots_each_way> addresses_;
    std::uint64_t sent_ = 0;
    bool broken_ = false;
    runtime::CompletionQueue completions_;
    runtime::Owned<ibv_qp, &runtime::Verbs::destroy_qp> pair_;
    Reactor::Watch watch_;
};

}  // namespace shunt::actors

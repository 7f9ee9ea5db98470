#pragma once

#include "sim/rdma/devices.hpp"

namespace shunt::sim::rdma {

/// Packet sequence numbers have 24 bits.
inline constexpr std::uint32_t psn_mask = 0xffffff;

/// A train of RDMA packets.
class Frame : public Packet, public std::enable_shared_from_this<Frame> {
public:
    /// Puts it in the queue of the route's port. It is lost if a port cannot take its packets.
    void send(const Route& way, std::size_t bytes, std::size_t mtu, bool urgent = false);

    void departed() override {}
    void arrived() final;
    std::size_t wire_bytes() const final;

    Route route;
    std::size_t packet_bytes = 0;
    /// The `drop-handshake` fault that has taken it.
    const Fault* fault = nullptr;

protected:
    virtual void deliver() = 0;
    /// The queue pair of that number on the port where it has arrived, if it can receive.
    QueuePair* receiver(std::uint32_t number) const;
};

}  // namespace shunt::sim::rdma

#pragma once

#include "sim/rdma/frame.hpp"

/// What queue pairs send each other.
namespace shunt::sim::rdma {

class Requester;

/// What each packet of a message says about all of it.
struct Header {
    ibv_qp_type type = IBV_QPT_RC;
    std::uint32_t from_pair = 0, to_pair = 0;
    bool is_write = false, solicited = false;
    std::uint32_t length = 0;
    std::uint64_t remote_address = 0;
    /// The remote key of a write, or the Q_Key of a datagram.
    std::uint32_t key = 0;
    std::uint32_t xrc_queue = 0;
};

/// Consecutive packets of one message.
struct Segment final : Frame {
    void departed() override;
    void deliver() override;

    Header header;
    /// The first packet's number, before it is cut to 24 bits, and where it is in the message.
    std::uint64_t psn = 0, offset = 0;
    std::uint32_t packets = 0;
    /// Read from the sender's memory as it leaves.
    std::vector<std::byte> data;
    std::weak_ptr<Requester> sender;
    std::uint32_t round = 0;
};

/// An acknowledgement of every packet before `psn`, and the verdict on that one.
struct Answer final : Frame {
    enum class Kind : std::uint8_t { ack, gap, not_ready, error };

    void deliver() override;

    Kind kind = Kind::ack;
    std::uint32_t to_pair = 0, psn = 0;
    std::uint8_t rnr_timer = 0;
    ibv_wc_status error = IBV_WC_SUCCESS;
};

}  // namespace shunt::sim::rdma

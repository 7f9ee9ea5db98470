#pragma once

#include "runtime/rails/byte_rail.hpp"
#include "runtime/rails/hub.hpp"
#include "runtime/rails/pacer.hpp"
#include "runtime/rails/packet.hpp"

namespace shunt::runtime {

/// Frames over a device that delivers packets, in order, into buffers that its rails share: the
/// proof, credits for those buffers, and pacing. Until `start` it touches nothing of its hub.
class PacketRail : public ByteRail {
public:
    ~PacketRail() override;

    std::shared_ptr<Hub> start() override;
    bool proven() const override { return proven_; }
    std::size_t post_fragment(Header header, ConstBytes payload) override;
    void flush() override;
    void pace(std::uint64_t bits_per_second) override;
    std::size_t poll() override { return hub_->poll(); }

    // For the hub.

    void on_packet(const PacketHeader& header, ConstBytes body);
    void retry();
    void give_up(const std::string& why);
    bool waiting = false;

protected:
    /// `limit` may be shared with other rails, and may be null.
    PacketRail(std::shared_ptr<Hub> hub, const PacketTerms& terms, std::shared_ptr<Pacer> limit);

    /// Memory for a packet of that size, or null if the device has no room for one.
    virtual std::byte* reserve(std::size_t size) = 0;
    /// Adds the packet in that memory to those that `submit` will give to the device.
    virtual void commit(std::size_t size) = 0;
    virtual void submit() = 0;

    /// Whether credit and the pacers let a packet go now. If not, the hub will retry the rail.
    bool may_send();
    /// As much of `bytes` as the pacers let go at once.
    std::size_t burst(std::size_t bytes) const;
    void charge(std::size_t bytes);
    /// Reserves a packet and writes its header. Returns its body, or null.
    std::byte* open_packet(PacketKind kind, std::size_t body_bytes);
    const PacketTerms& terms() const { return terms_; }
    std::uint32_t received() const { return consumed_; }

private:
    std::size_t write(std::span<const ConstBytes> pieces) override;
    bool paced() const { return share_.limits() || limit_ != nullptr; }
    bool owes_credit() const { return consumed_ - told_ >= terms_.window / 2; }
    void on_proof(PacketKind kind);
    void take(ConstBytes bytes);

    std::shared_ptr<Hub> hub_;
    PacketTerms terms_;
    bool started_ = false, proven_ = false;
    /// The packet of the proof that we must send next, and the one that we wait for.
    PacketKind owed_{}, awaited_;
    std::uint32_t sent_ = 0, peer_consumed_ = 0, consumed_ = 0, told_ = 0;
    Pacer share_;
    std::shared_ptr<Pacer> limit_;
    /// The start of an envelope that spans packets.
    Blob partial_;
};

}  // namespace shunt::runtime

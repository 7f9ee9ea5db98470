#pragma once

#include "runtime/rails/pacer.hpp"
#include "runtime/verbs/device.hpp"

namespace shunt::runtime {

class VerbsHub;

/// The other end of a connected queue pair, and the way to it.
struct QpPath {
    ibv_ah_attr address{};
    ibv_mtu mtu{};
    std::uint32_t peer_number = 0;
    /// The first packet sequence numbers that the peer sends, and that we do.
    std::uint32_t peer_sequence = 0, sequence = 0;
};

/// A reliable queue pair: RC, or one end of XRC. The control plane connects it, and the engine
/// posts to it. It must not outlive its hub. Everything but `wreck` throws `Error`.
class QueuePair {
public:
    /// The most that is ever sent inline.
    static constexpr std::uint32_t inline_limit = 220;

    /// Makes one, in the INIT state, with room for `depth` sends.
    QueuePair(VerbsHub& hub, ibv_qp_type type, std::uint32_t depth);
    /// Takes a reference to an XRC receive queue pair of this host.
    QueuePair(VerbsHub& hub, std::uint32_t number);

    void connect(const QpPath& path);
    /// A step whose attributes librdmacm has filled in. The timers and retries become ours.
    void modify(ibv_qp_attr attributes, int mask);
    /// Stops it for good. Nothing that was posted is started afterwards.
    void wreck();

    ibv_qp* get() const { return pair_.get(); }
    std::uint32_t number() const { return pair_->qp_num; }
    bool wrecked() const { return wrecked_; }
    const ibv_qp_cap& capacity() const { return capacity_; }

    /// Holds it to its rate where the device will not. Set before the engine has it.
    std::shared_ptr<Pacer> pacer;

private:
    const Device& device_;
    Owned<ibv_qp, &Verbs::destroy_qp> pair_;
    ibv_qp_cap capacity_{};
    std::atomic<bool> wrecked_{false};
};

}  // namespace shunt::runtime

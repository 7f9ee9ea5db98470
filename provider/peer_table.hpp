#pragma once

#include <rdma/fabric.h>

#include <shunt/endpoint.hpp>
#include <vector>

namespace shunt::provider {

/// Translates between the indexes of an address vector and one endpoint's peers.
class PeerTable {
public:
    static constexpr Peer nobody = -1;

    explicit PeerTable(Endpoint& endpoint) : endpoint_(endpoint) {}

    /// Makes no connection. A peer that has connected already keeps its number.
    void insert(fi_addr_t index, const Address& address) {
        const Peer peer = endpoint_.add_peer(address);
        const auto number = static_cast<std::size_t>(peer);
        if (index >= peers_.size()) peers_.resize(index + 1, nobody);
        if (number >= indexes_.size()) indexes_.resize(number + 1, FI_ADDR_NOTAVAIL);
        waiting_injects_.resize(indexes_.size());
        peers_[index] = peer;
        indexes_[number] = index;
    }

    /// The connection stays, because the peer may still use it.
    void remove(fi_addr_t index) {
        const Peer removed = peer(index);
        if (removed == nobody) return;
        peers_[index] = nobody;
        if (fi_addr_t& known = indexes_[static_cast<std::size_t>(removed)]; known == index)
            known = FI_ADDR_NOTAVAIL;
    }

    Peer peer(fi_addr_t index) const { return index < peers_.size() ? peers_[index] : nobody; }

    fi_addr_t index(Peer peer) const {
        const auto number = static_cast<std::size_t>(peer);
        return number < indexes_.size() ? indexes_[number] : FI_ADDR_NOTAVAIL;
    }

    /// For a peer that `peer` has returned.
    std::size_t& waiting_injects(Peer peer) {
        return waiting_injects_[static_cast<std::size_t>(peer)];
    }

private:
    Endpoint& endpoint_;
    std::vector<Peer> peers_;
    std::vector<fi_addr_t> indexes_;
    std::vector<std::size_t> waiting_injects_;
};

}  // namespace shunt::provider

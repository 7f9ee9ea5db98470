#pragma once

#include "sim/rdma/device.hpp"

namespace shunt::sim::rdma {

class CmId;

/// The RDMA devices of every host, and the ways between their ports.
class Devices {
public:
    Devices(Scheduler& its_scheduler, Fabric& its_fabric, const Cluster& its_cluster);

    bool any() const { return !devices_.empty(); }
    /// Each returns null if there is none.
    Device* named(std::size_t host, const std::string& name);
    DevicePort* port_of(const Adapter* adapter);

    /// Returns an error number. EINVAL means that the vector can be right on no network.
    int resolve(Device& device, const ibv_ah_attr& vector, Route& route);
    /// A route that needs no GID. `to` may be null.
    Route route(DevicePort& from, DevicePort* to);

    /// Raises the events for a port whose link may have changed.
    void notice(PortIndex index);
    /// The queue pairs of every host, in a fixed order.
    std::vector<QueuePair*> pairs() const;
    /// Counts the RC and XRC queue pairs of a host.
    void count_pair(std::size_t host, int change);
    int peak_pairs(std::size_t host) const { return pair_counts_[host].peak; }

    Scheduler& scheduler;
    Fabric& fabric;
    const Cluster& cluster;
    /// Runs when a rank posts sends.
    std::function<void()> on_post;

    /// The kernels' tables for rdma_cm: by communication ID, and by host and bound port number.
    std::map<std::uint32_t, CmId*> cm_ids;
    std::multimap<std::pair<std::size_t, std::uint16_t>, CmId*> cm_bindings;
    std::uint32_t cm_ids_made = 0;

private:
    struct PairCount {
        int now = 0, peak = 0;
    };

    DevicePort* roce_destination(const DevicePort& from, const runtime::Ip& gid);

    std::map<std::pair<std::size_t, std::string>, Device> devices_;
    /// By fabric, and LID or default GID.
    std::map<std::pair<std::uint32_t, std::uint16_t>, DevicePort*> lids_;
    std::map<std::pair<std::uint32_t, runtime::Ip>, DevicePort*> default_gids_;
    /// By the serials of the two ports.
    std::map<std::pair<std::uint32_t, std::uint32_t>, Path> paths_;
    std::vector<PairCount> pair_counts_;
};

}  // namespace shunt::sim::rdma

#include "sim/rdma/devices.hpp"

#include "sim/rdma/queue_pair.hpp"

namespace shunt::sim::rdma {

namespace {

constexpr Duration loopback_latency = 500ns;

/// False if a router stands between them.
bool on_one_link(const runtime::Port& one, const runtime::Port& other) {
    for (const runtime::Cidr& own : one.addresses) {
        for (const runtime::Cidr& theirs : other.addresses) {
            if (own.contains(theirs.ip)) return true;
        }
    }
    return one.addresses.empty() || other.addresses.empty();
}

}  // namespace

Devices::Devices(Scheduler& its_scheduler, Fabric& its_fabric, const Cluster& its_cluster)
    : scheduler(its_scheduler),
      fabric(its_fabric),
      cluster(its_cluster),
      pair_counts_(cluster.hosts.size()) {
    // Each fabric has its own subnet manager, so two fabrics use the same LIDs.
    std::map<std::uint32_t, std::uint16_t> last_lids;
    std::uint32_t serial = 0;
    for (std::size_t host = 0; host < cluster.hosts.size(); ++host) {
        for (std::size_t index = 0; index < cluster.hosts[host].ports.size(); ++index) {
            const runtime::Port& port = cluster.hosts[host].ports[index].port;
            if (port.verbs.empty()) continue;
            Device& device =
                devices_.try_emplace({host, port.verbs}, *this, host, port, serial).first->second;
            device.xrc |= port.xrc;
            if (port.max_queue_pairs != 0) device.most_pairs = port.max_queue_pairs;
            DevicePort& added = device.ports.emplace_back(device, fabric.adapter({host, index}),
                                                          PortIndex{host, index}, serial++,
                                                          ++last_lids[port.fabric]);
            if (port.host_only) continue;
            if (!added.ethernet()) lids_[{port.fabric, added.lid}] = &added;
            default_gids_[{port.fabric, added.default_gid()}] = &added;
        }
    }
}

Device* Devices::named(std::size_t host, const std::string& name) {
    const auto entry = devices_.find({host, name});
    return entry == devices_.end() ? nullptr : &entry->second;
}

DevicePort* Devices::port_of(const Adapter* adapter) {
    if (adapter == nullptr) return nullptr;
    Device* device = named(adapter->host, adapter->entry->port.verbs);
    return device == nullptr ? nullptr : device->port(adapter->entry->port.verbs_port);
}

Route Devices::route(DevicePort& from, DevicePort* to) {
    DevicePort& end = to == nullptr ? from : *to;
    const auto [entry, is_new] = paths_.try_emplace({from.serial, end.serial});
    if (is_new) {
        entry->second = &end == &from ? Path{&from.adapter, &from.adapter, {}, loopback_latency}
                                      : fabric.path(from.adapter, end.adapter);
    }
    return {&from, to, &entry->second};
}

DevicePort* Devices::roce_destination(const DevicePort& from, const runtime::Ip& gid) {
    const auto entry = default_gids_.find({from.described().fabric, gid});
    return entry != default_gids_.end() ? entry->second : port_of(fabric.find(from.adapter, gid));
}

int Devices::resolve(Device& device, const ibv_ah_attr& vector, Route& found) {
    DevicePort* from = device.port(vector.port_num);
    if (from == nullptr || !bits_per_second_of(vector.static_rate)) return EINVAL;
    if (from->ethernet() ? vector.is_global == 0 : vector.dlid == 0) return EINVAL;
    const runtime::Ip gid = to_ip(vector.grh.dgid);
    Gid source;
    if (vector.is_global != 0) {
        const auto entry = from->gids().find(vector.grh.sgid_index);
        if (entry == from->gids().end()) return ENODATA;
        source = entry->second;
    }

    DevicePort* to = nullptr;
    if (from->ethernet()) {
        // The kernel looks up the neighbour's MAC address during the call.
        if (source.ip.is_v4() != gid.is_v4() || !from->adapter.up()) return ENETUNREACH;
        to = roce_destination(*from, gid);
        if (to == nullptr) return ETIMEDOUT;
        const bool routable = source.type == IBV_GID_TYPE_ROCE_V2 && !source.ip.is_link_local() &&
                              !gid.is_link_local() && vector.grh.hop_limit > 1;
        if (!routable && !on_one_link(from->described(), to->described())) to = nullptr;
    } else if (const auto entry = lids_.find({from->described().fabric, vector.dlid});
               entry != lids_.end()) {
        if (vector.is_global == 0 || gid == entry->second->default_gid()) to = entry->second;
    }
    found = route(*from, to);
    found.vector = vector;
    found.source = source;
    return 0;
}

void Devices::notice(PortIndex index) {
    DevicePort* port = port_of(&fabric.adapter(index));
    if (port == nullptr || port->reported_up == port->adapter.up()) return;
    port->reported_up = !port->reported_up;
    const auto raise = [&](ibv_event_type type) {
        for (Context* context : port->device.contexts)
            context->events.push({{{.port_num = port->described().verbs_port}, type}});
    };
    raise(port->reported_up ? IBV_EVENT_PORT_ACTIVE : IBV_EVENT_PORT_ERR);
    if (port->reported_up && port->move_gids()) raise(IBV_EVENT_GID_CHANGE);
}

std::vector<QueuePair*> Devices::pairs() const {
    std::vector<QueuePair*> all;
    for (const auto& [name, device] : devices_) {
        for (const auto& [number, pair] : device.pairs) all.push_back(pair);
    }
    return all;
}

void Devices::count_pair(std::size_t host, int change) {
    PairCount& count = pair_counts_[host];
    count.now += change;
    count.peak = std::max(count.peak, count.now);
}

}  // namespace shunt::sim::rdma

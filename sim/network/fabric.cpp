#include "sim/network/fabric.hpp"

namespace shunt::sim {

using runtime::Cidr;
using runtime::Ip;

namespace {

constexpr std::uint64_t unknown_speed = 10'000'000'000, loopback_speed = 40'000'000'000;
constexpr Duration loopback_latency = 3us;
constexpr std::size_t loopback_mtu = 65536, switch_buffer_bytes = 256 << 10, bulk_bytes = 512;
/// IP and TCP with timestamps; and Ethernet's header, checksum, preamble and gap.
constexpr std::size_t header_bytes = 52, framing_bytes = 38;

Duration time_on(const Wire& wire, std::uint64_t bytes) {
    return Duration(bytes * 8'000'000'000 / wire.bits_per_second);
}

std::uint64_t payload_speed(const runtime::Port& port) {
    if (port.payload_bits_per_second != 0) return port.payload_bits_per_second;
    return port.bits_per_second != 0 ? port.bits_per_second : unknown_speed;
}

void set_speed(Adapter& adapter) {
    std::uint64_t speed = adapter.nominal_bits_per_second;
    adapter.added_latency = {};
    for (const Strike* strike : adapter.strikes) {
        if (strike->fault.speed) speed = std::min(speed, strike->fault.speed->payload);
        adapter.added_latency += strike->fault.latency;
    }
    adapter.in.bits_per_second = adapter.out.bits_per_second = std::max<std::uint64_t>(speed, 1);
}

}  // namespace

bool Adapter::up() const {
    return (entry == nullptr || entry->port.up) && std::ranges::none_of(strikes, [](auto* strike) {
               return strike->fault.kind == FaultKind::link_down;
           });
}

Ip Adapter::address_towards(const Ip& to) const {
    Ip best;
    for (const Cidr& cidr : entry->port.addresses) {
        if (cidr.contains(to)) return cidr.ip;
        if (best.is_any() && cidr.ip.is_v4() == to.is_v4()) best = cidr.ip;
    }
    return best;
}

std::size_t Path::frame_payload() const {
    if (from->entry == nullptr) return loopback_mtu - header_bytes;
    const std::size_t mtu = std::min(from->entry->port.mtu, to->entry->port.mtu);
    return std::max(mtu, header_bytes + 1) - header_bytes;
}

std::size_t Path::stream_bytes(std::size_t payload) const {
    const std::size_t frames =
        std::max<std::size_t>(1, (payload + frame_payload() - 1) / frame_payload());
    return payload + frames * (header_bytes + framing_bytes);
}

std::uint64_t Path::bits_per_second() const {
    std::uint64_t speed = std::min(from->out.bits_per_second, to->in.bits_per_second);
    for (const Wire* link : links) speed = std::min(speed, link->bits_per_second);
    return speed;
}

Fabric::Fabric(Scheduler& scheduler, const Cluster& cluster)
    : scheduler_(scheduler), cluster_(cluster), adapters_(cluster.hosts.size()) {
    for (const Link& link : cluster.links) links_.insert(links_.end(), 2, {link.speed.payload});
    for (std::size_t host = 0; host < cluster.hosts.size(); ++host) {
        const std::vector<HostPort>& ports = cluster.hosts[host].ports;
        adapters_[host].resize(ports.size() + 1);
        for (std::size_t index = 0; Adapter & adapter : adapters_[host]) {
            const HostPort* entry = index < ports.size() ? &ports[index++] : nullptr;
            adapter.host = host;
            adapter.entry = entry;
            adapter.nominal_bits_per_second = entry ? payload_speed(entry->port) : loopback_speed;
            adapter.next_departure = std::make_unique<Timer>([this, &adapter] { drain(adapter); });
            set_speed(adapter);
            if (entry == nullptr || !entry->network) continue;
            for (const runtime::Cidr& cidr : entry->port.addresses)
                owners_.try_emplace({cluster.networks[*entry->network].fabric, cidr.ip}, &adapter);
        }
    }
}

Adapter* Fabric::find(const Adapter& from, const runtime::Ip& ip) {
    if (!from.entry->network) return nullptr;
    const auto owner = owners_.find({cluster_.networks[*from.entry->network].fabric, ip});
    return owner == owners_.end() ? nullptr : owner->second;
}

Adapter* Fabric::source(std::size_t host, const Ip& to, const std::string& port) {
    Adapter* routed = nullptr;
    for (Adapter& adapter : adapters(host)) {
        const runtime::Port& own = adapter.entry->port;
        if (!adapter.up() || (!port.empty() && own.name != port)) continue;
        if (std::ranges::any_of(own.addresses, [&](const Cidr& cidr) { return cidr.contains(to); }))
            return &adapter;
        if (routed == nullptr && !adapter.address_towards(to).is_any() && find(adapter, to))
            routed = &adapter;
    }
    return routed;
}

Path Fabric::path(Adapter& from, Adapter& to) {
    if (from.entry == nullptr) return {&from, &to, {}, loopback_latency};
    const std::size_t first = from.entry->network.value_or(0), last = to.entry->network.value_or(0);
    Path path{&from, &to, {}, cluster_.networks[first].latency};
    for (const Hop hop : cluster_.hops(first, last)) {
        path.links.push_back(&links_[2 * hop.link + hop.from_end]);
        path.latency +=
            cluster_.networks[cluster_.links[hop.link].between[1 - hop.from_end]].latency;
    }
    return path;
}

void Fabric::send(std::shared_ptr<Packet> packet, bool urgent) {
    Adapter& adapter = *packet->path->from;
    adapter.queue.insert(urgent ? adapter.queue.begin() : adapter.queue.end(), std::move(packet));
    if (!adapter.next_departure->pending())
        scheduler_.set(*adapter.next_departure, adapter.out.free);
}

void Fabric::drain(Adapter& adapter) {
    const std::shared_ptr<Packet> packet = std::move(adapter.queue.front());
    adapter.queue.pop_front();
    if (!drops(adapter, Direction::out) && !partitioned(*packet->path)) transmit(packet);
    if (!adapter.queue.empty()) scheduler_.set(*adapter.next_departure, adapter.out.free);
    packet->departed();
}

void Fabric::transmit(std::shared_ptr<Packet> packet) {
    const Path& path = *packet->path;
    const std::size_t payload = packet->payload_bytes, bytes = packet->wire_bytes();
    const Time now = scheduler_.now();

    Time start = now;
    const auto wait_for_room = [&](const Wire& wire) {
        if (payload > 0) start = std::max(start, wire.free - time_on(wire, switch_buffer_bytes));
    };
    for (const Wire* link : path.links) wait_for_room(*link);
    wait_for_room(path.to->in);
    path.from->blocked += start - now;
    path.from->sent_bytes += payload;

    // A packet is a train of frames, so it is on every wire of its path at once.
    Time end = start;
    const auto cross = [&](Wire& wire) {
        const Duration time = time_on(wire, bytes);
        start = std::max(start, wire.free);
        wire.free = start + time;
        wire.busy += time;
        end = std::max(end, wire.free);
    };
    cross(path.from->out);
    for (Wire* link : path.links) cross(*link);
    cross(path.to->in);
    scheduler_.after(end - now + path.latency + path.from->added_latency + path.to->added_latency,
                     [this, packet = std::move(packet)] { receive(*packet); });
}

void Fabric::receive(Packet& packet) {
    Adapter& adapter = *packet.path->to;
    if (packet.lost || drops(adapter, Direction::in)) return;
    adapter.received_bytes += packet.payload_bytes;
    if (packet.payload_bytes >= bulk_bytes) ++bulk_packets;
    if (Sampler* sampler = adapter.arrivals.at(std::size_t(packet.carrier)))
        sampler->add(scheduler_.now() - origin_, packet.payload_bytes);
    packet.arrived();
}

bool Fabric::drops(Adapter& adapter, Direction direction) {
    bool dropped = adapter.entry != nullptr && !adapter.entry->port.up;
    for (Strike* strike : adapter.strikes) {
        const Fault& fault = strike->fault;
        if (fault.direction != Direction::both && fault.direction != direction) continue;
        ++strike->met;
        dropped |= fault.kind == FaultKind::loss ? scheduler_.random.chance(fault.probability)
                                                 : fault.kind != FaultKind::slow;
    }
    if (dropped) ++adapter.dropped_packets;
    return dropped;
}

bool Fabric::partitioned(const Path& path) {
    for (Strike* strike : partitions_) {
        if (!separates(strike->fault, path.from->host, path.to->host)) continue;
        ++strike->met;
        ++path.from->dropped_packets;
        return true;
    }
    return false;
}

void Fabric::apply(Strike& strike) {
    if (!strike.fault.port) return partitions_.push_back(&strike);
    adapter(*strike.fault.port).strikes.push_back(&strike);
    set_speed(adapter(*strike.fault.port));
}

void Fabric::lift(Strike& strike) {
    std::erase(partitions_, &strike);
    if (!strike.fault.port) return;
    std::erase(adapter(*strike.fault.port).strikes, &strike);
    set_speed(adapter(*strike.fault.port));
}

void Fabric::start_measuring() {
    constexpr std::size_t most_series = 32;
    const auto series = [&](const std::string& name) {
        return arrivals.size() < most_series || arrivals.contains(name) ? &arrivals[name] : nullptr;
    };
    origin_ = scheduler_.now();
    for (std::vector<Adapter>& host : adapters_) {
        for (Adapter& adapter : host) {
            adapter.in.busy = adapter.out.busy = adapter.blocked = {};
            adapter.sent_bytes = adapter.received_bytes = adapter.dropped_packets = 0;
            const std::string name = adapter.entry ? adapter.entry->port.name : "loopback";
            adapter.arrivals[0] = series("tcp " + name);
            if (adapter.entry && !adapter.entry->port.verbs.empty())
                adapter.arrivals[1] = series("verbs " + name);
            if (adapter.entry &&
                (adapter.entry->port.psm_contexts > 0 || adapter.entry->port.usnic))
                adapter.arrivals[2] = series("ofi " + name);
        }
    }
}

bool separates(const Fault& partition, std::size_t host, std::size_t other) {
    const auto inside = [&](std::size_t one) {
        return std::ranges::count(partition.hosts, one) > 0;
    };
    return inside(host) != inside(other);
}

}  // namespace shunt::sim

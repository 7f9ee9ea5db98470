#include "sim/run/chaos.hpp"

#include "sim/rdma/queue_pair.hpp"

namespace shunt::sim {

namespace {

using enum FaultKind;

constexpr std::uint64_t most_faults = 4, most_flaps = 3, unknown_steps = 1024;
constexpr Duration longest_delay = 100us, shortest_outage = 1ms, longest_outage = 3s;
/// All of a run's outages, end to end, take half of the peer timeout at most.
constexpr int outages_per_timeout = 2 * most_faults;
constexpr std::array kinds{link_down,  link_down,  link_down,  link_down, black_hole,
                           black_hole, black_hole, black_hole, reset,     reset,
                           reset,      reset,      loss,       slow,      drop_handshake,
                           partition,  freeze};
/// On a port with an RDMA device, one fault in this many is a `qp-error`.
constexpr std::uint64_t qp_error_odds = 5;

}  // namespace

void ChaosMaker::start(std::uint64_t steps) {
    if (chaos_ == Chaos::off) return;
    Random& random = kernel_.scheduler.random;
    due_.resize(2 + random.below(most_faults - 1));
    for (std::uint64_t& due : due_)
        due = steps == 0 ? random.spread(1, unknown_steps) : random.below(steps - steps / 4);
    std::ranges::sort(due_, std::greater{});
    if (chaos_ == Chaos::kill) until_kill_ = 1 + random.below(due_.size());
    step();
}

void ChaosMaker::step() {
    for (; !due_.empty() && due_.back() <= steps_; due_.pop_back()) {
        kernel_.scheduler.after(kernel_.scheduler.random.spread(100ns, longest_delay),
                                [this] { strike(); });
    }
    ++steps_;
}

void ChaosMaker::strike() {
    Fault fault = draw();
    if (fault.kind == link_down && kernel_.scheduler.random.one_in(4)) return repeat(fault);
    faults_.schedule(fault, true);
    // A handshake follows only when something breaks.
    if (fault.kind != drop_handshake) return;
    faults_.schedule({.kind = reset, .port = fault.port}, true);
    if (has_device(fault.port)) faults_.schedule({.kind = qp_error, .port = fault.port}, true);
}

bool ChaosMaker::has_device(std::optional<PortIndex> port) {
    return port && kernel_.devices.port_of(&kernel_.fabric.adapter(*port)) != nullptr;
}

void ChaosMaker::repeat(Fault fault) {
    const Duration period = fault.duration.value_or(shortest_outage) / int{most_flaps};
    fault.duration = period / 2;
    for (std::uint64_t flap = 0; flap < most_flaps; ++flap, fault.at += period)
        faults_.schedule(fault, true);
}

Fault ChaosMaker::draw() {
    Random& random = kernel_.scheduler.random;
    const auto rank = static_cast<Peer>(random.below(kernel_.cluster.ranks()));
    if (until_kill_ > 0 && --until_kill_ == 0) return {.kind = kill, .rank = rank};

    Fault fault{.kind = kinds.at(random.below(kinds.size()))};
    fault.duration = random.spread(shortest_outage,
                                   std::min(longest_outage, peer_timeout_ / outages_per_timeout));
    if (fault.kind == reset) fault.duration.reset();
    fault.port = draw_port();
    if (has_device(fault.port) && random.one_in(qp_error_odds))
        return {.kind = qp_error, .port = fault.port};
    if (!fault.port && fault.kind != reset) fault.kind = freeze;
    if (!fault.port || fault.kind == freeze) {
        fault.port.reset();
        fault.rank = rank;
    } else if (fault.kind == partition) {
        fault.hosts = {fault.port->host};
        fault.port.reset();
    }
    draw_details(fault);
    return fault;
}

void ChaosMaker::draw_details(Fault& fault) {
    Random& random = kernel_.scheduler.random;
    if ((fault.kind == black_hole || fault.kind == loss) && random.one_in(2))
        fault.direction = random.one_in(2) ? Direction::in : Direction::out;
    if (fault.kind == drop_handshake && has_device(fault.port)) {
        fault.action = static_cast<Action>(random.below(action_names.size()));
        if (fault.action != Action::drop) fault.latency = random.spread(10us, 500ms);
    }
    if (fault.kind == loss) fault.probability = double(random.spread(1, 40)) / 100;
    if (fault.kind == slow) {
        const std::uint64_t speed = random.spread(10, 1000) * 1'000'000;
        fault.speed = {speed, speed};
        if (random.one_in(2)) fault.latency = random.spread(100us, 20ms);
    }
}

std::optional<PortIndex> ChaosMaker::draw_port() {
    Random& random = kernel_.scheduler.random;
    std::vector<const Adapter*> candidates;
    std::uint64_t most = 0;
    const bool aimed = !random.one_in(8);
    // Every connection has a chance, and a busier one has a better one.
    const auto consider = [&](const Path& path, std::uint64_t bytes) {
        if (!aimed || path.from->entry == nullptr || bytes == 0) return;
        const std::uint64_t score = 1 + random.below(bytes);
        if (score > most) candidates = {path.from, path.to};
        most = std::max(most, score);
    };
    for (const auto& [number, connection] : kernel_.sockets.connections) {
        const TcpSocket& client = connection->client;
        if (client.live())
            consider(client.path,
                     client.unacknowledged_bytes() + connection->server.unacknowledged_bytes());
    }
    for (const rdma::QueuePair* pair : kernel_.devices.pairs()) {
        if (pair->route.path != nullptr)
            consider(*pair->route.path, pair->requester->unacknowledged_bytes());
    }
    for (const auto& [name, context] : kernel_.psm.contexts()) context->for_each_peer(consider);
    for (std::size_t host = 0; most == 0 && host < kernel_.cluster.hosts.size(); ++host) {
        for (const Adapter& adapter : kernel_.fabric.adapters(host)) {
            if (adapter.entry->network && kernel_.cluster.hosts.size() > 1)
                candidates.push_back(&adapter);
        }
    }
    if (candidates.empty()) return std::nullopt;
    const Adapter* chosen = candidates[random.below(candidates.size())];
    return PortIndex{chosen->host,
                     std::size_t(chosen - kernel_.fabric.adapters(chosen->host).data())};
}

}  // namespace shunt::sim

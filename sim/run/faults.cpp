#include "sim/run/faults.hpp"

#include <fmt/core.h>

#include "actors/selector/words.hpp"
#include "sim/rdma/queue_pair.hpp"

namespace shunt::sim {

using runtime::format_duration;

namespace {

/// From a change of carrier to the kernel's notice.
constexpr Duration quickest_notice = 50us, slowest_notice = 1ms;
constexpr Duration reset_interval = 5ms;

/// Whether `name` is empty or the first words of the message, in lower case.
bool names(const std::string& name, const std::string& message) {
    return name.empty() || (actors::lower_case(message).starts_with(name) &&
                            std::isalnum(static_cast<unsigned char>(message[name.size()])) == 0);
}

}  // namespace

std::string Faults::describe(const Fault& fault) const {
    const std::vector<Host>& hosts = kernel_.cluster.hosts;
    std::vector<std::string> targets;
    targets.reserve(fault.hosts.size() + 1);
    for (const std::size_t host : fault.hosts) targets.push_back(hosts[host].name);
    if (fault.rank) targets.push_back(fmt::format("rank {}", *fault.rank));
    if (fault.port) {
        const Host& host = hosts[fault.port->host];
        targets.push_back(host.name + ':' + host.ports[fault.port->port].port.name);
    }
    std::string text = fmt::format("{} of {}", fault_kind_names.at(std::size_t(fault.kind)),
                                   actors::joined(targets, ", "));
    if (fault.direction != Direction::both)
        text += fault.direction == Direction::in ? ", inbound" : ", outbound";
    if (fault.kind == FaultKind::loss) text += fmt::format(", {:g}%", 100 * fault.probability);
    if (fault.speed) text += ", at " + runtime::exact_speed(*fault.speed);
    if (fault.latency > 0ns) text += ", later by " + format_duration(fault.latency);
    if (!fault.message.empty()) text += ", message " + fault.message;
    if (fault.action != Action::drop)
        text += fault.action == Action::repeat ? ", repeated" : ", delayed";
    return text;
}

void Faults::schedule(const Fault& fault, bool drawn) {
    Expected* expected = drawn ? nullptr : &expected_.emplace_back(Expected{fault});
    kernel_.scheduler.after(fault.at, [this, fault, expected] {
        Strike& struck = struck_.emplace_back(Strike{fault});
        struck.fault.at = recorder_.elapsed();
        if (expected != nullptr) expected->strike = &struck;
        strike(struck);
    });
}

void Faults::strike(Strike& strike) {
    const Fault& fault = strike.fault;
    const Time now = kernel_.scheduler.now();
    recorder_.moment(
        "fault", fault.rank.value_or(-1), -1,
        describe(fault) + (fault.duration ? ", for " + format_duration(*fault.duration) : ""), now);
    if (fault.duration) {
        ++healing_;
        kernel_.scheduler.after(*fault.duration, [this, &strike] { heal(strike); });
    }
    if (fault.kind == FaultKind::freeze || fault.kind == FaultKind::kill) {
        Process& process = processes_[fault.rank.value_or(0)];
        if (process.program().ended() || process.killed()) return;
        ++strike.met;
        fault.kind == FaultKind::kill ? process.kill() : process.freeze();
    } else if (fault.kind == FaultKind::reset || fault.kind == FaultKind::qp_error) {
        break_connections(strike, runtime::after(now, fault.duration.value_or(0ns)));
    } else if (fault.kind == FaultKind::drop_handshake) {
        handshake_drops_.push_back(&strike);
    } else {
        kernel_.fabric.apply(strike);
        if (fault.kind == FaultKind::link_down) count_connections(strike);
        notify_ports(fault);
    }
}

/// The runtime leaves a dead port at once, so no packet need meet the fault.
void Faults::count_connections(Strike& strike) {
    for (const auto& [number, connection] : kernel_.sockets.connections) {
        if (hits(strike.fault, connection->client) || hits(strike.fault, connection->server))
            ++strike.met;
    }
    for (const rdma::QueuePair* pair : kernel_.devices.pairs()) {
        if (pair->connected() && pair->meets(strike.fault)) ++strike.met;
    }
    for (const auto& [name, context] : kernel_.psm.contexts()) {
        if (strike.fault.port && &context->adapter == &kernel_.fabric.adapter(*strike.fault.port))
            ++strike.met;
    }
}

void Faults::heal(Strike& strike) {
    const Fault& fault = strike.fault;
    --healing_;
    recorder_.moment("healed", fault.rank.value_or(-1), -1, "the end of the " + describe(fault),
                     kernel_.scheduler.now());
    if (fault.kind == FaultKind::freeze && strike.met > 0)
        processes_[fault.rank.value_or(0)].thaw();
    std::erase(handshake_drops_, &strike);
    kernel_.fabric.lift(strike);
    notify_ports(fault);
}

void Faults::notify_ports(const Fault& fault) {
    if (fault.kind != FaultKind::link_down || !fault.port) return;
    const Host& host = kernel_.cluster.hosts[fault.port->host];
    kernel_.scheduler.after(kernel_.scheduler.random.between(quickest_notice, slowest_notice),
                            [this, &host, port = *fault.port] {
                                kernel_.devices.notice(port);
                                for (int rank = 0; rank < host.ranks; ++rank)
                                    processes_[host.first_rank + rank].ports_changed();
                            });
}

bool Faults::hits(const Fault& fault, const TcpSocket& socket) {
    if (socket.finished()) return false;
    return fault.port ? socket.path.from == &kernel_.fabric.adapter(*fault.port)
                      : socket.owner == fault.rank;
}

void Faults::break_connections(Strike& strike, Time until) {
    if (strike.fault.kind == FaultKind::qp_error) {
        for (rdma::QueuePair* pair : kernel_.devices.pairs()) {
            if (!pair->meets(strike.fault)) continue;
            ++strike.met;
            pair->fail(IBV_EVENT_QP_FATAL);
        }
    } else {
        for (const auto& [number, connection] : kernel_.sockets.connections) {
            for (TcpSocket* end : {&connection->client, &connection->server}) {
                if (!hits(strike.fault, *end)) continue;
                ++strike.met;
                end->reset();
            }
        }
    }
    if (kernel_.scheduler.now() + reset_interval >= until) return;
    kernel_.scheduler.after(reset_interval,
                            [this, &strike, until] { break_connections(strike, until); });
}

const Fault* Faults::taking(const Trace& trace) {
    if (!trace.exposed) return nullptr;
    for (Strike* strike : handshake_drops_) {
        const Fault& fault = strike->fault;
        const bool aimed = fault.port ? trace.port == &kernel_.fabric.adapter(*fault.port)
                                      : trace.rank == fault.rank;
        if (!aimed || strike->met == fault.count || !names(fault.message, trace.message) ||
            (fault.action != Action::drop && opens_stream(trace.message)))
            continue;
        ++strike->met;
        return &fault;
    }
    return nullptr;
}

void Faults::warn_of_misses() {
    for (const auto& [fault, strike] : expected_) {
        if (strike != nullptr && strike->met > 0) continue;
        recorder_.warn(fmt::format(
            "the {} at {} met no traffic: {}", describe(fault), format_duration(fault.at),
            strike == nullptr ? "the run ended first; move it earlier or send more"
                              : "nothing that it acts on was in use meanwhile"));
    }
}

}  // namespace shunt::sim

#pragma once

#include "actors/job/directory.hpp"
#include "actors/job/launcher.hpp"
#include "actors/protocols.hpp"
#include "actors/selector/settings.hpp"
#include "actors/system/reactor.hpp"
#include "actors/system/system.hpp"
#include "runtime/engine/mailbox.hpp"
#include "runtime/platform/log.hpp"

namespace shunt::runtime {
class OfiHub;
class ShmPool;
}  // namespace shunt::runtime

namespace shunt::actors {

class RdmaPort;

/// Where rank 0, or an `open()` endpoint, was told to listen.
struct ListenAt {
    /// A name in the abstract Unix namespace, or else a host (empty for any) and a TCP port.
    std::string unix_name{}, host{};
    std::uint16_t tcp_port = 0;

    /// Takes `HOST:PORT`, `[IPV6]:PORT`, `:PORT` or `@NAME`. Throws `Error` that names `source`.
    static ListenAt parse(std::string_view text, std::string_view source);
    /// Whether other hosts can mean the same thing by it.
    bool outside() const;
    std::string text() const;
};

/// Who an endpoint is. Fixed when it opens.
struct Charter {
    Settings settings{};
    Peer rank = 0;
    int job_size = 1;
    bool in_job = false;
    /// A job of several has one of these: where rank 0 listens, or a launcher that keeps contacts.
    std::optional<ListenAt> root{};
    std::shared_ptr<Launcher> launcher{};
    std::optional<Secret> job_secret{};
    std::optional<ListenAt> listen{};
    std::optional<std::string> key{};
    std::vector<std::shared_ptr<Transport>> transports{};

    bool spans_hosts() const {
        return root ? root->outside() : launcher && launcher->place().spans_hosts;
    }
};

/// What one endpoint's actors share. They all run on its control thread.
struct Station {
    runtime::Platform& platform;
    const runtime::Log& log;
    runtime::Bridge& bridge;
    Directory& directory;
    const Charter& charter;
    Reactor& reactor;
    runtime::Reserve& reserve;
    System* system = nullptr;

    Locator locator = 0;
    /// The secret in this endpoint's address, and in those that it has connected to.
    Secret secret{};
    std::map<Locator, Secret> invitations{};
    /// The locator of rank 0, once the job has assembled.
    Locator job = 0;
    /// Made for the first `shm` rail.
    std::shared_ptr<runtime::ShmPool> pool{};
    /// By name. Each is opened for its first `verbs` rail.
    std::map<std::string, std::shared_ptr<RdmaPort>> rdma_ports{};
    /// By port and address.
    std::map<std::pair<std::string, runtime::Ip>, std::shared_ptr<runtime::OfiHub>> ofi_hubs{};
    /// Counts this endpoint's PSM context among the job's on its host.
    runtime::Descriptor context_claim{};

    Ref<TransportProtocol> transport{};
    Ref<SelectorProtocol> selector{};
    Ref<SwitchboardProtocol> switchboard{};
    Ref<JoinProtocol> join{};
    /// Ends the control thread.
    bool stopped = false;

    template <class T>
    T random() {
        T value{};
        platform.random(std::as_writable_bytes(std::span(&value, 1)));
        return value;
    }

    std::string name(Peer peer) const { return runtime::peer_name(peer, charter.job_size); }

    /// For an actor that has nobody to take over its work, so that the control thread must end.
    System::Monitor stop_on_failure(const char* actor) {
        return [this, actor](const std::string& what) {
            stopped = true;
            log.write(runtime::LogLevel::error,
                      std::string("the ") + actor + " has stopped: " + what);
        };
    }
};

}  // namespace shunt::actors

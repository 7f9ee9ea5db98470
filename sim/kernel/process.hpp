#pragma once

#include "sim/kernel/sockets.hpp"
#include "sim/psm/adapters.hpp"
#include "sim/rdma/devices.hpp"

namespace shunt::sim {

namespace psm {
class ProcessOfi;
}
namespace rdma {
class ProcessVerbs;
}

/// A message of a handshake, as it is sent.
struct Trace {
    Peer rank = -1;
    /// `from` and `to` are locators.
    std::uint64_t handshake = 0, from = 0, to = 0;
    std::string message{};
    /// The port that it leaves by, if any, and whether a fault can take it.
    const Adapter* port = nullptr;
    bool exposed = false;
};

/// What the processes of a run share.
struct Kernel {
    Kernel(const Cluster& its_cluster, std::uint64_t seed)
        : cluster(its_cluster), scheduler(seed), fabric(scheduler, cluster) {}

    const Cluster& cluster;
    Scheduler scheduler;
    Fabric fabric;
    Sockets sockets{scheduler, fabric};
    rdma::Devices devices{scheduler, fabric, cluster};
    psm::Adapters psm{scheduler, fabric};
    /// Every process's variables, apart from its rank.
    std::map<std::string, std::string> variables;

    std::function<void(Peer, const std::string& line)> on_log;
    /// Returns the fault that takes the message, or null.
    std::function<const Fault*(const Trace&)> on_trace;
    /// The runtime broke the platform's contract.
    std::function<void(Peer, const std::string& what)> on_misuse;
};

/// The platform of one rank.
class Process final : public runtime::Platform {
public:
    Process(Kernel& kernel, Peer rank);
    ~Process() override;

    /// Starts the program's thread after `delay`.
    void start(Duration delay, std::function<void()> program);
    Fibre& program() { return *program_; }
    void freeze();
    void thaw();
    /// Takes its sockets and RDMA objects and stops its threads, so that it leaves no further mark.
    void kill();
    /// Lets a killed process run on, cut off, so that it frees what it holds.
    void release();
    bool killed() const { return killed_; }
    bool frozen() const { return freezes_ > 0; }
    void ports_changed();
    /// What it still holds, in words. Empty if nothing.
    std::string leftovers() const;

    /// Runs when the program of a killed process is about to sleep. May throw.
    std::function<void()> on_killed_sleep;

    // For its devices

    Peer rank() const { return rank_; }
    std::size_t host() const { return host_; }
    rdma::Devices& devices() { return kernel_.devices; }
    rdma::ProcessVerbs& rdma() { return *verbs_; }
    void spend(Duration cost = 200ns) { running().spend(cost); }
    runtime::Opened install(Made made);
    void misuse(const std::string& what);
    /// The running thread sends the message that it has traced, if any. Returns the fault that
    /// takes it, or null.
    const Fault* announce(const Adapter* port, bool exposed = true);

    Time now() override;
    void random(Bytes into) override;
    std::size_t choose(std::size_t count) override;
    std::optional<std::string> variable(const std::string& name) override;
    runtime::Identity identity() override;
    void log(runtime::LogLevel level, const std::string& line) override;
    void trace(std::uint64_t handshake, std::uint64_t from, std::uint64_t to,
               std::string_view message) override;

    std::unique_ptr<runtime::Handle> start_thread(const char* name,
                                                  std::function<void()> body) override;
    std::unique_ptr<runtime::Handle> at_exit(std::function<void()> hook) override;
    Duration spin_time() override { return {}; }
    void yield() override;
    void copied(std::size_t bytes) override;
    void fence_threads() override;
    void wait_while(std::atomic<std::uint32_t>& word, std::uint32_t value, Time deadline) override;
    void wake_all(std::atomic<std::uint32_t>& word) override;

    void close(int fd) override;
    runtime::Opened open_signal() override;
    void signal(int fd) override;
    void clear(int fd) override;
    runtime::Opened open_poller() override;
    std::error_code watch(int poller, int fd, std::uint64_t token, bool writable) override;
    void unwatch(int poller, int fd) override;
    std::size_t poll(int poller, std::span<runtime::Readiness> ready) override;
    void sleep(std::span<const int> fds, Time deadline) override;

    std::vector<runtime::Ip> resolve(const std::string& host) override;
    runtime::Opened listen(const runtime::SocketAddress& address) override;
    runtime::Opened accept(int listener) override;
    runtime::Opened dial(const runtime::SocketAddress& to, const std::string& port,
                         const runtime::Ip& from) override;
    runtime::SocketAddress local_address(int socket) override;
    runtime::SocketAddress remote_address(int socket) override;
    IoResult read(int socket, Bytes into, std::vector<int>* passed) override;
    IoResult write(int socket, std::span<const ConstBytes> pieces,
                   std::span<const int> passed) override;
    std::optional<runtime::WireHealth> health(int socket) override;

    runtime::Opened open_memory(std::size_t bytes) override;
    std::byte* map(int memory, std::size_t bytes, bool writable, std::error_code& error) override;
    void unmap(std::byte* mapping, std::size_t bytes) override;

    std::vector<runtime::Port> ports() override;
    runtime::Opened open_port_monitor() override;

    runtime::Verbs& verbs() override;
    runtime::Ofi& ofi() override;

private:
    class Thread;

    Fibre& running() const { return *scheduler_.running; }
    void block(Time deadline);
    /// Records a traced message that no call has carried.
    void settle_trace();
    /// Nothing if the write is to go ahead as usual.
    std::optional<IoResult> write_traced(int socket, std::span<const ConstBytes> pieces);
    void write_later(Duration delay, int socket, const std::weak_ptr<File>& stream,
                     const std::vector<std::byte>& bytes);
    /// A descriptor that is not open is reported, and stands for a broken file.
    const std::shared_ptr<File>& file(int fd);
    template <class Kind>
    Kind* as(int fd) {
        return dynamic_cast<Kind*>(file(fd).get());
    }

    Kernel& kernel_;
    Scheduler& scheduler_;
    Peer rank_;
    std::size_t host_;
    std::list<Fibre> threads_;
    Fibre* program_ = nullptr;
    std::vector<std::pair<const void*, Fibre*>> waiters_;
    Files files_;
    std::size_t lowest_free_ = 0;
    const std::shared_ptr<File> broken_ = std::make_shared<File>();
    Files mappings_;
    std::vector<std::weak_ptr<Signal>> monitors_;
    /// The message that each thread is about to send.
    std::map<const Fibre*, Trace> traces_;
    int freezes_ = 0;
    bool killed_ = false;
    std::unique_ptr<rdma::ProcessVerbs> verbs_;
    std::unique_ptr<psm::ProcessOfi> ofi_;
};

}  // namespace shunt::sim

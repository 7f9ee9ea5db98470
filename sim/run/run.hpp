#pragma once

#include "sim/run/chaos.hpp"
#include "sim/run/verdict.hpp"

namespace shunt::sim {

inline constexpr int max_simulated_ranks = 8192;

/// One run: starts the ranks, watches them, and judges what they did.
class Run {
public:
    /// Without a `function`, the ranks run the cluster's traffic. Throws `Error`.
    Run(const Cluster& cluster, const std::string& title, const RunOptions& options,
        RankFunction function);

    /// Once only.
    Result execute();

    /// For a rank function.
    void inject(const Fault& fault) { faults_.schedule(fault); }

    /// Sees, and may change, each rank's TCP writes.
    std::function<void(Peer, Bytes)> tamper;

private:
    void connect_observers();
    void live(Peer rank);
    void work(Peer rank, Endpoint& self);
    void collect(Peer rank, Endpoint& endpoint);
    void meet(bool joined);
    void start_traffic();
    void watch();
    bool over();
    void report_stuck(const std::string& why);
    void clear_up();

    const Cluster& cluster_;
    const RunOptions& options_;
    RankFunction function_;
    actors::Settings settings_;
    Kernel kernel_;
    Recorder recorder_{kernel_};
    std::optional<TrafficProgram> traffic_;
    Processes processes_;
    Faults faults_{kernel_, processes_, recorder_};
    ChaosMaker chaos_;
    /// Each rank's endpoint while it is open.
    std::vector<Endpoint*> endpoints_;
    Timer watchdog_{[this] { watch(); }};
    int arrived_ = 0;
    /// Every rank below it has ended or was killed.
    std::size_t first_running_ = 0;
    bool join_failed_ = false, stuck_ = false;
    Time last_ending_{};
    std::uint64_t ended_ = 0, progress_ = 0;
    Time last_progress_{}, last_return_{};
};

}  // namespace shunt::sim

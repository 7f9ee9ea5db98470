#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "shunt/shunt.hpp"
#include "shunt/sim/result.hpp"

/// Runs the real runtime on a simulated cluster, in one thread and in virtual time.
namespace shunt::sim {

/// A `[[fault]]` of a cluster file, under the same names. `duration` is the file's `for`.
struct FaultSpec {
    std::string kind{};
    Duration at{};
    std::optional<Duration> duration{};
    /// The target: `"host:port"`, a rank, or the hosts of a partition.
    std::string port{};
    std::optional<Peer> rank{};
    std::vector<std::string> hosts{};
    std::string direction{};
    std::optional<double> probability{};
    std::string speed{};
    std::optional<Duration> latency{};
    std::string message{};
    std::optional<std::uint64_t> count{};
    std::string action{};
};

/// Faults drawn from the seed. They strike during the traffic, and all but kills are healed.
enum class Chaos : std::uint8_t { off, faults, kill };

struct RunOptions {
    /// Decides chaos, delays and the order in which threads and actors run.
    std::uint64_t seed = 1;
    Chaos chaos = Chaos::off;
    /// Every rank's options. They beat the cluster file's.
    Options options{};
    /// A rank function that runs for longer than this, in virtual time, fails as stuck.
    Duration time_limit = std::chrono::minutes(10);
};

using RankFunction = std::function<void(Endpoint&)>;

/// A cluster and its faults. Runs are independent of each other, and the same seed repeats one.
/// A bad file, fault or option throws `Error`; whatever goes wrong in a run is in its `Result`.
class Simulation {
public:
    static Simulation from_file(const std::string& path);
    static Simulation from_text(std::string_view toml, const std::string& title = "cluster");

    Simulation(Simulation&&) noexcept;
    Simulation& operator=(Simulation&&) noexcept;
    ~Simulation();

    int ranks() const;

    /// Adds a fault to every later run. From inside a rank function it adds one to that run
    /// alone, and `at` counts from the call.
    void inject(const FaultSpec& fault);

    /// Runs the cluster file's traffic, and checks each message.
    Result run(const RunOptions& options = {});

    /// Runs `function` on every rank instead, once all have joined.
    Result run(const RankFunction& function, const RunOptions& options = {});

    template <class Coroutine>
    requires std::same_as<std::invoke_result_t<Coroutine&, Endpoint&>, Task<>> Result
    run(Coroutine coroutine, const RunOptions& options = {}) {
        return run(RankFunction([&](Endpoint& self) { self.run(coroutine(self)); }), options);
    }

private:
    struct State;
    explicit Simulation(std::unique_ptr<State> state);

    std::unique_ptr<State> state_;
};

}  // namespace shunt::sim

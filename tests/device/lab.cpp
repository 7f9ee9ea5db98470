#include "tests/device/lab.hpp"

#include <fmt/core.h>

#include "sim/run/faults.hpp"

namespace shunt::device {

namespace {

class RealLab final : public Lab {
public:
    RealLab(runtime::Platform& platform, const std::string& device) {
        for (int end = 0; end < 2; ++end)
            sides_.push_back(std::make_unique<Side>(platform, device));
    }
};

class Simulated final : public SimulatedLab {
public:
    Simulated(const std::string& text, std::uint64_t seed)
        : cluster_(sim::parse_cluster(text)), kernel_(cluster_, seed) {
        kernel_.on_misuse = [this](Peer, const std::string& what) { misuses_.push_back(what); };
        kernel_.on_trace = [this](const sim::Trace& trace) { return faults_.taking(trace); };
        // A rank's own thread sleeps, so that faults find it alive.
        for (Peer rank = 0; rank < cluster_.ranks(); ++rank)
            processes_.emplace_back(kernel_, rank).start(forever, [] {});
        recorder_.start();
    }

    void run(const std::function<void(SimulatedLab&)>& test) {
        std::exception_ptr failure;
        sim::Fibre driver(kernel_.scheduler, [&] {
            try {
                for (sim::Process& process : processes_)
                    sides_.push_back(std::make_unique<Side>(process, "dev0"));
                test(*this);
            } catch (...) {
                failure = std::current_exception();
            }
            sides_.clear();
        });
        driver.wake();
        while (!driver.ended() && kernel_.scheduler.step()) {
        }
        REQUIRE(driver.ended());
        if (failure) std::rethrow_exception(failure);
        for (const std::string& misuse : misuses_) FAIL_CHECK(misuse);
        for (const sim::Process& process : processes_) CHECK(process.leftovers().empty());
    }

    void expect_misuse(const std::string& words) override {
        REQUIRE(misuses_.size() == 1);
        CHECK_THAT(misuses_[0], Catch::Contains(words));
        misuses_.clear();
    }

    void strike(const std::string& fault) override {
        faults_.schedule(sim::parse_fault("[[fault]]\nat = '0s'\n" + fault, cluster_));
        side(0).pause(1us);
    }

    std::string leftovers(std::size_t rank) override { return processes_[rank].leftovers(); }
    int peak_pairs(std::size_t host) override { return kernel_.devices.peak_pairs(host); }

private:
    sim::Cluster cluster_;
    sim::Kernel kernel_;
    sim::Recorder recorder_{kernel_};
    std::vector<std::string> misuses_;
    sim::Processes processes_;
    sim::Faults faults_{kernel_, processes_, recorder_};
};

}  // namespace

Connected Lab::connect(Tuning tuning, std::size_t from, std::size_t to) {
    const Connected pairs{side(from).make_pair(), side(to).make_pair()};
    side(from).connect(pairs.from, side(to), pairs.to->qp_num, tuning);
    side(to).connect(pairs.to, side(from), pairs.from->qp_num, tuning);
    return pairs;
}

std::string network_text(const std::string& type, const std::string& name) {
    return fmt::format("[[network]]\nname = '{}'\ntype = '{}'\n", name, type);
}

std::string host_text(int number, const std::string& port_keys, const std::string& host_keys,
                      const std::string& network) {
    return fmt::format(
        "[[host]]\nname = 'node{}'\n{}\nport = [{{ name = 'p0', network = '{}', verbs = 'dev0', "
        "address = '10.0.0.{}/24', {} }}]\n",
        number, host_keys, network, number + 1, port_keys);
}

std::string two_hosts(const std::string& type, const std::string& port_keys) {
    return network_text(type) + host_text(0, port_keys) + host_text(1, port_keys);
}

void on_simulator(const std::string& cluster, const std::function<void(SimulatedLab&)>& test,
                  std::uint64_t seed) {
    Simulated(cluster, seed).run(test);
}

void on_any_device(const std::function<void(Lab&, Side& a, Side& b)>& test) {
    const auto run = [&](Lab& lab) { test(lab, lab.side(0), lab.side(1)); };
    const std::shared_ptr<runtime::Platform> platform = runtime::linux_platform();
    if (const std::optional<std::string> device = platform->variable("SHUNT_TEST_DEVICE")) {
        RealLab lab(*platform, *device);
        return run(lab);
    }
    for (const std::string type : {"ib", "eth"}) {
        CAPTURE(type);
        on_simulator(two_hosts(type, "speed = '10Gb/s'"), run);
    }
}

}  // namespace shunt::device

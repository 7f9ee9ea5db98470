#pragma once

#include "tests/device/side.hpp"

/// Tests of the verbs seam. They run on the simulator or, if SHUNT_TEST_DEVICE names one, between
/// two contexts of a real device. Those tagged [simulator] show where the model is stricter, or
/// need what Soft-RoCE lacks.
namespace shunt::device {

struct Connected {
    ibv_qp *from = nullptr, *to = nullptr;
};

class Lab {
public:
    virtual ~Lab() = default;

    /// One for each rank.
    Side& side(std::size_t rank) { return *sides_.at(rank); }
    /// Two RC queue pairs.
    Connected connect(Tuning tuning = {}, std::size_t from = 0, std::size_t to = 1);
    virtual bool simulated() const { return false; }
    /// Checks that the simulator has just reported one broken contract, in these words.
    virtual void expect_misuse(const std::string& /*words*/) {}

protected:
    std::vector<std::unique_ptr<Side>> sides_;
};

class SimulatedLab : public Lab {
public:
    bool simulated() const override { return true; }
    /// The keys of a `[[fault]]` that strikes at once.
    virtual void strike(const std::string& fault) = 0;
    virtual std::string leftovers(std::size_t rank) = 0;
    virtual int peak_pairs(std::size_t host) = 0;
};

/// One switch of that type, and hosts with the port `p0` and the device `dev0`.
std::string network_text(const std::string& type, const std::string& name = "net");
std::string host_text(int number, const std::string& port_keys = "speed = '4xDDR'",
                      const std::string& host_keys = "", const std::string& network = "net");
std::string two_hosts(const std::string& type, const std::string& port_keys = "speed = '4xDDR'");

/// One thread drives every rank.
void on_simulator(const std::string& cluster, const std::function<void(SimulatedLab&)>& test,
                  std::uint64_t seed = 1);
/// On the real device, or else on simulated InfiniBand and RoCE.
void on_any_device(const std::function<void(Lab&, Side& a, Side& b)>& test);

}  // namespace shunt::device

#include "cli/bench/soak.hpp"

#include <cstdio>

#include "cli/bench/soak_report.hpp"
#include "cli/bench/soak_traffic.hpp"

namespace shunt::cli {
namespace {

/// Tallies and the verdict travel point to point, so that a report survives a dead rank.
constexpr Channel report_channel = 1;

/// Rank 0's events, with the time of day at which each happened.
class EventLog {
public:
    explicit EventLog(Endpoint& self) : self_(self) {
        self.on_event([this](const Event& event) {
            const std::chrono::duration<double> unix_time =
                std::chrono::system_clock::now().time_since_epoch() - (self_.now() - event.time);
            events_.push_back({event.kind, event.peer, event.text, unix_time.count()});
        });
    }
    EventLog(const EventLog&) = delete;
    ~EventLog() {
        self_.on_event([](const Event&) {});
    }

    const std::vector<SoakEvent>& events() const { return events_; }

private:
    Endpoint& self_;
    std::vector<SoakEvent> events_;
};

std::vector<std::optional<SoakTally>> gather(Endpoint& self, SoakTally own, Duration patience) {
    std::vector<std::string> messages(self.size());
    std::vector<Request> requests(self.size());
    for (Peer peer = 1; peer < self.size(); ++peer)
        requests[peer] =
            self.recv(peer, 0, messages[peer], {.channel = report_channel, .timeout = patience});
    std::vector<std::optional<SoakTally>> tallies(self.size());
    tallies[0] = std::move(own);
    for (Peer peer = 1; peer < self.size(); ++peer)
        if (requests[peer].wait().ok()) tallies[peer] = decode_tally(messages[peer]);
    return tallies;
}

bool lead(Endpoint& self, const SoakPlan& plan) {
    const EventLog log(self);
    const auto tallies =
        gather(self, exchange_soak_traffic(self, plan.length, plan.patience), 2 * plan.patience);
    SoakReport report = sum_tallies(tallies);
    report.events = log.events();
    // The report goes out first: a launcher ends the job as soon as one rank exits with a failure.
    std::fputs((plan.json ? report.json() : report.text()).c_str(), stdout);
    std::fflush(stdout);

    const bool passed = report.passed();
    std::vector<Request> verdicts;
    for (Peer peer = 1; peer < self.size(); ++peer)
        if (tallies[peer])
            verdicts.push_back(self.send(peer, 0, bytes(passed), {.channel = report_channel}));
    wait_all(verdicts).check();
    return passed;
}

bool follow(Endpoint& self, const SoakPlan& plan) {
    std::string tally = encode(exchange_soak_traffic(self, plan.length, plan.patience));
    const Duration patience = 4 * plan.patience;
    self.send(0, 0, std::move(tally), {.channel = report_channel, .timeout = patience})
        .wait()
        .check();
    bool passed = false;
    self.recv(0, 0, bytes(passed), {.channel = report_channel, .timeout = patience}).wait().check();
    return passed;
}

}  // namespace

bool soak(Endpoint& self, const SoakPlan& plan) {
    return self.rank() == 0 ? lead(self, plan) : follow(self, plan);
}

}  // namespace shunt::cli

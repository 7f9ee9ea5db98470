// The duty cycle.
#include "runtime/engine/engine.hpp"

#include "runtime/support/overloaded.hpp"

namespace shunt::runtime {

namespace {

/// How often a session that has unacknowledged data looks at its lanes.
constexpr Duration tick_interval = std::chrono::milliseconds(10);

}  // namespace

Engine::Engine(Platform& platform, Bridge& bridge, const Log& log, detail::Core* core, Peer rank,
               int job_size)
    : work_(platform, bridge, log, core, job_size), rank_(rank), job_size_(job_size) {
    bridge.peer_count = job_size;
}

bool Engine::flush() {
    bool moved = false;
    pumping_.swap(work_.dirty);
    for (Session* session : pumping_) {
        moved |= session->pump();
        if (const std::optional<std::string> reason = session->reason_to_part()) [[unlikely]] {
            part(*session, *reason);
            moved = true;
        }
    }
    pumping_.clear();
    return moved;
}

bool Engine::do_chores() {
    const Time now = work_.platform.now();
    const LanePoller::Checked checked = work_.poller.check_descriptors(now);
    bool moved = checked.news || checked.signalled;
    if (checked.signalled) {
        work_.bridge.reports.pump();
        while (const std::unique_ptr<Command> command = work_.bridge.commands.take())
            obey(*command);
        forget_old_sessions();
    }
    while (Operation* operation = work_.operations.take_expired(now)) {
        if (operation->stage == Operation::Stage::sleeping) {
            work_.operations.finish(*operation);
        } else {
            cancel(*operation, Errc::timed_out);
        }
        moved = true;
    }
    if (!work_.watched.empty() || next_tick_ != never) tick(now);
    chores_done_.store(chores_done() + 1, std::memory_order_relaxed);
    polls_until_chores_ = work_.poller.polls_between_checks();
    return moved;
}

void Engine::tick(Time now) {
    if (next_tick_ == never) next_tick_ = now + tick_interval;
    if (now < next_tick_) return;
    std::erase_if(work_.watched, [&](Session* session) { return !session->tick(now); });
    next_tick_ = work_.watched.empty() ? never : now + tick_interval;
    for (const std::string& port : std::exchange(work_.suspect_ports, {})) {
        for (const auto& session : sessions_) {
            if (session) session->test_lanes(&port);
        }
    }
}

void Engine::obey(Command& command) {
    ++other_changes_;
    std::visit(Overloaded{
                   [&](Attach& attach) { add_session(attach.peer).attach(attach); },
                   [&](Arrange& arrange) { add_session(arrange.peer).arrange(arrange); },
                   [&](Pace& pace) { add_session(pace.peer).pace(pace); },
                   [&](Detach& detach) { add_session(detach.peer).detach(detach); },
                   [&](TestRails& test) { add_session(test.peer).listen_for_life(); },
                   [&](Inspect& asked) { inspect(*asked.inspection); },
                   [&](EndPeer& end) {
                       end_session(add_session(end.peer), {end.code, end.cause}, end.final_ack,
                                   end.unmissed);
                   },
                   [&](AddPeer& added) {
                       add_session(added.peer);
                       work_.journal.record({Event::Kind::peer_joined,
                                             added.peer,
                                             work_.platform.now(),
                                             {},
                                             work_.journal.name(added.peer) + " has joined"},
                                            LogLevel::info);
                   },
               },
               command);
}

bool Engine::arm() {
    if (!work_.dirty.empty() && (flush() || !work_.dirty.empty())) return false;
    if (!work_.watched.empty() && next_tick_ == never)
        next_tick_ = work_.platform.now() + tick_interval;
    hurry_chores();
    return work_.poller.arm() && work_.dirty.empty();
}

Time Engine::next_deadline() const {
    return std::min(
        {next_tick_, work_.operations.next_deadline(), work_.poller.hubs.next_deadline()});
}

Stats Engine::stats() {
    Stats stats = work_.journal.stats;
    for (const auto& session : sessions_) {
        if (session) session->count_bytes(stats);
    }
    work_.operations.for_each_pending([&](Operation& operation) {
        if (operation.stage != Operation::Stage::registered) ++stats.pending_requests;
    });
    stats.strangers_dropped = work_.bridge.strangers_dropped.load(std::memory_order_relaxed);
    stats.unexpected_bytes = work_.early.bytes();
    stats.unexpected_peak_bytes = work_.early.peak_bytes();
    stats.replay_bytes = work_.blocks.logged_bytes;
    stats.replay_peak_bytes = work_.blocks.peak_logged_bytes;
    return stats;
}

}  // namespace shunt::runtime

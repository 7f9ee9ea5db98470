// The engine's sessions: first use, loss, and closing.
#include <fmt/core.h>

#include <algorithm>

#include "runtime/engine/engine.hpp"
#include "runtime/rails/self_rail.hpp"

namespace shunt::runtime {

using Stage = Operation::Stage;

namespace {
/// Older sessions of peers outside the job shrink to an error code, so a server's memory stays
/// flat.
constexpr std::size_t remembered_endings = 256;
}  // namespace

Session& Engine::add_session(Peer peer) {
    const auto index = static_cast<std::size_t>(peer);
    if (index >= sessions_.size()) sessions_.resize(index + 1);
    if (!sessions_[index]) {
        sessions_[index] = std::make_unique<Session>(work_, peer);
        if (index < forgotten_.size() && forgotten_[index] != 0) {
            sessions_[index]->end({static_cast<Errc>(forgotten_[index]),
                                   work_.journal.name(peer) + " went away long ago"},
                                  std::nullopt);
            endings_.push_back(peer);
            return *sessions_[index];
        }
        ++live_sessions_;
        if (closed_) sessions_[index]->start_parting();
    }
    return *sessions_[index];
}

Session* Engine::session(Peer peer) {
    if (peer < 0 || peer >= work_.bridge.peer_count) return nullptr;
    const auto index = static_cast<std::size_t>(peer);
    if (index < sessions_.size() && sessions_[index]) return sessions_[index].get();
    Session& added = add_session(peer);
    if (peer == rank_) {
        added.guard([&] {
            const RailInfo info{.transport = "self", .payload_gbps = 100, .share = 1};
            Attach attach{peer, 0, std::make_unique<SelfRail>(), info, 8 << 20};
            Arrange arrange{
                peer, {.control = {.transport = "self"}, .rails = {info}}, {attach.id}, true};
            added.attach(attach);
            added.arrange(arrange);
        });
    } else if (!added.ended()) {
        work_.reserve.insist([&] { work_.bridge.reports.push(WantPeer{peer}); });
        if (work_.bridge.control_lost) end_all_without_control();
    }
    return &added;
}

std::string Engine::no_such_peer(Peer peer) const {
    return fmt::format(
        "{} is not one of this endpoint's peers, 0 to {}; shunt::no_peer stands for none", peer,
        work_.bridge.peer_count - 1);
}

Failure Engine::nobody_left() const {
    return {last_loss_.code, "no other rank of the job remains; " + *last_loss_.cause};
}

void Engine::end_session(Session& session, const Failure& failure,
                         std::optional<std::uint32_t> final_ack, bool unmissed) {
    if (session.ended()) return;
    const Peer peer = session.peer();
    work_.reserve.insist([&] { session.end(failure, final_ack); });
    --live_sessions_;
    ++other_changes_;
    if (peer == rank_) return;

    const bool left = failure.code == Errc::peer_left || unmissed;
    if (peer < job_size_) {
        ++ended_ranks_;
        if (!left || !has_lost_rank_) last_loss_ = failure;
        has_lost_rank_ |= !left;
    } else {
        endings_.push_back(peer);
    }
    work_.reserve.insist([&] { fail_requests_for(peer, failure); });
    work_.reserve.insist([&] {
        work_.journal.record({left ? Event::Kind::peer_left : Event::Kind::peer_lost,
                              peer,
                              work_.platform.now(),
                              {},
                              *failure.cause},
                             left || (!session.was_used() && failure.code != Errc::limit_reached)
                                 ? LogLevel::info
                                 : LogLevel::warning);
    });
}

void Engine::fail_requests_for(Peer peer, const Failure& failure) {
    const std::optional<Failure> for_wildcards =
        peer < job_size_ && alone() ? std::optional(nobody_left()) : std::nullopt;
    work_.operations.for_each_pending([&](Operation& operation) {
        if (operation.stage != Stage::posted) {
            // The session ran out of memory while it moved this one from one place to another.
            if (operation.stage < Stage::sleeping && operation.status.peer == peer)
                work_.operations.fail(operation, failure);
            return;
        }
        if (operation.pattern.any_peer ? !for_wildcards : operation.label.peer != peer) return;
        work_.posted.remove(operation);
        work_.operations.fail(operation, operation.pattern.any_peer ? *for_wildcards : failure);
    });
}

void Engine::end_all_without_control() {
    const Failure failure = work_.reserve.insist([] {
        return Failure(Errc::system,
                       "this endpoint's control thread has stopped, and has logged why; open "
                       "another endpoint");
    });
    for (const auto& session : sessions_) {
        if (session && session->peer() != rank_) end_session(*session, failure, std::nullopt);
    }
}

void Engine::forget_old_sessions() {
    for (; endings_.size() > remembered_endings; endings_.pop_front()) {
        const auto index = static_cast<std::size_t>(endings_.front());
        forgotten_.resize(sessions_.size());
        const std::unique_ptr<Session> session = std::move(sessions_[index]);
        std::erase(work_.dirty, session.get());
        std::erase(work_.watched, session.get());
        forgotten_[index] = static_cast<std::uint8_t>(session->failure().code);
        forgotten_undelivered_ += session->undelivered();
    }
}

void Engine::part(Session& session, std::string_view complaint) {
    const Failure failure = work_.reserve.insist([&]() -> Failure {
        const std::string name = work_.journal.name(session.peer());
        if (session.starved())
            return {Errc::limit_reached, fmt::format("{} was given up: {}", name, out_of_memory)};
        if (complaint.empty())
            return {Errc::peer_left, "this endpoint has disconnected from " + name};
        return {Errc::peer_lost, fmt::format("{} broke the protocol: it {}", name, complaint)};
    });
    end_session(session, failure, std::nullopt);
    if (session.peer() == rank_) return;
    work_.reserve.insist([&] {
        work_.bridge.reports.push(
            Parted{session.peer(), session.next_expected(), std::string(complaint)});
    });
}

void Engine::request_acknowledgements() {
    for (const auto& session : sessions_) {
        if (session && !session->acknowledged()) session->test_lanes(nullptr);
    }
}

bool Engine::all_acknowledged() const {
    return std::ranges::all_of(
        sessions_, [](const auto& session) { return !session || session->acknowledged(); });
}

void Engine::start_closing() {
    closed_ = true;
    work_.operations.for_each_pending([&](Operation& operation) {
        if (!operation.is_send()) cancel(operation, Errc::closed);
    });
    for (const auto& session : sessions_) {
        if (session) session->start_parting();
    }
}

Status Engine::finish_closing() {
    Status status;
    std::string report;
    if (forgotten_undelivered_ != 0) {
        status.error = Errc::peer_lost;
        report = fmt::format(
            "{} sends that were done stayed unacknowledged by peers that went away long ago",
            forgotten_undelivered_);
    }
    for (const auto& session : sessions_) {
        if (!session) continue;
        if (!session->ended()) {
            end_session(
                *session,
                {Errc::closed, work_.journal.name(session->peer()) +
                                   " had not taken everything when the peer timeout ran out"},
                std::nullopt);
        }
        if (session->undelivered() == 0) continue;
        if (!status.error) status = {.error = session->failure().code, .peer = session->peer()};
        report += fmt::format("{}{} sends that were done stayed unacknowledged: {}",
                              report.empty() ? "" : "; ", session->undelivered(),
                              *session->failure().cause);
    }
    advance_collectives();
    work_.poller.hubs.clear();
    if (status.error) status.cause = std::make_shared<const std::string>(std::move(report));
    return status;
}

}  // namespace shunt::runtime

// The side of joining of every rank but 0.
#include <fmt/core.h>

#include "actors/handshake/handshake.hpp"
#include "actors/handshake/wire.hpp"
#include "actors/job/join.hpp"
#include "actors/system/alarm.hpp"
#include "runtime/support/quantity.hpp"

namespace shunt::actors {

namespace {

using namespace std::chrono_literals;

/// Ranks mostly start within milliseconds of each other, so the first retries are quick.
constexpr Duration first_retry = 500us, longest_retry = 200ms;
/// After its own deadline, a rank waits this long to be told who is missing.
constexpr Duration question_patience = 2s;

class Member final : public Actor<JoinProtocol> {
public:
    Member(Station& station, Contact contact, JoinDone done)
        : station_(station),
          charter_(station.charter),
          contact_(std::move(contact)),
          done_(std::move(done)),
          deadline_(runtime::after(station.platform.now(), charter_.settings.join_timeout)) {}

    ~Member() override { dial_.send(Abandon{}); }

    void start() override { proceed(); }
    void on(Wake& /*wake*/) override { proceed(); }

    void on(Knock& /*knock*/) override {}  // The switchboard sends these to rank 0 only.

    void on(HandshakeEnded& ended) override {
        dial_ = {};
        if (ended.result == HandshakeEnded::Result::refused) {
            return end(nullptr, fmt::format("rank 0 at {} refused this rank: {}",
                                            charter_.root->text(), ended.reason));
        }
        wire_ = std::move(ended.wire);
        if (!wire_) return retry(ended.reason);
        wire_->redirect([actor = self] { actor.send(Ready{}); });
        met_root_ = true;
    }

    void on(Ready& /*ready*/) override {
        if (!wire_) return;
        const std::optional<runtime::Blob> message = wire_->receive();
        if (!message) {
            if (wire_->error()) retry("it hung up");
            return;
        }
        JoinNotice notice = runtime::decode<JoinNotice>(*message).value_or(JoinNotice{});
        std::optional<Roster> roster = Roster::unpack(std::move(notice.roster), charter_.job_size);
        if (!roster)
            return end(nullptr,
                       notice.failure.empty() ? "rank 0 sent a malformed roster" : notice.failure);
        const auto shared = std::make_shared<const Roster>(std::move(*roster));
        station_.job = shared->locator(0);
        station_.switchboard.send(Assembled{shared});
        end(shared, {});
    }

private:
    void proceed() {
        const Time now = station_.platform.now();
        if (now >= deadline_ && wire_ && !std::exchange(asked_, true)) {
            wire_->send({});
            deadline_ = now + question_patience;
        }
        if (now >= deadline_) {
            return end(
                nullptr,
                fmt::format("rank 0 did not answer at {} within {} ({}); check that it "
                            "starts there, or raise --join-timeout",
                            charter_.root->text(),
                            runtime::format_duration(charter_.settings.join_timeout), problem_));
        }
        if (now >= dial_at_) dial();
        alarm_.set(self, now, std::min(deadline_, dial_at_));
    }

    void dial() {
        dial_at_ = runtime::never;
        const ListenAt& root = *charter_.root;
        std::vector<Way> ways;
        if (!root.unix_name.empty()) {
            ways.push_back({{root.unix_name}});
        } else {
            // Asked each time: a scheduler may publish the name only when rank 0 starts.
            for (const runtime::Ip& ip : station_.platform.resolve(root.host)) {
                if (ip.is_v4() || !ip.is_link_local()) {
                    ways.push_back({{{}, ip, root.tcp_port}});
                    continue;
                }
                for (const runtime::Port& port : station_.platform.ports())
                    ways.push_back({{{}, ip, root.tcp_port}, port.name});
            }
            if (ways.empty()) return retry("the name does not resolve");
        }
        const Introduction introduction{.purpose = Purpose::join,
                                        .contact = contact_,
                                        .rank = charter_.rank,
                                        .job_size = charter_.job_size};
        dial_ = spawn_dialler(station_, {std::move(ways), *charter_.job_secret, 0, introduction},
                              owned_by(self));
    }

    void retry(std::string problem) {
        wire_.reset();
        problem_ = met_root_ ? "it was there and has gone: " + problem : std::move(problem);
        dial_at_ = station_.platform.now() + retry_;
        retry_ = std::min(retry_ * 3 / 2, longest_retry);
        proceed();
    }

    void end(std::shared_ptr<const Roster> roster, std::string failure) {
        done_(std::move(roster), std::move(failure));
        finished = true;
    }

    Station& station_;
    const Charter& charter_;
    Contact contact_;
    JoinDone done_;
    Time deadline_, dial_at_{};
    Duration retry_ = first_retry;
    Alarm alarm_;
    Ref<HandshakeProtocol> dial_;
    std::shared_ptr<Wire> wire_;
    std::string problem_ = "no answer";
    bool asked_ = false, met_root_ = false;
};

}  // namespace

Ref<JoinProtocol> spawn_member(Station& station, const Contact& contact, const JoinDone& done) {
    return station.system->spawn<JoinProtocol>(
        std::make_unique<Member>(station, contact, done),
        [done](const std::string& what) { done(nullptr, what); });
}

}  // namespace shunt::actors

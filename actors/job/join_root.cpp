// Rank 0's side of joining.
#include <fmt/core.h>

#include "actors/handshake/handshake.hpp"
#include "actors/handshake/wire.hpp"
#include "actors/job/join.hpp"

namespace shunt::actors {

namespace {

/// How long the ranks get to take the roster before rank 0 goes on without them.
constexpr Duration delivery_patience = std::chrono::seconds(5);

class Root final : public Actor<JoinProtocol> {
public:
    Root(Station& station, const Contact& contact, JoinDone done)
        : station_(station),
          contacts_(static_cast<std::size_t>(station.charter.job_size)),
          done_(std::move(done)) {
        contacts_.front() = contact;
    }

    void start() override { self.send(Wake{}, station_.charter.settings.join_timeout); }

    void on(Knock& knock) override {
        const Introduction& who = knock.introduction;
        const int size = station_.charter.job_size;
        std::string refusal = notice_.failure;
        if (who.job_size != size || who.rank <= 0 || who.rank >= size) {
            refusal = fmt::format("its SHUNT_SIZE is {}, and this is rank {} of {}", size, who.rank,
                                  who.job_size);
        } else if (Contact& seat = contacts_[static_cast<std::size_t>(who.rank)];
                   seat.locator != 0 && seat.locator != who.contact.locator &&
                   (roster_ || wires_.contains(who.rank))) {
            refusal = fmt::format(
                "another process has joined as rank {}; give each its own SHUNT_RANK, and each job "
                "its own SHUNT_KEY",
                who.rank);
        } else if (!roster_) {
            if (seat.locator == 0) ++arrived_;
            seat = who.contact;
        }
        knock.handshake.send(Verdict{{refusal}, owned_by(self)});
    }

    void on(HandshakeEnded& ended) override {
        if (!ended.wire) return;
        const Peer rank = ended.introduction.rank;
        ended.wire->redirect(
            [actor = self, rank] { actor.send(Ready{static_cast<std::uint64_t>(rank)}); });
        wires_[rank] = ended.wire;
        if (roster_) return ended.wire->send(runtime::encode(notice_));
        if (arrived_ < station_.charter.job_size) return;

        notice_.roster = Roster::pack(contacts_);
        roster_ = std::make_shared<const Roster>(*Roster::unpack(notice_.roster, arrived_));
        station_.job = station_.locator;
        station_.switchboard.send(Assembled{roster_});
        tell_all();
        self.send(Wake{}, delivery_patience);
    }

    void on(Ready& ready) override {
        const auto entry = wires_.find(static_cast<Peer>(ready.token));
        if (entry == wires_.end()) return;
        Wire& wire = *entry->second;
        if (wire.receive() && !roster_) wire.send(runtime::encode(JoinNotice{{}, missing()}));
        // A rank that dies after it has arrived keeps its seat. The others find out when they call.
        if (wire.error()) wires_.erase(entry);
        if (roster_ && wires_.empty()) report();
    }

    void on(Wake& /*wake*/) override {
        if (!roster_) {
            notice_.failure = missing();
            tell_all();
        }
        report();
    }

private:
    void tell_all() {
        const runtime::Blob message = runtime::encode(notice_);
        for (const auto& [rank, wire] : wires_) wire->send(message);
    }

    void report() {
        if (!done_) return;
        station_.transport.send(CloseRoot{});
        std::exchange(done_, nullptr)(roster_, notice_.failure);
    }

    std::string missing() const {
        constexpr int most_named = 10;
        std::string names;
        const int count = station_.charter.job_size - arrived_;
        for (int rank = 0, named = 0; named < std::min(count, most_named); ++rank) {
            if (contacts_[static_cast<std::size_t>(rank)].locator == 0)
                names += (named++ == 0 ? "" : ", ") + std::to_string(rank);
        }
        if (count > most_named) names += fmt::format(" and {} more", count - most_named);
        return fmt::format(
            "rank{} {} did not arrive at {} in time; check that every rank starts with the "
            "same SHUNT_ROOT and SHUNT_KEY, or raise --join-timeout",
            count == 1 ? "" : "s", names, station_.charter.root->text());
    }

    Station& station_;
    std::vector<Contact> contacts_;
    int arrived_ = 1;
    std::map<Peer, std::shared_ptr<Wire>> wires_;
    JoinNotice notice_;
    std::shared_ptr<const Roster> roster_;
    JoinDone done_;
};

}  // namespace

Ref<JoinProtocol> spawn_root(Station& station, const Contact& contact, const JoinDone& done) {
    return station.system->spawn<JoinProtocol>(
        std::make_unique<Root>(station, contact, done),
        [done](const std::string& what) { done(nullptr, what); });
}

}  // namespace shunt::actors

// The dialling end of a handshake: races the ways to an endpoint, and proves itself on the winner.
#include <algorithm>

#include "actors/handshake/handshake_actor.hpp"

namespace shunt::actors {

namespace {

using namespace std::chrono_literals;

constexpr Duration head_start = 25ms;
/// A fresh attempt beats TCP's back-off, so this is short and the owner tries again.
constexpr Duration greeting_patience = 1s, answer_patience = 2s;

std::string describe(const Introduction& introduction) {
    if (introduction.purpose == Purpose::join) return "hello: join";
    if (introduction.purpose == Purpose::control) return "hello: control";
    return "hello: rail " + introduction.path.transport + ' ' + introduction.path.port;
}

class Dialler final : public HandshakeActor {
public:
    Dialler(Station& station, Dial dial, HandshakeOwner owner)
        : HandshakeActor(station, std::move(owner)),
          dialling_(dial.secret, dial.target, std::move(dial.introduction),
                    station.random<Nonce>()) {
        for (Way& way : dial.ways) attempts_.push_back({std::move(way)});
        outcome_.dialled = true;
        outcome_.introduction = dialling_.introduction();
    }

    void start() override {
        while (started_ < attempts_.size() && !racing()) start_next();
        if (started_ < attempts_.size()) self.send(Wake{}, head_start);
        // Within a host, a connection that was taken will be answered when its process runs.
        if (racing() && !attempts_[started_ - 1].way.to.is_unix()) set_deadline(greeting_patience);
        if (!racing()) give_up();
    }

    using HandshakeActor::on;

    void on(Wake& /*wake*/) override {
        advance();
        if (finished) return;
        if (expired())
            return wire_ ? end(Result::unanswered, "it did not answer the hello") : give_up();
        if (!wire_) start_rest();
    }

    void on(Ready& /*ready*/) override { advance(); }
    void on(Verdict& /*verdict*/) override {}

private:
    struct Attempt {
        Way way;
        std::shared_ptr<Wire> wire{};
        std::string problem = "no answer";
        bool absent = false;
    };

    bool racing() const {
        return std::ranges::any_of(attempts_,
                                   [](const Attempt& attempt) { return attempt.wire != nullptr; });
    }

    void start_next() {
        Attempt& attempt = attempts_[started_++];
        const Way& way = attempt.way;
        try {
            if (way.transport) {
                std::unique_ptr<Stream> stream = way.transport->dial(way.address);
                if (!stream)
                    throw Error(Errc::invalid_argument, "the transport returned no stream");
                attempt.wire = make_wire(std::move(stream));
                return;
            }
            const runtime::Opened opened = station_.platform.dial(way.to, way.port, way.from);
            if (opened.error) return drop(attempt, opened.error);
            attempt.wire =
                make_wire(std::make_unique<runtime::Socket>(station_.platform, opened.fd));
        } catch (const std::exception& error) {
            attempt.problem = error.what();
        }
    }

    void start_rest() {
        // A Unix socket that took the connection settles where the endpoint is.
        if (attempts_.front().wire && attempts_.front().way.to.is_unix()) return;
        while (started_ < attempts_.size()) start_next();
        if (!racing()) give_up();
    }

    static void drop(Attempt& attempt, const std::error_code& error) {
        attempt.absent = error == std::errc::connection_refused;
        attempt.problem = runtime::explain(error);
        attempt.wire.reset();
    }

    void advance() {
        if (proven_) return complete();
        if (wire_) return read_answer();
        for (Attempt& attempt : attempts_) {
            if (attempt.wire && read_greeting(attempt)) return;
        }
        if (racing()) return;
        set_deadline(greeting_patience);
        start_rest();
    }

    /// Returns whether the race is over.
    bool read_greeting(Attempt& attempt) {
        const std::optional<runtime::Blob> greeting = attempt.wire->receive();
        if (!greeting) {
            if (attempt.wire->error()) drop(attempt, std::error_code(attempt.wire->error()));
            return false;
        }
        const auto reply = dialling_.on_greeting(*greeting);
        if (const auto* objection = std::get_if<Dialling::Objection>(&reply)) {
            attempt = {attempt.way, nullptr, objection->text, true};
            if (objection->kind == Dialling::Objection::incompatible)
                end(Result::refused, objection->text);
            return finished;
        }
        wire_ = attempt.wire;
        outcome_.same_host = attempt.way.to.is_unix();
        outcome_.peer = dialling_.target();
        number_ = handshake_number(*greeting);
        attempts_.clear();
        trace(describe(outcome_.introduction));
        wire_->send(std::get<runtime::Blob>(reply));
        set_deadline(outcome_.same_host ? forever : answer_patience);
        return true;
    }

    void read_answer() {
        const std::optional<runtime::Blob> answer = wire_->receive();
        if (!answer) {
            if (wire_->error()) end(Result::unanswered, wire_->error().message());
            return;
        }
        const auto reply = dialling_.on_answer(*answer);
        if (const auto* objection = std::get_if<Dialling::Objection>(&reply))
            return end(Result::refused, objection->text);
        const auto& admission = std::get<Admission>(reply);
        if (!admission.refusal.empty()) return end(Result::refused, admission.refusal);
        outcome_.peer_connection = admission.connection;
        complete();
    }

    void give_up() {
        std::string reason;
        bool some_absent = false, all_absent = true;
        for (const Attempt& attempt : attempts_) {
            const Way& way = attempt.way;
            // The Unix socket is tried in case the endpoint is on this host. A miss there says
            // nothing.
            if (way.to.is_unix() && attempt.absent && !way.trusted) continue;
            const std::string place = way.transport      ? way.address
                                      : way.to.is_unix() ? "this host"
                                                         : way.to.text();
            reason += (reason.empty() ? "" : "; ") + place + ": " + attempt.problem;
            some_absent |= attempt.absent && way.trusted;
            all_absent &= attempt.absent || !way.trusted;
        }
        outcome_.same_host = attempts_.size() == 1 && attempts_.front().way.to.is_unix();
        if (reason.empty())
            reason =
                "it is a client that does not listen, and it has not dialled again; or "
                "the two ends have no addresses of one kind on ports that are up and that "
                "--interface, --exclude-interface and --control-interface allow";
        end(!some_absent ? Result::unanswered : all_absent ? Result::gone : Result::absent, reason);
    }

    Dialling dialling_;
    std::vector<Attempt> attempts_;
    std::size_t started_ = 0;
};

}  // namespace

Ref<HandshakeProtocol> spawn_dialler(Station& station, Dial dial, const HandshakeOwner& owner) {
    const auto monitor = [owner, introduction = dial.introduction](const std::string& what) {
        owner({.result = HandshakeEnded::Result::unanswered,
               .reason = what,
               .dialled = true,
               .introduction = introduction});
    };
    return station.system->spawn<HandshakeProtocol>(
        std::make_unique<Dialler>(station, std::move(dial), owner), monitor);
}

}  // namespace shunt::actors

#include "actors/status/status_desk.hpp"

#include "actors/status/greeting.hpp"
#include "runtime/engine/snapshot.hpp"

namespace shunt::actors {

namespace {

/// A listener stays readable while the process is out of descriptors, so it is left alone a while.
constexpr Duration pause_after_error = std::chrono::milliseconds(250);

}  // namespace

StatusDesk::StatusDesk(Station& station) : station_(station) {
    try {
        listener_ = {station.platform, station.platform.listen_for_owner(status_socket_prefix),
                     "listen for `shunt status`"};
        if (listener_) watch_listener();
    } catch (const Error& error) {
        station.log.write(runtime::LogLevel::warning, error.what());
    }
}

void StatusDesk::watch_listener() {
    watch_.emplace(station_.reactor, listener_.get(), [this] { knocked_ = true; });
}

Time StatusDesk::attend(bool joining) {
    try {
        if (paused_until_ != runtime::never && station_.platform.now() >= paused_until_) {
            paused_until_ = runtime::never;
            watch_listener();
        }
        if (std::exchange(knocked_, false)) admit(joining);
    } catch (const Error&) {
        watch_.reset();
        paused_until_ = station_.platform.now() + pause_after_error;
    }
    if (inspection_ && inspection_->done.load(std::memory_order_acquire)) {
        const runtime::Blob answer = runtime::encode(std::exchange(inspection_, {})->snapshot);
        for (Caller& caller : callers_) {
            if (!caller.answer.empty()) continue;
            caller.answer = answer;
            caller.ready = true;
        }
    }
    callers_.remove_if([this](Caller& caller) { return caller.ready && serve(caller); });
    return paused_until_;
}

void StatusDesk::admit(bool joining) {
    runtime::Platform& platform = station_.platform;
    runtime::Descriptor socket(platform, platform.accept(listener_.get()), "accept a caller");
    if (!socket) return;
    const Charter& charter = station_.charter;
    Greeting greeting;
    if (platform.is_owner(socket.get()))
        greeting = {true, charter.in_job, joining, charter.rank, charter.job_size};
    const runtime::Blob bytes = runtime::encode(status_version, greeting);
    const ConstBytes piece = bytes;
    if (platform.write(socket.get(), {&piece, 1}, {}).bytes != bytes.size() || !greeting.admitted)
        return;

    std::list<Caller> added;
    Caller& caller = added.emplace_back(std::move(socket));
    caller.watch.emplace(station_.reactor, caller.socket.get(), [&caller] { caller.ready = true; });
    if (callers_.size() == most_callers) callers_.pop_front();
    callers_.splice(callers_.end(), added);
    if (inspection_) return;
    inspection_ = std::make_shared<runtime::Inspection>();
    station_.bridge.commands.push(runtime::Inspect{inspection_});
}

bool StatusDesk::serve(Caller& caller) {
    caller.ready = false;
    std::byte stray{};
    const IoResult heard = station_.platform.read(caller.socket.get(), {&stray, 1}, nullptr);
    if (heard.error || heard.bytes != 0) return true;
    if (caller.answer.empty()) return false;
    const ConstBytes rest = ConstBytes(caller.answer).subspan(caller.sent);
    const IoResult written = station_.platform.write(caller.socket.get(), {&rest, 1}, {});
    caller.sent += written.bytes;
    if (written.error || caller.sent == caller.answer.size()) return true;
    caller.watch->want_writable(true);
    return false;
}

}  // namespace shunt::actors

// Fetches what a process's endpoints have to say.
#include <fmt/format.h>
#include <sys/socket.h>

#include <algorithm>

#include "cli/status/report.hpp"
#include "runtime/platform/descriptor.hpp"

namespace shunt::cli {

namespace {

/// A thread on a crowded core is away for some milliseconds without leaving its wait.
constexpr Duration noticeable_absence = std::chrono::milliseconds(100);
/// Far beyond any snapshot.
constexpr std::size_t most_answer_bytes = 64 << 20;
constexpr std::size_t most_named_descendants = 16;

[[noreturn]] void refuse_without_endpoint(const ProcessStatus& status) {
    std::string text = fmt::format("process {} has no open shunt endpoint", status.pid);
    std::vector<pid_t> others = descendants_with_endpoints(status.pid);
    std::erase(others, status.pid);
    if (others.empty()) throw Error(Errc::system, text + "; name one of a job's ranks");
    const std::size_t shown = std::min(others.size(), most_named_descendants);
    throw Error(Errc::system, fmt::format("{}; ask these, which it started: {}{}", text,
                                          fmt::join(std::span(others).first(shown), " "),
                                          shown < others.size() ? " ..." : ""));
}

/// A child that was forked holds its parent's sockets too.
bool answered_by(const runtime::Descriptor& socket, pid_t pid) {
    ucred listener{};
    socklen_t size = sizeof listener;
    return ::getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &listener, &size) == 0 &&
           listener.pid == pid;
}

runtime::Blob read_answer(runtime::Platform& platform, int socket, Time deadline) {
    runtime::Blob answer;
    std::array<std::byte, 1 << 16> piece;
    while (socket >= 0 && answer.size() < most_answer_bytes) {
        const IoResult got = platform.read(socket, piece, nullptr);
        answer.insert(answer.end(), piece.begin(), piece.begin() + got.bytes);
        if (got.error || (got.bytes == 0 && platform.now() >= deadline)) break;
        if (got.bytes == 0) platform.sleep({&socket, 1}, deadline);
    }
    return answer;
}

EndpointStatus understand(const runtime::Blob& answer, const ProcessStatus& status) {
    runtime::Decoder decoder(answer);
    const auto version = decoder.next<std::uint32_t>();
    if (decoder.good() && version != actors::status_version) {
        throw Error(Errc::system,
                    fmt::format("process {} speaks status version {} and this command speaks {}; "
                                "use the command that came with its libshunt",
                                status.pid, version, actors::status_version));
    }
    const auto greeting = decoder.next<actors::Greeting>();
    if (!decoder.good()) return {};
    if (!greeting.admitted) {
        throw Error(Errc::system,
                    fmt::format("process {0} answers only its owner; try `sudo -u '#{1}' shunt "
                                "status {0}`",
                                status.pid, status.facts.owner));
    }
    return {greeting, runtime::decode<runtime::Snapshot>(decoder.rest())};
}

}  // namespace

std::string_view EndpointStatus::activity() const {
    if (!greeting) return "silent";
    if (greeting->joining) return "joining";
    if (!snapshot) return "stuck";
    if (snapshot->closing) return "closing";
    return snapshot->away < noticeable_absence ? "waiting" : "away";
}

ProcessStatus ask_process(pid_t pid, Duration patience) {
    ProcessStatus status{pid, facts_of(pid)};
    const std::vector<std::string> names = status_sockets_of(pid);
    if (names.empty()) refuse_without_endpoint(status);
    if (status.facts.state == 'T') return status;

    enter_network_of(pid);
    const auto platform = runtime::linux_platform();
    const Time deadline = platform->now() + patience;
    std::vector<runtime::Descriptor> sockets;
    for (const std::string& name : names) {
        const runtime::Opened opened = platform->dial({name}, {}, {});
        if (opened.error == std::errc::connection_refused) continue;  // It has just closed.
        const bool backlog_full = opened.error == std::errc::resource_unavailable_try_again;
        runtime::Descriptor socket(*platform, backlog_full ? runtime::Opened{} : opened,
                                   "connect to the process");
        if (!socket || answered_by(socket, pid)) sockets.push_back(std::move(socket));
    }
    if (sockets.empty()) refuse_without_endpoint(status);
    for (const runtime::Descriptor& socket : sockets)
        status.endpoints.push_back(
            understand(read_answer(*platform, socket.get(), deadline), status));

    // A tracer stops a process for moments too, so only silence tells that it is held.
    if (std::ranges::none_of(status.endpoints, [](const auto& one) { return !!one.snapshot; })) {
        status.facts = facts_of(pid);
        if (status.facts.stopped()) status.endpoints.clear();
    }
    return status;
}

}  // namespace shunt::cli

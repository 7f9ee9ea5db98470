// How a handshake's message is tied to the call that carries it, and what a fault does to a write.
#include "sim/kernel/process.hpp"

namespace shunt::sim {

namespace {

constexpr Duration retry_interval = 100us;

/// For a stream that has room.
void write_all(File& file, ConstBytes rest) {
    while (!rest.empty()) {
        const std::size_t taken = file.write({&rest, 1}, {}).bytes;
        if (taken == 0) return;
        rest = rest.subspan(taken);
    }
}

}  // namespace

void Process::trace(std::uint64_t handshake, std::uint64_t from, std::uint64_t to,
                    std::string_view message) {
    settle_trace();
    if (!killed_) traces_[&running()] = {rank_, handshake, from, to, std::string(message)};
}

void Process::settle_trace() { announce(nullptr, false); }

const Fault* Process::announce(const Adapter* port, bool exposed) {
    if (traces_.empty()) return nullptr;
    auto entry = traces_.extract(&running());
    if (entry.empty() || killed_) return nullptr;
    entry.mapped().port = port;
    entry.mapped().exposed = exposed;
    return kernel_.on_trace(entry.mapped());
}

std::optional<IoResult> Process::write_traced(int socket, std::span<const ConstBytes> pieces) {
    const auto traced = traces_.find(&running());
    if (traced == traces_.end()) return std::nullopt;
    const std::shared_ptr<File> stream = file(socket);
    auto* tcp = dynamic_cast<TcpSocket*>(stream.get());
    const bool opening = opens_stream(traced->second.message);
    const Fault* fault = announce(
        tcp == nullptr ? nullptr : tcp->path.from,
        opening ? tcp != nullptr && !tcp->finished() : stream->writable() && !stream->cut_short);
    if (fault == nullptr) return std::nullopt;
    if (opening && tcp != nullptr) {
        tcp->muted = true;
        return std::nullopt;
    }
    std::vector<std::byte> bytes;
    for (const ConstBytes piece : pieces) bytes.insert(bytes.end(), piece.begin(), piece.end());
    if (fault->action == Action::repeat) write_all(*stream, bytes);
    if (fault->action != Action::drop) write_later(fault->latency, socket, stream, bytes);
    return IoResult{bytes.size()};
}

void Process::write_later(Duration delay, int socket, const std::weak_ptr<File>& stream,
                          const std::vector<std::byte>& bytes) {
    scheduler_.after(delay, [this, socket, stream, bytes] {
        File* open = files_[socket].get();
        if (open == nullptr || open != stream.lock().get()) return;
        if (open->writable() && !open->cut_short) return write_all(*open, bytes);
        write_later(retry_interval, socket, stream, bytes);
    });
}

}  // namespace shunt::sim

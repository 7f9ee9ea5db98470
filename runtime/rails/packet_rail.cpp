#include "runtime/rails/packet_rail.hpp"

namespace shunt::runtime {

namespace {

constexpr std::size_t body_limit = packet_bytes - sizeof(PacketHeader);
/// Envelopes wait behind a fragment that is being copied.
constexpr std::size_t copied_frame_bytes = 8 * body_limit;

}  // namespace

PacketRail::PacketRail(std::shared_ptr<Hub> hub, const PacketTerms& terms,
                       std::shared_ptr<Pacer> limit)
    : hub_(std::move(hub)),
      terms_(terms),
      owed_(terms.dialled ? PacketKind::hello : PacketKind{}),
      awaited_(terms.dialled ? PacketKind::welcome : PacketKind::hello),
      limit_(std::move(limit)) {}

PacketRail::~PacketRail() {
    if (started_) hub_->remove(*this, terms_.token);
}

std::shared_ptr<Hub> PacketRail::start() {
    started_ = true;
    hub_->add(*this, terms_.token);
    flush();
    return hub_;
}

void PacketRail::give_up(const std::string& why) {
    fail(why);
    sink_->on_change();
}

void PacketRail::pace(std::uint64_t bits_per_second) {
    share_.set_rate(bits_per_second);
    if (blocked_) retry();
}

bool PacketRail::may_send() {
    if (sent_ - peer_consumed_ >= terms_.peer_window) {
        hub_->wait(*this);
        return false;
    }
    if (!paced()) [[likely]]
        return true;
    const Time ready_at = std::max(share_.ready_at(), limit_ ? limit_->ready_at() : Time{});
    const bool ready = hub_->platform().now() >= ready_at;
    if (!ready) hub_->wait(*this, ready_at);
    return ready;
}

std::size_t PacketRail::burst(std::size_t bytes) const {
    return share_.burst(limit_ ? limit_->burst(bytes) : bytes);
}

void PacketRail::charge(std::size_t bytes) {
    if (!paced()) [[likely]]
        return;
    const Time now = hub_->platform().now();
    share_.charge(now, bytes);
    if (limit_) limit_->charge(now, bytes);
}

std::byte* PacketRail::open_packet(PacketKind kind, std::size_t body_bytes) {
    std::byte* memory = reserve(sizeof(PacketHeader) + body_bytes);
    if (memory == nullptr) {
        hub_->wait(*this);
        return nullptr;
    }
    const PacketHeader header{terms_.peer_token, consumed_, kind, static_cast<std::uint8_t>(sent_),
                              static_cast<std::uint16_t>(body_bytes)};
    std::memcpy(memory, &header, sizeof header);
    told_ = consumed_;
    if (kind >= PacketKind::bytes) ++sent_;
    return memory + sizeof header;
}

std::size_t PacketRail::write(std::span<const ConstBytes> pieces) {
    std::size_t total = 0, written = 0;
    for (const ConstBytes piece : pieces) total += piece.size();
    ConstBytes piece;
    while (written < total && may_send()) {
        const std::size_t size =
            std::min(total - written, terms_.largest_packet - sizeof(PacketHeader));
        std::byte* body = open_packet(PacketKind::bytes, size);
        if (body == nullptr) break;
        for (std::size_t filled = 0; filled < size;) {
            if (piece.empty()) piece = std::exchange(pieces, pieces.subspan(1)).front();
            const std::size_t part = std::min(piece.size(), size - filled);
            copy_bytes(body + filled, piece.data(), part);
            piece = piece.subspan(part);
            filled += part;
        }
        commit(sizeof(PacketHeader) + size);
        charge(size);
        written += size;
    }
    submit();
    return written;
}

std::size_t PacketRail::post_fragment(Header header, ConstBytes payload) {
    const std::size_t most =
        std::max(copied_frame_bytes, terms_.largest_packet - sizeof(PacketHeader)) - sizeof(Header);
    return ByteRail::post_fragment(header, payload.first(std::min(payload.size(), most)));
}

/// Sends what needs no credit: the proof, and credits that no other packet has carried.
void PacketRail::flush() {
    const PacketKind kind = owes_credit() ? PacketKind::credit : owed_;
    if (kind == PacketKind{}) [[likely]]
        return;
    // A path that passes only short packets must not pass the proof.
    const std::size_t size = kind < PacketKind::confirm ? std::min(terms_.mtu, body_limit) : 0;
    std::byte* body = open_packet(kind, size);
    if (body == nullptr) return;
    std::memset(body, 0, size);
    commit(sizeof(PacketHeader) + size);
    submit();
    owed_ = {};
    if (kind != PacketKind::confirm) return;
    proven_ = true;
    sink_->on_change();
}

void PacketRail::retry() {
    if (!failure().empty()) return;
    resume();
    flush();
    if (!blocked_) sink_->on_change();
}

void PacketRail::on_packet(const PacketHeader& header, ConstBytes body) {
    if (!failure().empty()) return;
    if (header.number != static_cast<std::uint8_t>(consumed_) ||
        header.length != static_cast<std::uint16_t>(body.size()))
        return give_up("the device has repeated or lost a part of a packet");
    if (header.consumed - peer_consumed_ > sent_ - peer_consumed_)
        return give_up("the peer returned credit that it never had");
    peer_consumed_ = header.consumed;
    if (!proven_) [[unlikely]]
        return on_proof(header.kind);

    if (header.kind == PacketKind::credit) return;
    ++consumed_;
    if (header.kind == PacketKind::bytes) [[likely]] {
        take(body);
    } else if (header.kind == PacketKind::placed && body.size() == sizeof(Header) &&
               Header::read(body.data()).kind == FrameKind::fragment) {
        sink_->on_landed(Header::read(body.data()));
    } else {
        fail("the peer sent a malformed packet");
    }
    if (owes_credit() || !failure().empty()) sink_->on_change();
}

void PacketRail::on_proof(PacketKind kind) {
    if (kind != awaited_ || owed_ != PacketKind{})
        return give_up("the peer sent a packet before its proof");
    awaited_ = PacketKind::confirm;
    proven_ = kind == PacketKind::confirm;
    if (proven_) return sink_->on_change();
    owed_ = kind == PacketKind::hello ? PacketKind::welcome : PacketKind::confirm;
    flush();
}

void PacketRail::take(ConstBytes bytes) {
    const auto next = [&](std::size_t most) {
        const std::size_t size = std::min(most, bytes.size());
        return std::exchange(bytes, bytes.subspan(size)).first(size);
    };
    while (!bytes.empty() && failure().empty()) {
        if (fragment_) {
            land(next(fragment_->length - fragment_read_));
        } else if (partial_.empty()) {
            const ConstBytes rest = bytes.subspan(parse(bytes));
            partial_.assign(rest.begin(), rest.end());
            return;
        } else {
            const std::size_t whole = partial_.size() < sizeof(Header)
                                          ? sizeof(Header)
                                          : Header::read(partial_.data()).frame_bytes();
            const ConstBytes part = next(whole - partial_.size());
            partial_.insert(partial_.end(), part.begin(), part.end());
            if (parse(partial_) != 0) partial_.clear();
        }
    }
}

}  // namespace shunt::runtime

#include "sim/psm/context.hpp"

#include <rdma/fi_errno.h>

#include "sim/psm/adapters.hpp"

namespace shunt::sim::psm {

namespace {

constexpr std::size_t longest_eager = 64'000, frame_payload = 2048, frame_overhead = 56;
constexpr Duration first_patience = 20ms, longest_patience = 640ms;

}  // namespace

struct Frame {
    enum class Kind : std::uint8_t { message, announcement, fetch, data, acknowledgement };

    Kind kind{};
    /// The sender's number for the message.
    std::uint64_t send = 0, tag = 0;
    std::shared_ptr<const runtime::Blob> payload{};
    std::uint64_t from = 0, to = 0, sequence = 0;
    /// When its latest copy left the port.
    Time departed = never;

    std::size_t size() const { return payload ? payload->size() : 0; }
};

namespace {

using Kind = Frame::Kind;

class FramePacket final : public Packet {
public:
    FramePacket(Adapters& adapters, const Frame& frame, std::weak_ptr<Frame> original)
        : adapters_(adapters),
          frame_(std::make_shared<const Frame>(frame)),
          original_(std::move(original)) {}

    void departed() override {
        if (const auto original = original_.lock()) original->departed = adapters_.scheduler.now();
    }
    void arrived() override {
        if (Context* context = adapters_.find(frame_->to)) context->inbox.push_back(frame_);
    }
    std::size_t wire_bytes() const override {
        return payload_bytes + (payload_bytes / frame_payload + 1) * frame_overhead;
    }

private:
    Adapters& adapters_;
    std::shared_ptr<const Frame> frame_;
    std::weak_ptr<Frame> original_;
};

std::shared_ptr<const runtime::Blob> copy_of(ConstBytes bytes) {
    return std::make_shared<const runtime::Blob>(bytes.begin(), bytes.end());
}

bool matches(std::uint64_t tag, std::uint64_t wanted, std::uint64_t ignored) {
    return (tag | ignored) == (wanted | ignored);
}

}  // namespace

Context::Channel& Context::channel(std::uint64_t peer) {
    const auto [entry, is_new] = channels_.try_emplace(peer);
    if (is_new) entry->second.path = adapters_.path(adapter, peer);
    return entry->second;
}

void Context::send(std::uint64_t to, std::uint64_t tag, ConstBytes message, void* operation) {
    sends_[++last_send_] = {message, operation};
    if (message.size() > longest_eager) return emit(to, {Kind::announcement, last_send_, tag});
    emit(to, {Kind::message, last_send_, tag, copy_of(message)});
}

void Context::emit(std::uint64_t to, Frame frame) {
    Channel& way = channel(to);
    frame.from = name;
    frame.to = to;
    frame.sequence = way.sent++;
    const auto kept = std::make_shared<Frame>(std::move(frame));
    way.unacknowledged[kept->sequence] = {kept, first_patience};
    owing_.insert(to);
    transmit(*kept, kept);
}

void Context::transmit(const Frame& frame, const std::shared_ptr<Frame>& original) {
    const Path* path = channel(frame.to).path;
    if (path == nullptr || adapters_.find(name) == nullptr) return;
    const auto packet = std::make_shared<FramePacket>(adapters_, frame, original);
    packet->path = path;
    packet->payload_bytes = frame.size();
    packet->carrier = Carrier::ofi;
    adapters_.fabric.send(packet, frame.kind == Kind::acknowledgement);
}

void Context::progress() {
    for (; !inbox.empty(); inbox.pop_front()) on_frame(inbox.front());
    const Time now = adapters_.scheduler.now();
    std::erase_if(owing_, [&](std::uint64_t peer) {
        auto& waiting = channel(peer).unacknowledged;
        for (auto& [sequence, entry] : waiting) {
            if (runtime::after(entry.frame->departed, entry.patience) > now) continue;
            entry.frame->departed = never;
            entry.patience = std::min(2 * entry.patience, longest_patience);
            transmit(*entry.frame, entry.frame);
        }
        return waiting.empty();
    });
}

void Context::on_frame(const std::shared_ptr<const Frame>& frame) {
    Channel& way = channel(frame->from);
    if (frame->kind == Kind::acknowledgement) {
        const auto entry = way.unacknowledged.extract(frame->sequence);
        const Frame* sent = entry ? entry.mapped().frame.get() : nullptr;
        if (sent == nullptr || !sent->payload) return;
        fi_cq_err_entry completion{};
        completion.op_context = sends_.extract(sent->send).mapped().operation;
        completion.flags = FI_SEND | FI_TAGGED;
        if (completion.op_context != nullptr) completions.push_back(completion);
        return;
    }
    transmit({.kind = Kind::acknowledgement,
              .from = name,
              .to = frame->from,
              .sequence = frame->sequence},
             nullptr);
    if (frame->sequence >= way.expected) way.early[frame->sequence] = frame;
    while (const auto next = way.early.extract(way.expected)) {
        ++way.expected;
        obey(next.mapped());
    }
}

void Context::obey(const std::shared_ptr<const Frame>& frame) {
    if (frame->kind == Kind::fetch) {
        emit(frame->from,
             {Kind::data, frame->send, frame->tag, copy_of(sends_.at(frame->send).message)});
    } else if (frame->kind == Kind::data) {
        land(fetching_.extract({frame->from, frame->send}).mapped(), *frame);
    } else {
        const auto receive = std::ranges::find_if(posted_, [&](const Receive& candidate) {
            return matches(frame->tag, candidate.tag, candidate.ignored);
        });
        if (receive == posted_.end()) return unexpected_.push_back(frame);
        match(*receive, *frame);
        posted_.erase(receive);
    }
}

void Context::receive(Bytes buffer, std::uint64_t tag, std::uint64_t ignored, void* operation) {
    const Receive receive{buffer, tag, ignored, operation};
    const auto message = std::ranges::find_if(
        unexpected_, [&](const auto& frame) { return matches(frame->tag, tag, ignored); });
    if (message == unexpected_.end()) return posted_.push_back(receive);
    match(receive, **message);
    unexpected_.erase(message);
}

void Context::match(const Receive& receive, const Frame& message) {
    if (message.kind == Kind::message) return land(receive, message);
    fetching_.emplace(std::pair(message.from, message.send), receive);
    emit(message.from, {Kind::fetch, message.send, message.tag});
}

void Context::land(const Receive& receive, const Frame& data) {
    fi_cq_err_entry& completion = completions.emplace_back();
    completion.op_context = receive.operation;
    completion.flags = FI_RECV | FI_TAGGED;
    completion.len = std::min(data.size(), receive.buffer.size());
    completion.tag = data.tag;
    completion.err = completion.len < data.size() ? FI_ETRUNC : 0;
    std::copy_n(data.payload->data(), completion.len, receive.buffer.data());
}

void Context::for_each_peer(const std::function<void(const Path&, std::uint64_t)>& visit) const {
    for (const auto& [peer, way] : channels_) {
        std::uint64_t bytes = 0;
        for (const auto& [sequence, entry] : way.unacknowledged) bytes += entry.frame->size();
        if (way.path != nullptr) visit(*way.path, bytes);
    }
}

}  // namespace shunt::sim::psm

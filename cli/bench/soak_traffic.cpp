#include "cli/bench/soak_traffic.hpp"

#include <array>
#include <optional>

#include "cli/bench/arrivals.hpp"
#include "cli/bench/soak_message.hpp"

namespace shunt::cli {
namespace {

/// Each pair has a flow on either lane. The lane is the tag, and the sequence number is the
/// `.data`. One lane is received by name into fixed buffers, the other from any peer into
/// buffers that shunt resizes. A flow ends with an empty message that has `last_bit` in its tag.
constexpr Tag named_lane = 0, any_lane = 1, last_bit = 2;
/// The requests that a flow keeps under way.
constexpr std::size_t window = 8;
constexpr std::size_t max_errors = 4, max_kept_buffer = 32 << 10;

struct Slot {
    /// Large buffers are not kept, or every slot of every flow would come to hold one.
    void resize(std::size_t size) {
        if (buffer.capacity() > max_kept_buffer) buffer = std::vector<std::byte>();
        buffer.resize(size);
    }

    std::vector<std::byte> buffer;
    Request request;
};

using Window = std::array<Slot, window>;

/// What this rank knows of the traffic from one peer.
struct Sender {
    std::array<Arrivals, 2> arrivals;
    std::optional<Time> last_delivery;
    /// Whether more is to come on `any_lane`.
    bool open = false;
};

class Traffic {
public:
    Traffic(Endpoint& self, Duration length, Duration patience)
        : self_(self), stop_(self.now() + length), give_up_(stop_ + patience) {
        senders_.resize(self.size());
        tally_.done_to.resize(self.size());
        tally_.delivered_from.resize(self.size());
    }

    SoakTally run() {
        for (Peer peer = 0; peer < self_.size(); ++peer) {
            if (peer == self_.rank() && self_.size() > 1) continue;
            senders_[peer].open = true;
            ++open_senders_;
            self_.spawn(receive_named(peer));
            self_.spawn(send_flow(peer, named_lane));
            self_.spawn(send_flow(peer, any_lane));
        }
        self_.spawn(receive_any());
        self_.run();
        tally_.stats = self_.stats();
        return tally_;
    }

private:
    Duration time_left() const { return std::max(give_up_ - self_.now(), Duration(1)); }

    void note_error(const Status& status) {
        if (tally_.errors.size() < max_errors) tally_.errors.push_back(status.message());
    }

    Task<> send_flow(Peer to, Tag lane) {
        Window slots;
        bool healthy = true;
        for (std::uint64_t sequence = 0, under_way = 0; under_way > 0 || sequence == 0;
             ++sequence) {
            Slot& slot = slots[sequence % window];
            if (slot.request.valid()) {
                const Status status = co_await slot.request;
                slot.request = {};
                --under_way;
                healthy &= count_send(to, status);
            }
            if (sequence >= window && (!healthy || self_.now() >= stop_)) continue;
            start_send(slot, to, lane, sequence);
            ++under_way;
        }
        const SendOptions options{.timeout = time_left()};
        const Status status = co_await self_.send(to, lane | last_bit, ConstBytes{}, options);
        if (healthy && !status.ok()) note_error(status);
    }

    void start_send(Slot& slot, Peer to, Tag lane, std::uint64_t sequence) {
        const SoakMessage message(self_.rank(), to, lane, sequence);
        slot.resize(message.size());
        message.write(slot.buffer);
        // A small send is done at once, so only a synchronous one holds the sender to its window.
        slot.request = self_.send(
            to, lane, bytes(slot.buffer),
            {.data = sequence, .synchronous = sequence % window == 0, .timeout = time_left()});
        ++tally_.sent;
    }

    bool count_send(Peer to, const Status& status) {
        ++(status.ok() ? tally_.done_to[to] : tally_.failed);
        if (!status.ok()) note_error(status);
        return status.ok();
    }

    Task<> receive_named(Peer from) {
        Window slots;
        const auto post = [&](std::uint64_t sequence) {
            Slot& slot = slots[sequence % window];
            slot.resize(SoakMessage(from, self_.rank(), named_lane, sequence).size());
            slot.request = self_.recv(from, named_lane, bytes(slot.buffer),
                                      {.ignore = last_bit, .timeout = time_left()});
        };
        for (std::uint64_t sequence = 0; sequence < window; ++sequence) post(sequence);
        for (std::uint64_t sequence = 0;; ++sequence) {
            Slot& slot = slots[sequence % window];
            const Status status = co_await slot.request;
            if (!arrived(status)) {
                note_error(status);
                close_sender(from);
                co_return;
            }
            if ((status.tag & last_bit) != 0) co_return;
            check(status, named_lane, slot.buffer);
            post(sequence + window);
        }
    }

    Task<> receive_any() {
        const auto post = [&](Slot& slot) {
            slot.resize(0);
            slot.request = self_.recv(
                any_peer, any_lane, slot.buffer,
                {.ignore = last_bit, .max_size = SoakMessage::max_size, .timeout = time_left()});
        };
        for (Slot& slot : any_slots_) post(slot);
        for (std::size_t turn = 0, failures = 0; open_senders_ > 0; ++turn) {
            Slot& slot = any_slots_[turn % window];
            const Status status = co_await slot.request;
            if (!arrived(status)) {
                if (status.error != Errc::cancelled) note_error(status);
                // A sender that dies fails at most the receives that its window had matched.
                if (status.peer < 0 || ++failures > window * senders_.size()) co_return;
            } else if ((status.tag & last_bit) != 0) {
                close_sender(status.peer);
            } else {
                check(status, any_lane, slot.buffer);
            }
            if (open_senders_ > 0) post(slot);
        }
    }

    void close_sender(Peer peer) {
        if (std::exchange(senders_.at(peer).open, false) && --open_senders_ == 0)
            for (Slot& slot : any_slots_) slot.request.cancel();
    }

    static bool arrived(const Status& status) {
        return status.ok() || status.error == Errc::truncated;
    }

    void check(const Status& status, Tag lane, ConstBytes buffer) {
        Sender& sender = senders_.at(status.peer);
        const Time now = self_.now();
        const std::chrono::duration<double> gap = now - sender.last_delivery.value_or(now);
        tally_.longest_stall_seconds = std::max(tally_.longest_stall_seconds, gap.count());
        sender.last_delivery = now;

        const Arrivals::Kind kind = sender.arrivals[lane].record(status.data);
        ++(kind == Arrivals::Kind::duplicated ? tally_.duplicated
                                              : tally_.delivered_from[status.peer]);
        if (kind == Arrivals::Kind::reordered) ++tally_.reordered;
        const SoakMessage expected(status.peer, self_.rank(), lane, status.data);
        if (status.size > buffer.size() || !expected.matches(buffer.first(status.size)))
            ++tally_.corrupted;
    }

    Endpoint& self_;
    Time stop_, give_up_;
    std::vector<Sender> senders_;
    int open_senders_ = 0;
    Window any_slots_;
    SoakTally tally_;
};

}  // namespace

SoakTally exchange_soak_traffic(Endpoint& self, Duration length, Duration patience) {
    return Traffic(self, length, patience).run();
}

}  // namespace shunt::cli

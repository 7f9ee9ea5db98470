// How a send queue's packets leave, are acknowledged, and are sent again.
#include "sim/rdma/holdings.hpp"
#include "sim/rdma/queue_pair.hpp"

namespace shunt::sim::rdma {

namespace {

/// On a slow path segments are shorter, so that none outlasts a timeout.
constexpr std::uint64_t largest_segment = 32 << 10, segments_per_second = 4000;
constexpr int endless_rnr_retries = 7;

Duration rnr_wait(int code) {
    if (code == 0) code = 32;
    return code == 1 ? 10us : (code % 2 == 0 ? 10us : 15us) * (1 << (code / 2));
}

}  // namespace

Requester::Requester(QueuePair& pair)
    : pair_(pair), scheduler_(pair.device.devices.scheduler), slots_{pair.capacity.max_send_wr} {}

void Requester::start(std::uint32_t psn) {
    acknowledged_ = next_ = departed_ = highest_ = end_ = psn;
}

std::size_t Requester::mtu() const {
    return mtu_bytes(pair_.connected() ? pair_.attributes.path_mtu : pair_.port->active_mtu());
}

Work& Requester::work_at(std::uint64_t psn) {
    return *std::ranges::upper_bound(works_, psn, {}, &Work::end_psn);
}

void Requester::pump() {
    if (works_.empty()) return;
    if (works_.front().error != IBV_WC_SUCCESS) return fail(works_.front().error);
    if (queued_ || next_ == end_) return;
    if (scheduler_.now() < held_until_) return scheduler_.set(release_, held_until_);
    const Work& work = work_at(next_);
    if (work.error != IBV_WC_SUCCESS) return;
    const std::shared_ptr<const Route> address = work.address.lock();
    if (!pair_.connected() && !address) {
        owner_->misuse("it destroyed an address handle before its datagram had left");
        return fail(IBV_WC_LOC_QP_OP_ERR);
    }
    const Route& route = address ? *address : pair_.route;
    const std::uint64_t most_bytes =
        std::min(largest_segment, route.path->bits_per_second() / 8 / segments_per_second);

    const auto segment = std::make_shared<Segment>();
    segment->header = work.header;
    segment->psn = next_;
    segment->offset = (next_ - work.first_psn) * mtu();
    segment->packets = std::clamp<std::uint64_t>(most_bytes / mtu(), 1, work.end_psn - next_);
    segment->sender = weak_from_this();
    segment->round = round_;
    segment->fault = work.fault;
    next_ += segment->packets;
    queued_ = true;
    segment->send(route, std::min(segment->packets * mtu(), work.header.length - segment->offset),
                  mtu());
}

bool Requester::load(Segment& segment) {
    queued_ = false;
    const std::uint64_t end = segment.psn + segment.packets;
    const bool sent = segment.round == round_ && end > acknowledged_ && read(segment);
    if (sent) {
        departed_ = end;
        highest_ = std::max(highest_, end);
        pace(segment);
        if (!pair_.connected()) acknowledge(end);
        if (!timeout_.pending()) arm();
    }
    pump();
    return sent;
}

bool Requester::read(Segment& segment) {
    Work& work = work_at(segment.psn);
    if (work.inlined) {
        const ConstBytes part =
            ConstBytes(*work.inlined).subspan(segment.offset, segment.payload_bytes);
        segment.data.assign(part.begin(), part.end());
        return true;
    }
    segment.data.resize(segment.payload_bytes);
    if (pair_.device.gather(pair_.domain, work.pieces, segment.offset, segment.data)) return true;
    work.error = IBV_WC_LOC_PROT_ERR;
    next_ = std::max(segment.psn, acknowledged_);
    return false;
}

void Requester::pace(const Segment& segment) {
    const DevicePort& port = *pair_.port;
    const std::uint64_t rate = bits_per_second_of(segment.route.vector.static_rate).value_or(0);
    if (port.ethernet() || rate == 0 || rate >= port.signalling_bits_per_second()) return;
    const Duration at_full_rate(segment.wire_bytes() * 8'000'000'000 /
                                port.adapter.nominal_bits_per_second);
    const Duration gap(at_full_rate.count() * (port.signalling_bits_per_second() / 1000) /
                       (rate / 1000));
    // A segment stands for many packets, so the time that it waited for its turn is made up.
    held_until_ = std::max(held_until_, scheduler_.now() - gap) + gap;
}

void Requester::acknowledge(std::uint64_t psn) {
    if (psn == acknowledged_) return;
    acknowledged_ = psn;
    next_ = std::max(next_, psn);
    retries_ = rnr_retries_ = 0;
    while (!works_.empty() && works_.front().end_psn <= psn) complete(IBV_WC_SUCCESS);
    arm();
}

void Requester::take(const Answer& answer) {
    const std::uint64_t psn = acknowledged_ + ((answer.psn - acknowledged_) & psn_mask);
    if (psn > highest_ || (psn == highest_ && answer.kind != Answer::Kind::ack)) return;
    acknowledge(psn);
    if (answer.kind == Answer::Kind::error) return fail(answer.error);
    if (answer.kind == Answer::Kind::gap) return retry();
    if (answer.kind == Answer::Kind::not_ready) {
        const int limit = pair_.attributes.rnr_retry;
        if (limit != endless_rnr_retries && ++rnr_retries_ > limit)
            return fail(IBV_WC_RNR_RETRY_EXC_ERR);
        retries_ = 0;
        held_until_ = scheduler_.now() + rnr_wait(answer.rnr_timer);
        rewind();
    }
    pump();
}

void Requester::retry() {
    if (++retries_ > pair_.attributes.retry_cnt) return fail(IBV_WC_RETRY_EXC_ERR);
    rewind();
    pump();
}

void Requester::rewind() {
    next_ = departed_ = acknowledged_;
    ++round_;
    timeout_.cancel();
}

void Requester::arm() {
    const int code = pair_.attributes.timeout;
    const bool waits = departed_ > acknowledged_ && code != 0;
    scheduler_.set(timeout_, waits ? scheduler_.now() + 4096ns * (std::int64_t{1} << code) : never);
}

}  // namespace shunt::sim::rdma

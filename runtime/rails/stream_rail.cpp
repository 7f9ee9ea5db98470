#include "runtime/rails/stream_rail.hpp"

#include <algorithm>
#include <utility>

namespace shunt::runtime {

namespace {

constexpr std::size_t smallest_buffer = 8 << 10, largest_buffer = 256 << 10;
/// After a fragment, another is likely. A short read keeps its payload out of the buffer.
constexpr std::size_t peek_bytes = 1 << 10;

}  // namespace

StreamRail::StreamRail(std::unique_ptr<Stream> stream)
    : Rail({.lossless = false, .eager_limit = envelope_payload_limit}),
      stream_(std::move(stream)) {}

std::size_t StreamRail::write(std::span<const ConstBytes> pieces) {
    const IoResult result = stream_->write(pieces);
    if (result.error) fail(result.error.message());
    return result.bytes;
}

void StreamRail::write_frame(ConstBytes head, ConstBytes tail) {
    const std::array pieces{head, tail};
    const std::size_t written = write(std::span(pieces).first(tail.empty() ? 1 : 2));
    const std::size_t of_head = std::min(written, head.size());
    spill_ = Blob(head.begin() + static_cast<std::ptrdiff_t>(of_head), head.end());
    pinned_ = tail.subspan(written - of_head);
    blocked_ = !spill_.empty() || !pinned_.empty();
}

bool StreamRail::post(const Header& header, const std::byte* payload) {
    if (blocked_) return false;
    write_frame(header.bytes(), {payload, header.length});
    unpin(pinned_transfer_);
    return true;
}

std::size_t StreamRail::post_frames(ConstBytes frames) {
    if (blocked_) return 0;
    const std::size_t written = write({&frames, 1});
    if (written == frames.size()) return written;
    blocked_ = true;
    std::size_t taken = 0;
    while (taken < written) taken += Header::read(&frames[taken]).frame_bytes();
    spill_.assign(frames.data() + written, frames.data() + taken);
    return taken;
}

std::size_t StreamRail::post_fragment(Header header, ConstBytes payload) {
    if (blocked_) return 0;
    header.length = static_cast<std::uint32_t>(payload.size());
    pinned_transfer_ = header.tag;
    write_frame(header.bytes(), payload);
    return payload.size();
}

void StreamRail::unpin(std::uint64_t transfer) {
    if (transfer != pinned_transfer_) return;
    spill_.insert(spill_.end(), pinned_.begin(), pinned_.end());
    pinned_ = {};
}

void StreamRail::on_ready(const Readiness& readiness) {
    if (!readiness.writable) return;
    blocked_ = false;
    if (!spill_.empty() || !pinned_.empty()) write_frame(spill_, pinned_);
}

std::size_t StreamRail::read(Bytes into) {
    const IoResult result = stream_->read(into);
    if (result.error) fail(result.error.message());
    return result.bytes;
}

std::size_t StreamRail::poll() { return fragment_ ? read_fragment() : read_frames(); }

std::size_t StreamRail::read_fragment() {
    Bytes place = sink_->landing(*fragment_, fragment_read_);
    if (place.empty()) {
        reserve(largest_buffer);
        place = {buffer_.get(), capacity_};
    }
    const std::size_t size =
        read(place.first(std::min(place.size(), fragment_->length - fragment_read_)));
    advance_fragment(size);
    return size;
}

void StreamRail::advance_fragment(std::size_t bytes) {
    fragment_read_ += bytes;
    if (fragment_read_ < fragment_->length) return;
    expect_fragment_ = true;
    sink_->on_landed(*std::exchange(fragment_, std::nullopt));
}

void StreamRail::land(ConstBytes bytes) {
    while (!bytes.empty()) {
        const Bytes place = sink_->landing(*fragment_, fragment_read_);
        const std::size_t size =
            place.empty() ? bytes.size() : std::min(place.size(), bytes.size());
        if (!place.empty()) std::memcpy(place.data(), bytes.data(), size);
        bytes = bytes.subspan(size);
        advance_fragment(size);
    }
}

std::size_t StreamRail::read_frames() {
    if (capacity_ == 0) reserve(smallest_buffer);
    const std::size_t room =
        expect_fragment_ ? std::min(peek_bytes, capacity_ - end_) : capacity_ - end_;
    const std::size_t size = read({buffer_.get() + end_, room});
    if (size == 0) return 0;
    expect_fragment_ = false;
    end_ += size;
    const bool filled = end_ == capacity_;
    parse();
    if (begin_ == end_) begin_ = end_ = 0;
    if (filled) reserve(largest_buffer);
    return size;
}

void StreamRail::parse() {
    while (end_ - begin_ >= sizeof(Header) && failure().empty()) {
        const Header header = Header::read(&buffer_[begin_]);
        const std::byte* payload = buffer_.get() + begin_ + sizeof header;
        const bool is_fragment = header.kind == FrameKind::fragment;
        if (header.length > (is_fragment ? fragment_payload_limit : envelope_payload_limit)) {
            fail("the peer sent a frame that is too long");
        } else if (header.frame_bytes() <= end_ - begin_) {
            begin_ += header.frame_bytes();
            sink_->on_frame(header, payload);
        } else if (is_fragment) {
            fragment_ = header;
            fragment_read_ = 0;
            land({payload, end_ - begin_ - sizeof header});
            begin_ = end_;
        } else {
            return;
        }
    }
}

/// Moves the unparsed bytes to the front of a buffer of at least that size.
void StreamRail::reserve(std::size_t bytes) {
    const std::byte* unparsed = buffer_.get() + begin_;
    end_ -= std::exchange(begin_, 0);
    std::unique_ptr<std::byte[]> old;
    if (bytes > capacity_) {
        old = std::exchange(buffer_, std::make_unique_for_overwrite<std::byte[]>(bytes));
        capacity_ = bytes;
    }
    if (end_ != 0) std::memmove(buffer_.get(), unparsed, end_);
}

}  // namespace shunt::runtime

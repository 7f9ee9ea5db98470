#pragma once

#include "runtime/rails/rail.hpp"

namespace shunt::runtime {

/// Frames over a byte stream: TCP, or a program's own transport.
class StreamRail final : public Rail {
public:
    explicit StreamRail(std::unique_ptr<Stream> stream);

    bool post(const Header& header, const std::byte* payload) override;
    std::size_t post_frames(ConstBytes frames) override;
    std::size_t post_fragment(Header header, ConstBytes payload) override;
    void unpin(std::uint64_t transfer) override;

    std::size_t poll() override;
    int fd() const override { return stream_->fd(); }
    void on_ready(const Readiness& readiness) override;

private:
    /// Writes what it can. The rest of `head` is copied, and the rest of `tail` is pinned.
    void write_frame(ConstBytes head, ConstBytes tail);
    std::size_t write(std::span<const ConstBytes> pieces);
    std::size_t read(Bytes into);
    std::size_t read_fragment();
    std::size_t read_frames();
    void parse();
    void land(ConstBytes bytes);
    void advance_fragment(std::size_t bytes);
    void reserve(std::size_t bytes);

    std::unique_ptr<Stream> stream_;

    // The unwritten rest of one frame, which must go out before any other: spill, then pinned.
    Blob spill_;
    ConstBytes pinned_;
    std::uint64_t pinned_transfer_ = 0;

    // Bytes read and not yet parsed. The buffer grows with the traffic.
    std::unique_ptr<std::byte[]> buffer_;
    std::size_t capacity_ = 0, begin_ = 0, end_ = 0;

    // The fragment whose payload is being read straight into place.
    std::optional<Header> fragment_;
    std::size_t fragment_read_ = 0;
    bool expect_fragment_ = false;
};

}  // namespace shunt::runtime

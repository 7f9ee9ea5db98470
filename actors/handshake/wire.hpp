#pragma once

#include "actors/system/reactor.hpp"
#include "runtime/support/codec.hpp"

namespace shunt::actors {

/// Control messages over a stream, each behind its 32-bit length. It reads no byte beyond a
/// message, so the stream can go on to carry frames.
class Wire {
public:
    /// What a stranger may make us hold, and what a peer may.
    static constexpr std::size_t stranger_limit = 4 << 10, peer_limit = 64 << 20;

    /// `notify` is called when `receive` should be. Throws `Error`.
    Wire(runtime::Platform& platform, Reactor& reactor, std::unique_ptr<Stream> stream,
         std::function<void()> notify);

    void redirect(std::function<void()> notify) { watch_->redirect(std::move(notify)); }
    void trust() { limit_ = peer_limit; }

    /// A failure shows in `receive`, after whatever the peer had sent.
    void send(const runtime::Blob& message);
    /// For a Unix socket on which nothing waits to be written.
    void send(const runtime::Blob& message, std::span<const int> descriptors);
    /// Also writes what had to wait. Descriptors that come along are added to `passed`.
    std::optional<runtime::Blob> receive(std::vector<runtime::Descriptor>* passed = nullptr);

    const std::error_code& error() const { return error_; }
    /// Writes what had to wait. Returns whether nothing is left.
    bool flush();
    int fd() const { return stream_->fd(); }

    /// Ends the wire's use of the stream.
    std::unique_ptr<Stream> release();

private:
    bool fill(std::size_t size, std::vector<runtime::Descriptor>* passed);

    runtime::Platform& platform_;
    std::unique_ptr<Stream> stream_;
    std::optional<Reactor::Watch> watch_;
    runtime::Blob outgoing_, incoming_;
    std::optional<std::uint32_t> length_;
    std::size_t limit_ = stranger_limit;
    std::error_code error_;
};

}  // namespace shunt::actors

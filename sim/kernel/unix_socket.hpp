#pragma once

#include <utility>

#include "sim/kernel/byte_queue.hpp"

namespace shunt::sim {

/// One end of a connection inside a host.
class UnixSocket final : public File {
public:
    static std::array<std::shared_ptr<UnixSocket>, 2> make_pair() {
        std::array ends{std::make_shared<UnixSocket>(), std::make_shared<UnixSocket>()};
        ends[0]->peer_ = ends[1].get();
        ends[1]->peer_ = ends[0].get();
        return ends;
    }

    bool is_socket() const override { return true; }
    bool readable() override { return peer_ == nullptr || incoming_.size() > 0; }
    bool writable() override { return peer_ == nullptr || peer_->incoming_.size() < buffer_bytes; }

    IoResult read(Bytes into, Files& passed) override {
        const std::size_t size = incoming_.pop(into, passed);
        if (peer_ == nullptr) return size == 0 ? broken() : IoResult{size};
        if (size > 0) peer_->changed();
        return {size};
    }

    IoResult write(std::span<const ConstBytes> pieces, const Files& passed) override {
        if (peer_ == nullptr) return {0, failure(std::errc::broken_pipe)};
        ByteQueue& queue = peer_->incoming_;
        const std::size_t size = queue.push(pieces, buffer_bytes - queue.size(), passed).size();
        peer_->changed();
        return {size};
    }

private:
    static constexpr std::size_t buffer_bytes = 208 << 10;

    void on_close() override {
        if (peer_ == nullptr) return;
        peer_->peer_ = nullptr;
        std::exchange(peer_, nullptr)->changed();
    }

    UnixSocket* peer_ = nullptr;
    ByteQueue incoming_;
};

}  // namespace shunt::sim

#pragma once

#include "actors/job/contact.hpp"
#include "runtime/engine/messages.hpp"

namespace shunt::actors {

using Nonce = std::array<std::byte, 16>;

/// A rail's way, as one end sees it.
struct Path {
    std::string transport{}, port{}, remote_port{};
    std::string address{}, remote_address{};
    double payload_gbps = 0;
    /// For verbs: the handshake to use, and those to try if it fails.
    std::string handshake{};
    std::vector<std::string> other_handshakes{};

    static Path of(const RailInfo& info) {
        return {info.transport,      info.port,         info.remote_port, info.address,
                info.remote_address, info.payload_gbps, info.handshake,   info.other_handshakes};
    }
    RailInfo info() const {
        return {.transport = transport,
                .port = port,
                .remote_port = remote_port,
                .address = address,
                .remote_address = remote_address,
                .handshake = handshake,
                .payload_gbps = payload_gbps};
    }
    Path mirrored() const {
        return {transport, remote_port, port, remote_address, address, payload_gbps, handshake};
    }
    bool same_way(const Path& other) const {
        return transport == other.transport && port == other.port &&
               remote_port == other.remote_port;
    }
    bool is_shm() const { return transport == "shm"; }
    /// Whether it is set up over the control channel, not over a stream of its own.
    bool on_device() const { return transport == "verbs" || transport == "ofi"; }

    bool operator==(const Path&) const = default;
    static auto fields(auto& self) {
        return std::tie(self.transport, self.port, self.remote_port, self.address,
                        self.remote_address, self.payload_gbps, self.handshake);
    }
};

enum class Purpose : std::uint8_t { join, control, rail };

/// Who dials, and what for.
struct Introduction {
    Purpose purpose{};
    Contact contact{};
    /// The locator of the dialler's rank 0, and its place in that job.
    Locator job = 0;
    Peer rank = 0;
    int job_size = 1;
    /// Each end gives a connection a random number. They tell a restarted or forgetful peer from
    /// the one that we know. `yours` is 0 on first contact.
    std::uint64_t mine = 0, yours = 0;
    runtime::RailId rail = 0;
    Path path{};

    static auto fields(auto& self) {
        return std::tie(self.purpose, self.contact, self.job, self.rank, self.job_size, self.mine,
                        self.yours, self.rail, self.path);
    }
};

/// The acceptor's decision on a dialler that has proved itself.
struct Admission {
    /// Why not. Empty to let it in.
    std::string refusal{};
    /// The acceptor's number for the connection.
    std::uint64_t connection = 0;

    static auto fields(auto& self) { return std::tie(self.refusal, self.connection); }
};

}  // namespace shunt::actors

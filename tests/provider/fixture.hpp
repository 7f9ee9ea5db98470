// Reaches the provider as a program does: through libfabric alone.
#pragma once

#include <rdma/fi_cm.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_tagged.h>

#include <catch2/catch.hpp>
#include <cstring>
#include <thread>

#include "tests/support/process.hpp"

namespace shunt::test {

using Info = std::unique_ptr<fi_info, decltype(&fi_freeinfo)>;
using Name = std::array<char, 64>;
using Text = std::string;

/// Too long to go before its match on any transport.
inline constexpr std::size_t long_size = 300'000;

inline Text text_of(std::size_t size, std::size_t seed = 0) {
    Text text(size, '\0');
    for (std::size_t i = 0; i < size; ++i) text[i] = static_cast<char>('a' + (i * 7 + seed) % 23);
    return text;
}

inline Info blank_hints() {
    ::setenv("FI_PROVIDER_PATH", SHUNT_LIB_DIR, 1);
    ::setenv("FI_PROVIDER", "shunt", 1);
    return {fi_allocinfo(), fi_freeinfo};
}

/// Null if nothing suits.
inline Info info_for(const fi_info* hints, const char* node = nullptr) {
    fi_info* found = nullptr;
    const int result = fi_getinfo(FI_VERSION(1, 17), node, nullptr, 0, hints, &found);
    REQUIRE((result == 0 || result == -FI_ENODATA));
    return {found, fi_freeinfo};
}

struct Setup {
    /// `shm` or `tcp`.
    Text transport = "shm";
    std::uint64_t caps = FI_MSG | FI_TAGGED | FI_DIRECTED_RECV | FI_SOURCE;
    std::uint64_t bind_flags = 0, op_flags = 0;
    fi_threading threading = FI_THREAD_DOMAIN;
    fi_cq_format format = FI_CQ_FORMAT_TAGGED;
    fi_wait_obj wait = FI_WAIT_FD;
    bool enabled = true;
};

/// A completion of either kind. `err` is 0 for one that succeeded.
struct Entry : fi_cq_err_entry {
    fi_addr_t source = FI_ADDR_NOTAVAIL;
    Text words{};
};

/// An endpoint, and one of each object that it needs.
struct Node {
    explicit Node(const Setup& setup = {}) {
        const Info hints = blank_hints();
        hints->caps = setup.caps;
        hints->tx_attr->op_flags = hints->rx_attr->op_flags = setup.op_flags;
        hints->domain_attr->threading = setup.threading;
        info = info_for(hints.get());
        REQUIRE(info);
        ::setenv("SHUNT_LOG", "off", 1);
        ::setenv("SHUNT_DISABLE", setup.transport == "shm" ? "" : "shm", 1);
        fi_av_attr vector_attributes{};
        fi_cq_attr queue_attributes{};
        queue_attributes.format = setup.format;
        queue_attributes.wait_obj = setup.wait;
        REQUIRE(fi_fabric(info->fabric_attr, &fabric, nullptr) == 0);
        REQUIRE(fi_domain(fabric, info.get(), &domain, nullptr) == 0);
        REQUIRE(fi_av_open(domain, &vector_attributes, &av, nullptr) == 0);
        REQUIRE(fi_cq_open(domain, &queue_attributes, &cq, nullptr) == 0);
        REQUIRE(fi_endpoint(domain, info.get(), &ep, this) == 0);
        if (!setup.enabled) return;
        REQUIRE(fi_ep_bind(ep, &av->fid, 0) == 0);
        REQUIRE(fi_ep_bind(ep, &cq->fid, FI_TRANSMIT | FI_RECV | setup.bind_flags) == 0);
        REQUIRE(fi_enable(ep) == 0);
    }
    Node(const Node&) = delete;
    ~Node() {
        close_endpoint();
        for (fid* id : {&cq->fid, &av->fid, &domain->fid, &fabric->fid}) CHECK(fi_close(id) == 0);
    }

    void close_endpoint() {
        if (ep != nullptr) CHECK(fi_close(&std::exchange(ep, nullptr)->fid) == 0);
    }

    Name name() const {
        Name name{};
        std::size_t size = name.size();
        REQUIRE((fi_getname(&ep->fid, name.data(), &size) == 0 && size == name.size()));
        return name;
    }

    fi_addr_t insert(const Node& other) const {
        fi_addr_t index = FI_ADDR_NOTAVAIL;
        REQUIRE(fi_av_insert(av, other.name().data(), 1, &index, 0, nullptr) == 1);
        return index;
    }

    /// Waits for the next entry.
    Entry next() const {
        Entry entry{};
        const ssize_t result = fi_cq_sreadfrom(cq, &entry, 1, &entry.source, nullptr, 60'000);
        if (result == 1) return entry;
        REQUIRE(result == -FI_EAVAIL);
        REQUIRE(fi_cq_readerr(cq, &entry, 0) == 1);
        entry.words = fi_cq_strerror(cq, entry.prov_errno, entry.err_data, nullptr, 0);
        return entry;
    }

    bool quiet() const {
        fi_cq_tagged_entry entry{};
        return fi_cq_read(cq, &entry, 1) == -FI_EAGAIN;
    }

    void send(fi_addr_t to, std::uint64_t tag, const Text& text, void* context = nullptr) const {
        REQUIRE(fi_tsend(ep, text.data(), text.size(), nullptr, to, tag, context) == 0);
    }

    /// The buffer is the context.
    void receive(fi_addr_t from, std::uint64_t tag, Text& buffer, std::uint64_t ignore = 0) const {
        REQUIRE(fi_trecv(ep, buffer.data(), buffer.size(), nullptr, from, tag, ignore, &buffer) ==
                0);
    }

    ssize_t send_with(std::uint64_t flags, fi_addr_t to, std::uint64_t tag, Text& text) const {
        const iovec piece{text.data(), text.size()};
        const fi_msg_tagged message{&piece, nullptr, 1, to, tag, 0, &text, 0};
        return fi_tsendmsg(ep, &message, flags);
    }

    ssize_t receive_with(std::uint64_t flags, fi_addr_t from, std::uint64_t tag, void* context,
                         std::vector<iovec> pieces = {}) const {
        const fi_msg_tagged message{pieces.data(), nullptr, pieces.size(), from,
                                    tag,           0,       context,       0};
        return fi_trecvmsg(ep, &message, flags);
    }

    /// Peeks until the message is there.
    Entry await(fi_addr_t from, std::uint64_t tag) const {
        Entry entry{};
        REQUIRE(eventually([&] {
            REQUIRE(receive_with(FI_PEEK, from, tag, &entry) == 0);
            entry = next();
            return entry.err != FI_ENOMSG;
        }));
        return entry;
    }

    Info info{nullptr, fi_freeinfo};
    fid_fabric* fabric = nullptr;
    fid_domain* domain = nullptr;
    fid_av* av = nullptr;
    fid_cq* cq = nullptr;
    fid_ep* ep = nullptr;
};

struct Nodes {
    explicit Nodes(const Setup& setup = {}) : a(setup), b(setup) {}

    Node a, b;
    fi_addr_t to_b = a.insert(b), to_a = b.insert(a);
};

}  // namespace shunt::test

// Sends, receives and probes.
#include "api/c/boundary.hpp"

using namespace shunt;
using namespace shunt::c;

namespace {

Destination destination(int peer) {
    if (peer > SHUNT_NO_PEER) [[likely]]
        return peer;
    if (peer == SHUNT_ANY_PEER) reject("SHUNT_ANY_PEER", "is for receives; a send names its peer");
    return no_peer;
}

Source source(int peer) { return peer == SHUNT_ANY_PEER ? Source(any_peer) : destination(peer); }

/// Calls `use` with the options in their C++ form. The defaults are a constant, and cost nothing.
template <class Use>
[[gnu::always_inline]] inline Request with(const shunt_send_options* options, Use use) {
    static constexpr SendOptions defaults;
    if (options == nullptr) return use(defaults);
    return use({.channel = options->channel,
                .data = options->data,
                .synchronous = options->synchronous,
                .timeout = timeout(options->timeout_ns)});
}

template <class Use>
[[gnu::always_inline]] inline Request with(const shunt_recv_options* options, Use use) {
    static constexpr RecvOptions defaults;
    if (options == nullptr) return use(defaults);
    return use({.channel = options->channel,
                .ignore = options->ignore,
                .exact = options->exact,
                .timeout = timeout(options->timeout_ns)});
}

ProbeOptions translate(const shunt_probe_options* options) {
    if (options == nullptr) return {};
    constexpr std::array modes{ProbeMode::peek, ProbeMode::claim, ProbeMode::discard};
    const auto mode = static_cast<std::size_t>(options->mode);
    if (mode >= modes.size()) reject("the mode", "must be SHUNT_PROBE_PEEK, _CLAIM or _DISCARD");
    return {.channel = options->channel,
            .ignore = options->ignore,
            .mode = modes[mode],
            .timeout = timeout(options->timeout_ns)};
}

template <class Span>
std::vector<Span> spans(const shunt_piece* pieces, std::size_t count) {
    std::vector<Span> all;
    for (const shunt_piece& piece : list(pieces, count, "the list of pieces"))
        all.push_back(buffer_at(piece.buffer, piece.size));
    return all;
}

}  // namespace

[[gnu::flatten]] int shunt_send(shunt_endpoint* endpoint, int to, uint64_t tag, const void* buffer,
                                size_t size, const shunt_send_options* options,
                                shunt_request** request, shunt_error* error) {
    return start(endpoint, request, error, [&](Endpoint& self) {
        return with(options, [&](const SendOptions& own) {
            return self.send(destination(to), tag, ConstBytes(buffer_at(buffer, size)), own);
        });
    });
}

[[gnu::flatten]] int shunt_recv(shunt_endpoint* endpoint, int from, uint64_t tag, void* buffer,
                                size_t size, const shunt_recv_options* options,
                                shunt_request** request, shunt_error* error) {
    return start(endpoint, request, error, [&](Endpoint& self) {
        return with(options, [&](const RecvOptions& own) {
            return self.recv(source(from), tag, buffer_at(buffer, size), own);
        });
    });
}

int shunt_send_pieces(shunt_endpoint* endpoint, int to, uint64_t tag, const shunt_piece* pieces,
                      size_t count, const shunt_send_options* options, shunt_request** request,
                      shunt_error* error) {
    return start(endpoint, request, error, [&](Endpoint& self) {
        const auto all = spans<ConstBytes>(pieces, count);
        return with(options, [&](const SendOptions& own) {
            return self.send(destination(to), tag, std::span(all), own);
        });
    });
}

int shunt_recv_pieces(shunt_endpoint* endpoint, int from, uint64_t tag, const shunt_piece* pieces,
                      size_t count, const shunt_recv_options* options, shunt_request** request,
                      shunt_error* error) {
    return start(endpoint, request, error, [&](Endpoint& self) {
        const auto all = spans<Bytes>(pieces, count);
        return with(options, [&](const RecvOptions& own) {
            return self.recv(source(from), tag, std::span(all), own);
        });
    });
}

int shunt_recv_claimed(shunt_endpoint* endpoint, uint32_t claim, void* buffer, size_t size,
                       const shunt_recv_options* options, shunt_request** request,
                       shunt_error* error) {
    return start(endpoint, request, error, [&](Endpoint& self) {
        return with(options, [&](const RecvOptions& own) {
            return self.recv(Claim{claim}, buffer_at(buffer, size), own);
        });
    });
}

int shunt_probe(shunt_endpoint* endpoint, int from, uint64_t tag,
                const shunt_probe_options* options, shunt_request** request, shunt_error* error) {
    return start(endpoint, request, error,
                 [&](Endpoint& self) { return self.probe(source(from), tag, translate(options)); });
}

int shunt_try_probe(shunt_endpoint* endpoint, int from, uint64_t tag,
                    const shunt_probe_options* options, shunt_status* status, shunt_error* error) {
    return guarded(error, [&]() -> int {
        const std::optional<Status> found =
            need(endpoint, "the endpoint").try_probe(source(from), tag, translate(options));
        return found ? hand_over(*found, status, error) : SHUNT_PENDING;
    });
}

int shunt_flush(shunt_endpoint* endpoint, shunt_error* error) {
    return guarded(error, [&] { need(endpoint, "the endpoint").flush(); });
}

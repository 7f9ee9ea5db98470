// Peeking at tagged messages, and claiming or discarding them.
#include <cstring>

#include "provider/operations.hpp"

namespace shunt::provider {

// A claim is kept in the program's `fi_context`, which is the provider's between the two calls.

ssize_t RdmEndpoint::peek(const Call& call) {
    if (receiving_.room == 0) return refusal(FI_RECV);
    const bool claims = (call.flags & FI_CLAIM) != 0, discards = (call.flags & FI_DISCARD) != 0;
    if (claims && discards) return -FI_EBADFLAGS;
    const Source source = source_of(call);
    if (source.is_none() || (claims && call.context == nullptr)) return -FI_EINVAL;

    const ProbeMode mode = claims     ? ProbeMode::claim
                           : discards ? ProbeMode::discard
                                      : ProbeMode::peek;
    const std::optional<Status> found = endpoint_.try_probe(
        source, call.tag,
        {.channel = channel_of(call), .ignore = call.data_or_ignore, .mode = mode});
    if (!found) {
        fi_cq_err_entry miss{};
        miss.op_context = call.context;
        miss.flags = FI_TAGGED | FI_RECV;
        miss.tag = call.tag;
        miss.err = miss.prov_errno = FI_ENOMSG;
        receiving_.queue->add_error(miss, {});
        return 0;
    }
    if (claims) std::memcpy(call.context, &found->claim, sizeof(Claim));
    // The entry is all that a peek gives, so it is never left out.
    report(*found, {call.context, call.flags | FI_RECV | FI_COMPLETION, 0});
    return 0;
}

ssize_t RdmEndpoint::receive_claimed(std::span<const Bytes> pieces, const Call& call) {
    if (receiving_.room == 0) return refusal(FI_RECV);
    if (call.context == nullptr) return -FI_EINVAL;
    Claim claim{};
    std::memcpy(&claim, call.context, sizeof claim);
    Request request = endpoint_.recv(claim, pieces);
    follow(request, {call.context, call.flags | FI_RECV, size_of(pieces)});
    return 0;
}

}  // namespace shunt::provider

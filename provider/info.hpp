// What the provider offers.
#pragma once

#include <rdma/fabric.h>

#include <cstddef>
#include <cstdint>

namespace shunt::provider {

/// Also the name of its one fabric and its one domain.
inline constexpr const char* provider_name = "shunt";

inline constexpr std::size_t inject_size = 256, iov_limit = 16;
/// Unfinished sends, and unfinished receives, of one endpoint. Past this, a call gets -FI_EAGAIN.
inline constexpr std::size_t queue_size = 1 << 20;
/// The same for injected messages that wait for one peer, each in its copy.
inline constexpr std::size_t waiting_inject_limit = 1 << 14;

/// A send that asks for either of these ends when a receive has matched it. FI_TRANSMIT_COMPLETE
/// must not wait for that, and shunt reports nothing between a send's own end and its match.
inline constexpr std::uint64_t strong_completions = FI_DELIVERY_COMPLETE | FI_MATCH_COMPLETE;
/// The flags that an endpoint may have as its defaults.
inline constexpr std::uint64_t send_op_flags =
    FI_COMPLETION | FI_INJECT | FI_INJECT_COMPLETE | strong_completions;
inline constexpr std::uint64_t receive_op_flags = FI_COMPLETION;

/// Whether the provider does all that the hints, or an `fi_info` made from them, ask for.
bool satisfies(const fi_info& hints);

int get_info(std::uint32_t version, const char* node, const char* service, std::uint64_t flags,
             const fi_info* hints, fi_info** info);

}  // namespace shunt::provider

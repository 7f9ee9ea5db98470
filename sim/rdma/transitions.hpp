#pragma once

#include <infiniband/verbs.h>

#include <string>

/// The rules of `ibv_modify_qp`.
namespace shunt::sim::rdma {

inline constexpr const char* bad_address_vector =
    "it gave an address vector with the wrong port, no valid static rate, no LID on InfiniBand or "
    "no GID on Ethernet";

bool can_move(ibv_qp_state from, ibv_qp_state to);
/// What is wrong with the transition, its mask or a value. Empty if nothing.
std::string check_transition(ibv_qp_type type, ibv_qp_state from, ibv_qp_state to,
                             const ibv_qp_attr& wanted, int mask);
/// Those in the mask that the model acts on, apart from the state and the address.
void copy_attributes(const ibv_qp_attr& from, int mask, ibv_qp_attr& to);

}  // namespace shunt::sim::rdma

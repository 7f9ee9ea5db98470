#pragma once

#include "runtime/platform/port.hpp"

namespace shunt::sim {

/// A cluster file of one host, with a network for each of its subnets.
std::string host_as_cluster_file(const std::string& name, std::span<const runtime::Port> ports);

/// The subnet with that prefix length that holds the address.
runtime::Cidr subnet_of(runtime::Ip ip, std::uint8_t prefix);

}  // namespace shunt::sim

#pragma once

#include "shunt/endpoint.hpp"

/// A look inside an endpoint whose threads are all suspended. It costs no virtual time.
namespace shunt::sim {

/// Its unfinished requests, in words. Empty if there are none.
std::string awaited(const Endpoint& endpoint);

/// Whether a request is being cancelled, as it is while its destructor waits.
bool cancelling(const Endpoint& endpoint);

Stats peek_stats(const Endpoint& endpoint);

}  // namespace shunt::sim

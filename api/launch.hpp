#pragma once

#include "runtime/platform/platform.hpp"
#include "shunt/endpoint.hpp"

/// `join()` and `open()` on a given platform.
namespace shunt::detail {

Endpoint join_on(std::shared_ptr<runtime::Platform> platform, const Options& options);
Endpoint open_on(std::shared_ptr<runtime::Platform> platform, const Options& options);

}  // namespace shunt::detail

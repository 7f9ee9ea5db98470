#pragma once

#include "actors/job/launcher.hpp"
#include "runtime/platform/platform.hpp"
#include "shunt/endpoint.hpp"

/// `join()` and `open()` on a given platform.
namespace shunt::detail {

/// Without a `launcher`, the platform's variables tell whether there is one.
Endpoint join_on(std::shared_ptr<runtime::Platform> platform, const Options& options,
                 std::shared_ptr<actors::Launcher> launcher = nullptr);
Endpoint open_on(std::shared_ptr<runtime::Platform> platform, const Options& options);

}  // namespace shunt::detail

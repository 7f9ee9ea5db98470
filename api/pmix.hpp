#pragma once

#include "actors/job/launcher.hpp"
#include "runtime/platform/platform.hpp"

namespace shunt::detail {

/// The launcher that started this process through PMIx, for one `join()`. Loads libpmix on the
/// first call. Throws `Error`.
std::shared_ptr<actors::Launcher> pmix_launcher(runtime::Platform& platform);

}  // namespace shunt::detail

#pragma once

#include <sys/types.h>

namespace shunt::cli {

/// Makes this process the parent of any descendant whose own parent ends.
void adopt_orphans();

/// Kills and reaps this process's children, then the orphans that they leave, until none is left.
/// Children in `spared_session` are left alone.
void end_descendants(pid_t spared_session = -1);

}  // namespace shunt::cli

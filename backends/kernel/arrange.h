// Puts a freshly lowered kernel into the form that backends take.
#pragma once

#include "backends/kernel/kernel.h"

namespace taper::kernel {

/// Each stage computes again what the earlier ones did, so a kernel's code and time grow with the
/// square of its depth. The planner cuts a chain of reductions at about this many.
inline constexpr int max_reduction_depth = 4;

/// For each expression, the longest chain of reductions that leads to it.
std::vector<int> reduction_depths(const Kernel& kernel);

/// Whether one loop can do the work of `inner` nested in `outer`. It changes nothing.
bool can_merge(Kernel& kernel, Axis outer, Axis inner);

/// Drops what no store needs, merges axes that memory lets merge, and groups reductions into
/// stages.
void arrange(Kernel& kernel);

}  // namespace taper::kernel

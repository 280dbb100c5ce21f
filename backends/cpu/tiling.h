// Cuts an elementwise kernel into tiles, where an operand runs across its vectors.
#pragma once

#include "backends/cpu/schedule.h"

namespace taper::cpu {

/// Sets the schedule's tile if one would help, and orders its row loops to suit.
void choose_tiling(const kernel::Kernel& kernel, Schedule& chosen);

}  // namespace taper::cpu

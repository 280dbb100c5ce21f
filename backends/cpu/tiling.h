// Cuts a kernel into tiles, where an operand runs across its vectors.
#pragma once

#include "backends/cpu/schedule.h"

namespace taper::cpu {

/// A strided operand that many rows read alike, as in a distance between all pairs, is gathered
/// once for them. Gives nothing if there is none.
std::optional<Tile> tile_for_shared_operands(const kernel::Kernel& kernel, const Nest& rows,
                                             int lanes);

/// Sets the schedule's tile if one would help, and orders its row loops to suit.
void choose_tiling(const kernel::Kernel& kernel, Schedule& chosen);

}  // namespace taper::cpu

// Lets threads share a long reduction that has few results.
#pragma once

#include "backends/machine.h"

namespace taper {

/// Rewrites each such reduction as one that leaves a partial result for each thread, or for each
/// of a GPU's blocks, and a second that combines those.
void split_reductions(Trace& trace, const Machines& machines);

}  // namespace taper

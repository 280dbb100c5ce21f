// Groups a trace's steps into kernels.
#pragma once

#include <vector>

#include "backends/machine.h"

namespace taper {

/// In the order in which they must run.
std::vector<Group> fuse(const Trace& trace, const Machines& machines);

}  // namespace taper

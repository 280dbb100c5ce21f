// Joins an elementwise kernel to the product whose result it reads.
#pragma once

#include <vector>

#include "backends/machine.h"

namespace taper {

/// Makes one group of each such pair, where the machine can run them together.
void join_epilogues(const Trace& trace, const Machines& machines, std::vector<Group>& groups);

}  // namespace taper

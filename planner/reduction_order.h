// Fixes the order in which each floating reduction takes its elements.
#pragma once

#include "backends/machine.h"

namespace taper {

/// The order decides the last bits, so it must be the same in every plan that may serve a call. It
/// is chosen before anything is fused, from the layouts that the elements come from, and each
/// comparison of sizes here is guarded. Fusion and scheduling then conform to it, and so are free
/// to go by estimates.
void fix_reduction_orders(Trace& trace, const Machines& machines);

}  // namespace taper

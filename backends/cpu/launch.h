// Runs a kernel on the CPU, sharing its domain between threads.
#pragma once

#include "backends/cpu/compiler.h"
#include "backends/launch.h"

namespace taper::cpu {

/// The kernel must outlive it.
Launch kernel_launch(const ScheduledKernel& scheduled, LoadedCode code, const Target& target,
                     int threads);

/// Its parameters are those of `ParameterLayout`, and then the stride between the parts of a split
/// reduction.
Launch launch_without_code(const kernel::Kernel& kernel);

}  // namespace taper::cpu

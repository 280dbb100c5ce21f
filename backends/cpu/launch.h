// Runs a kernel on the CPU, sharing its domain between threads.
#pragma once

#include <vector>

#include "backends/cpu/compiler.h"
#include "backends/launch.h"

namespace taper::cpu {

/// One for each kernel, which must outlive it.
std::vector<Launch> kernel_launches(llvm::ArrayRef<const kernel::Kernel*> kernels,
                                    Compiler& compiler, int threads);

}  // namespace taper::cpu

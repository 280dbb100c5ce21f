// Runs a kernel on the CPU, sharing its domain between threads.
#pragma once

#include "backends/cpu/compiler.h"
#include "backends/launcher.h"

namespace taper::cpu {

/// One for each kernel, which takes the address of the memory of each access that has any.
std::vector<Launcher> make_launchers(llvm::ArrayRef<const kernel::Kernel*> kernels,
                                     Compiler& compiler, int threads);

}  // namespace taper::cpu

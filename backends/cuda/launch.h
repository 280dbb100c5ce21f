// Runs a kernel on the GPU.
#pragma once

#include "backends/cuda/compiler.h"
#include "backends/cuda/emit.h"
#include "backends/launch.h"

namespace taper::cuda {

/// It queues the kernel on the current stream, and does not wait.
std::shared_ptr<const Code> kernel_code(KernelSource source, Compiler& compiler);

}  // namespace taper::cuda

// Runs library calls on the GPU.
#pragma once

#include "backends/cuda/compiler.h"
#include "backends/launch.h"
#include "backends/library/library.h"
#include "backends/trace.h"

namespace taper::cuda {

/// Whether the GPU can run the call. The others go to the host and back.
bool has_routine(const LibraryCall& call, llvm::ArrayRef<Value> arguments);

/// For a call that `has_routine`, with the arguments and the result layouts that the CPU takes.
/// A run takes device addresses, queues its work on the current stream and does not wait for it.
PreparedCall prepare_library_call(const LibraryCall& call, llvm::ArrayRef<Value> arguments,
                                  llvm::ArrayRef<Layout> results, Compiler& compiler);

/// Whether a scatter on the GPU is better done by sorting its indices than by a fused kernel.
bool sorts_to_scatter(const Step& step);

/// For such a scatter. A run takes the address of each operand.
PreparedCall prepare_scatter(const Step& step, Compiler& compiler);

}  // namespace taper::cuda

// Runs library calls on the CPU.
#pragma once

#include "backends/library/prepared_launch.h"
#include "builtins/library_calls.h"

namespace taper {

/// As `Prepare` describes.
PreparedCall prepare_library_call(const LibraryCall& call, llvm::ArrayRef<Value> arguments,
                                  llvm::ArrayRef<Layout> results, int threads, Holdings& holdings);

Prepare preparing(const StepDetails& call, int threads);
Launch library_launch(const Trace& trace, StepId call, int threads);

}  // namespace taper

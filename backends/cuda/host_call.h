// Library calls that have no GPU routine, and so go to the host and back.
#pragma once

#include "backends/library/library.h"

namespace taper::cuda {

/// As `prepare_library_call`, for tensors on the GPU. A run waits for the GPU.
PreparedCall prepare_call_on_host(const LibraryCall& call, llvm::ArrayRef<Value> arguments,
                                  llvm::ArrayRef<Layout> results, int threads, Holdings& holdings);

}  // namespace taper::cuda

// Runs library calls on the CPU.
#pragma once

#include <cstddef>
#include <functional>

#include "backends/library/packed_weights.h"
#include "builtins/library_calls.h"

namespace taper {

/// Takes the address of the first element of each tensor argument that is not None, and then of
/// each result. Many threads may run it at once. It may throw.
using PreparedCall = std::function<void(std::byte* const* tensors)>;

/// What a prepared call keeps between runs.
struct Holdings {
  PackedWeights& weights;  ///< Calls that are prepared with the same one share their copies.
  std::size_t bytes = 0;   ///< Gains roughly what else it keeps, such as tables and code.
};

/// Does once whatever depends only on layouts. The arguments' tensors may have any strides, zero
/// and negative included. They are placeholders, except for constants, whose elements never change.
PreparedCall prepare_library_call(const LibraryCall& call, llvm::ArrayRef<Value> arguments,
                                  llvm::ArrayRef<Layout> results, int threads, Holdings& holdings);

}  // namespace taper

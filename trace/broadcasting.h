// The layouts that the rules of primitives and the planner both have to work out.
#pragma once

#include "core/sized_layout.h"

namespace taper {

/// With strides of 0 where it repeats. Throws if it does not broadcast.
SizedLayout broadcast_to(SizedLayout layout, SizesRef sizes);

/// A dense layout with its axes in the memory order of the operands, which all have `sizes`.
/// The first operand that tells two axes apart decides their order.
SizedLayout layout_like(DType dtype, SizesRef sizes, llvm::ArrayRef<SizedLayout> operands);

/// The sizes that a gather or a scatter iterates over: those of `base` off `dims`, broadcast with
/// the others. Throws if they do not broadcast.
Sizes indexed_sizes(SizedLayout base, ShapeRef dims, llvm::ArrayRef<SizedLayout> others);

}  // namespace taper

// Between a position in a tensor's memory and an index into it, both affine in a kernel's axes.
#pragma once

#include <optional>
#include <variant>

#include "backends/kernel/kernel.h"

namespace taper::kernel {

/// One function for each dimension of a tensor.
using Index = llvm::SmallVector<Affine, 4>;

Affine position_of(const Index& index, SizesRef strides, Size offset = 0);

/// Asks that an axis of this extent become two, the inner one of extent `factor`.
struct Split {
  Size extent;
  Size factor;
};

/// The index of the element at `position` in a dense layout. If no affine index gives it, then the
/// split that brings one nearer, as a reshape needs; or else nothing.
std::variant<std::monostate, Index, Split> index_at(const Affine& position,
                                                    const SizedLayout& layout, SizesRef extents);

/// The lowest and the highest value that the function takes.
std::pair<Size, Size> range_of(const Affine& function, SizesRef extents);

}  // namespace taper::kernel

#include "trace/broadcasting.h"

#include <numeric>
#include <optional>
#include <utility>

#include "core/error.h"

namespace taper {

SizedLayout broadcast_to(SizedLayout layout, SizesRef sizes) {
  if (SizesRef(layout.sizes) == sizes) {
    return layout;
  }
  if (!equal_sizes(broadcast_sizes(layout.sizes, sizes), sizes)) {
    fail("shape {} does not broadcast to {}", format_shape(layout.sizes), format_shape(sizes));
  }
  for (std::size_t axis = 0; axis < layout.rank(); ++axis) {
    layout.strides[axis] = layout.sizes[axis] == 1 ? 0 : layout.strides[axis];
  }
  layout.strides.insert(layout.strides.begin(), sizes.size() - layout.rank(), 0);
  layout.sizes = Sizes(sizes);
  return layout;
}

SizedLayout layout_like(DType dtype, SizesRef sizes, llvm::ArrayRef<SizedLayout> operands) {
  const auto lies_inside = [&](std::int64_t axis, std::int64_t other) -> std::optional<bool> {
    for (const SizedLayout& operand : operands) {
      const Size stride = abs(operand.strides[axis]);
      const Size other_stride = abs(operand.strides[other]);
      if (stride != 0 && other_stride != 0) {
        if (!equal(stride, other_stride) || sizes[axis] < sizes[other]) {
          return stride <= other_stride;
        }
      }
    }
    return std::nullopt;
  };

  // An insertion sort, since broadcast axes leave the order partial.
  Shape order(sizes.size());
  std::iota(order.begin(), order.end(), 0);
  for (std::size_t start = order.size(); start-- > 0;) {
    for (std::size_t position = start, next = start + 1; next < order.size(); ++next) {
      const std::optional<bool> must_move = lies_inside(order[position], order[next]);
      if (must_move == false) {
        break;
      }
      if (must_move) {
        std::swap(order[position], order[next]);
        position = next;
      }
    }
  }
  return ordered_sized_layout(dtype, sizes, order);
}

Sizes indexed_sizes(SizedLayout base, ShapeRef dims, llvm::ArrayRef<SizedLayout> others) {
  for (const std::int64_t dim : dims) {
    base.sizes[dim] = 1;
  }
  for (const SizedLayout& other : others) {
    base.sizes = broadcast_sizes(base.sizes, other.sizes);
  }
  return base.sizes;
}

}  // namespace taper

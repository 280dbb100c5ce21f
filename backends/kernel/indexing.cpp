#include "backends/kernel/indexing.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace taper::kernel {
namespace {

// An axis that runs off the end of a dimension, and on into the next one out.
std::optional<Split> split_at_end(const Affine& coordinate, Size size, SizesRef extents) {
  for (const Axis axis : axes_in(coordinate.axes())) {
    const std::optional<Size> factor = exact_quotient(size, abs(coordinate.stride(axis)));
    const std::optional<Size> rest = factor ? exact_quotient(extents[axis], *factor) : std::nullopt;
    if (rest && can_assume_at_most(2, *factor) && can_assume_at_most(2, *rest)) {
      return Split{extents[axis], *factor};
    }
  }
  return std::nullopt;
}

// Takes whole strides out of `number`. Any count is right if the index turns out to be in range, so
// this picks the form that agrees with the example.
Size take_digit(Size& number, Size stride) {
  const std::int64_t example = number.example() / stride.example();
  Size digit = stride == 1 ? number : example;
  if (const Size whole = polynomial_quotient(number, stride); !whole.is_constant()) {
    digit = whole + (example - whole.example());
  }
  number = number - (digit * stride);
  return digit;
}

}  // namespace

Affine position_of(const Index& index, SizesRef strides, Size offset) {
  Affine position{offset};
  for (const auto& [coordinate, stride] : llvm::zip_equal(index, strides)) {
    position.add(coordinate, stride);
  }
  return position;
}

std::pair<Size, Size> range_of(const Affine& function, SizesRef extents) {
  std::pair range(function.offset, function.offset);
  for (Axis axis = 0; axis < function.strides.size(); ++axis) {
    const Size stride = function.strides[axis];
    (stride < 0 ? range.first : range.second) += stride * (extents[axis] - 1);
  }
  return range;
}

// The offset and each stride are written in the mixed radix of the layout. Their digits make the
// index, provided that no dimension ever carries into the next.
std::variant<std::monostate, Index, Split> index_at(const Affine& position,
                                                    const SizedLayout& layout, SizesRef extents) {
  Shape dims;
  for (std::size_t dim = 0; dim < layout.rank(); ++dim) {
    if (layout.sizes[dim] != 1) {
      dims.push_back(static_cast<std::int64_t>(dim));
    }
  }
  std::ranges::sort(dims, {}, [&](std::int64_t dim) { return layout.strides[dim].example(); });

  Index index(layout.rank());
  Affine rest = position;
  for (const std::int64_t dim : llvm::reverse(dims)) {
    index[dim].offset = take_digit(rest.offset, layout.strides[dim]);
    for (const Axis axis : axes_in(rest.axes())) {
      index[dim].add(axis, take_digit(rest.strides[axis], layout.strides[dim]));
    }
  }

  for (const std::int64_t dim : dims) {
    const auto [lowest, highest] = range_of(index[dim], extents);
    if (lowest.example() < 0 || !can_assume_at_most(highest + 1, layout.sizes[dim]) || lowest < 0) {
      if (const std::optional<Split> split = split_at_end(index[dim], layout.sizes[dim], extents)) {
        return *split;
      }
      return {};
    }
  }
  return index;
}

}  // namespace taper::kernel

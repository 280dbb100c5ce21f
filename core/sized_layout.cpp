#include "core/sized_layout.h"

#include <algorithm>
#include <functional>
#include <numeric>

#include <llvm/ADT/Sequence.h>

#include "core/size_algebra.h"

namespace taper {
namespace {

template <typename Result, typename Items, typename Transform>
Result each_of(const Items& items, Transform transform) {
  Result result;
  std::ranges::transform(items, std::back_inserter(result), transform);
  return result;
}

// Whether the axes, innermost first, leave no gaps.
bool follow_on(const SizedLayout& layout, ShapeRef axes) {
  Sizes actual;
  Sizes expected;
  Size stride = 1;
  for (const std::int64_t axis : axes) {
    if (layout.sizes[axis] != 1) {
      actual.push_back(layout.strides[axis]);
      expected.push_back(stride);
      stride *= layout.sizes[axis];
    }
  }
  return layout.is_empty() || equal_sizes(actual, expected);
}

Shape innermost_first(std::size_t rank) {
  return Shape(llvm::reverse(llvm::seq<std::int64_t>(rank)));
}

// The example has passed the check that this stands in for.
void require_addressable(Size count) {
  can_assume_at_most(count, SizeAlgebra::max_value);
}

}  // namespace

Size SizedLayout::numel() const {
  return std::accumulate(sizes.begin(), sizes.end(), Size(1), std::multiplies());
}

bool SizedLayout::is_constant() const {
  return llvm::all_of(llvm::concat<const Size>(sizes, strides), std::mem_fn(&Size::is_constant));
}

bool SizedLayout::is_contiguous() const {
  return follow_on(*this, innermost_first(rank()));
}

bool SizedLayout::is_dense() const {
  Shape axes = innermost_first(rank());
  llvm::erase_if(axes, [&](std::int64_t axis) { return sizes[axis] == 1; });
  std::ranges::stable_sort(axes,
                           [&](auto left, auto right) { return strides[left] < strides[right]; });
  return is_empty() || follow_on(*this, axes);
}

Layout SizedLayout::example() const {
  return {dtype, examples_of(sizes), examples_of(strides)};
}

Layout SizedLayout::pin() const {
  return {dtype, each_of<Shape>(sizes, &Size::pin), each_of<Shape>(strides, &Size::pin)};
}

SizedLayout SizedLayout::simplified() const {
  return {dtype, each_of<Sizes>(sizes, &Size::simplified),
          each_of<Sizes>(strides, &Size::simplified)};
}

SizedLayout sized(const Layout& layout) {
  return {layout.dtype, Sizes(layout.sizes.begin(), layout.sizes.end()),
          Sizes(layout.strides.begin(), layout.strides.end())};
}

Shape examples_of(SizesRef sizes) {
  return each_of<Shape>(sizes, &Size::example);
}

Size as_extent(Size size) {
  if (!size.is_constant()) {
    size = size.form()->algebra->without_steady_variables(size);
  }
  const bool is_far =
      size.example() < 0 ? can_assume_at_most(size, -2) : can_assume_at_most(2, size);
  return is_far ? size.simplified() : size.pin();
}

SizedSpan span_of(const SizedLayout& layout) {
  const Span example = span_of(layout.example());
  if (layout.is_empty() || layout.is_constant()) {
    return {example.begin, example.end};
  }
  SizedSpan span{0, 1};
  for (const auto [size, stride] : llvm::zip_equal(layout.sizes, layout.strides)) {
    (stride.example() < 0 ? span.begin : span.end) += (size - 1) * stride;
  }
  require_addressable(span.end - span.begin);
  return span;
}

void check_sizes(SizesRef sizes) {
  check_sizes(examples_of(sizes));
  Size count = 1;
  for (const Size size : sizes) {
    count *= size == 0 ? 1 : size;
  }
  require_addressable(count);
}

SizedLayout contiguous_sized_layout(DType dtype, SizesRef sizes) {
  return ordered_sized_layout(dtype, sizes, llvm::to_vector(llvm::seq<std::int64_t>(sizes.size())));
}

SizedLayout ordered_sized_layout(DType dtype, SizesRef sizes, ShapeRef order) {
  SizedLayout layout{dtype, each_of<Sizes>(sizes, as_extent), Sizes(sizes.size())};
  check_sizes(layout.sizes);
  Size stride = 1;
  for (const std::int64_t axis : llvm::reverse(order)) {
    layout.strides[axis] = stride;
    stride *= layout.sizes[axis] == 0 ? 1 : layout.sizes[axis];
  }
  return layout;
}

Sizes broadcast_sizes(SizesRef left, SizesRef right) {
  if (left == right) {
    return Sizes(left);
  }
  broadcast_sizes(examples_of(left), examples_of(right));  // It throws if they do not.
  const SizesRef shorter = left.size() >= right.size() ? right : left;
  Sizes result(left.size() >= right.size() ? left : right);
  for (auto&& [total, size] : llvm::zip(llvm::reverse(result), llvm::reverse(shorter))) {
    if (equal(total, 1)) {
      total = size;
    } else if (!equal(size, 1) && equal(total, size)) {
      total = size.is_constant() ? size : total.simplified();
    }
  }
  return result;
}

std::string format_shape(SizesRef sizes) {
  return format_shape(examples_of(sizes));
}

}  // namespace taper

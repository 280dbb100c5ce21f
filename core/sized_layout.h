// A layout whose sizes and strides may vary.
//
// A size that varies is at least 2, and a stride that varies is at least 2 from 0. So `size == 1`
// and `stride == 0` give the same answer in every call, and need no guard.
#pragma once

#include <string>

#include "core/layout.h"
#include "core/size.h"

namespace taper {

/// Its predicates guard their answers.
struct SizedLayout {
  DType dtype = DType::Float32;
  Sizes sizes{};
  Sizes strides{};  ///< In elements.

  std::size_t rank() const { return sizes.size(); }
  Size numel() const;
  bool is_empty() const { return llvm::is_contained(sizes, Size(0)); }
  bool is_constant() const;
  /// As those of `Layout`.
  bool is_contiguous() const;
  bool is_dense() const;

  /// As those of `Size`.
  Layout example() const;
  Layout pin() const;
  SizedLayout simplified() const;

  bool operator==(const SizedLayout&) const = default;
};

SizedLayout sized(const Layout& layout);
Shape examples_of(SizesRef sizes);

/// Makes any int fit to be a size or a stride. One that is -1, 0 or 1 in this call is pinned.
Size as_extent(Size size);

struct SizedSpan {
  Size begin = 0;
  Size end = 0;
};

// As their namesakes for `Layout`. A message shows the examples.
SizedSpan span_of(const SizedLayout& layout);
void check_sizes(SizesRef sizes);
SizedLayout contiguous_sized_layout(DType dtype, SizesRef sizes);
SizedLayout ordered_sized_layout(DType dtype, SizesRef sizes, ShapeRef order);
Sizes broadcast_sizes(SizesRef left, SizesRef right);
std::string format_shape(SizesRef sizes);

}  // namespace taper

// Sparse, nested and quantised tensors. Each is a kind, a shape and a list of dense parts, of which
// the first holds its values. Its own storage is empty, and its strides are 0.
//
//   Coo, CoalescedCoo  values, and their indices as (sparse dimensions, count)
//   Csr, Csc           values, where each row or column starts, and the other index of each
//   Nested             all values in a row, and the sizes of each member as (members, dimensions)
//   Quantized          integers, the scale, and the zero point unless that is 0
#pragma once

#include <cstdint>
#include <string_view>

#include "core/tensor.h"

namespace taper {

/// The kinds that share their decompositions.
enum class Family : std::uint8_t { Dense, Sparse, Nested, Quantized };

constexpr Family family_of(TensorKind kind) {
  return kind == TensorKind::Dense       ? Family::Dense
         : kind == TensorKind::Nested    ? Family::Nested
         : kind == TensorKind::Quantized ? Family::Quantized
                                         : Family::Sparse;
}

std::string_view name_of(Family family);

/// Throws unless the number is that of a composite.
TensorKind composite_kind(std::int64_t number);

/// Throws unless there are parts, all of them dense.
Tensor make_composite(TensorKind kind, ShapeRef sizes, Value parts);

/// Throws an error that says how to get a dense tensor, unless it is one.
void require_dense(const TensorImpl& tensor);

}  // namespace taper

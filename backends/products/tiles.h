// The innermost loops of products, convolutions and attention. `tile_template.h` has their code, of
// which there is a copy for each instruction set.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "core/dtype.h"

namespace taper::products {

inline constexpr std::int64_t tile_rows = 6;
inline constexpr int max_tile_vectors = 4;

/// A few rows of a result, a few vectors wide. Each element is one chain of fused multiply-adds, so
/// its bits do not depend on which tile it falls in. Strides and offsets are in bytes.
struct TileWork {
  /// Each row of the left operand is in segments. Segment `s` of row `r` starts `left_offset` after
  /// `left[s * left_pitch + r]`, and has `length` elements.
  const std::byte* const* left;
  std::int64_t left_pitch;
  std::int64_t left_offset;
  std::int64_t segments;
  std::int64_t length;

  /// A row of whole vectors for each element of each segment.
  const std::byte* right;
  std::int64_t right_stride;

  /// What the sums are added to, unless it is null.
  const std::byte* start;
  std::int64_t start_stride;
  std::byte* result;
  std::int64_t result_stride;
  std::int64_t columns;

  /// An address that will be wanted later, which moves on with each row of `right`.
  std::uintptr_t prefetch;
  std::int64_t prefetch_step;
};

/// The products of one dense vector with several others.
struct DotWork {
  const std::byte* left;
  const std::byte* right;
  std::int64_t right_stride;
  std::int64_t length;
  const std::byte* start;  ///< May be null.
  std::byte* result;
  std::int64_t columns;
};

/// Replaces each row of scores by the softmax of `scores * scale + mask`, but for a factor, which
/// it leaves in `factors`. That is 0 if the whole row is -inf. The rows have room for whole
/// vectors.
struct SoftmaxWork {
  std::byte* scores;
  std::int64_t stride;
  std::int64_t rows;
  std::int64_t length;
  /// The first row ends after this many scores, the next after one more, and so on. The rest are 0.
  std::int64_t first_length;
  double scale;
  const std::byte* mask;  ///< May be null.
  std::int64_t mask_stride;
  double* factors;
};

/// Multiplies each row by its factor.
struct ScaleWork {
  std::byte* data;
  std::int64_t stride;
  std::int64_t rows;
  std::int64_t length;
  const double* factors;
};

// Winograd's method evaluates polynomials at 0, at infinity, and at these two and their negatives.
// Whole numbers would leave several times the rounding error.
inline constexpr float winograd_near = 0.625F;
inline constexpr float winograd_far = 1.5F;
inline constexpr int winograd_step = 4;
inline constexpr int winograd_span = winograd_step + 2;

/// Transforms the inputs of a patch, to a row of whole vectors for each of its points.
struct SpreadWork {
  std::array<const std::byte*, std::size_t{winograd_span} * winograd_span> pixels;
  std::int64_t channels;
  std::byte* result;
  std::int64_t result_stride;
};

/// Transforms the products of a patch, to its results. Each point and each result has room for a
/// panel, and `result_stride` is from one row of results to the next.
struct CollectWork {
  const std::byte* products;
  std::int64_t columns;
  const std::byte* bias;  ///< May be null.
  std::byte* result;
  std::int64_t result_stride;
};

/// By the count of rows and then of vectors, from 1.
using TileTable = std::array<std::array<void (*)(const TileWork&), max_tile_vectors>, tile_rows>;

/// For one instruction set, and one dtype of the right operand. Half and bfloat16 are widened as
/// they are read, and everything else is then float32. Int32 stands for four int8, each of which
/// multiplies one uint8 of the left operand, for a sum in int32.
struct Tiles {
  std::int64_t size;        ///< Of an element.
  std::int64_t right_size;  ///< Of an element of the right operand.
  std::int64_t lanes;
  std::int64_t panel;  ///< The most columns in a tile.

  TileTable product;
  /// Each column has a left operand of its own, so a segment is a row of the tile's width.
  TileTable depthwise;
  void (*dots)(const DotWork&);
  void (*softmax)(const SoftmaxWork&);
  void (*scale_rows)(const ScaleWork&);
  /// These two are for float32. The second says whether all of its results are finite.
  void (*spread_patch)(const SpreadWork&);
  bool (*collect_patch)(const CollectWork&);

  std::int64_t padded(std::int64_t columns) const { return (columns + lanes - 1) & -lanes; }
};

using InstructionSet = const Tiles& (*)(DType right);

/// The processor must have vectors of that many bits.
InstructionSet instruction_set(int vector_bits);

namespace portable {
const Tiles& tiles_for(DType right);
}
namespace avx2 {
const Tiles& tiles_for(DType right);
}
namespace avx512 {
const Tiles& tiles_for(DType right);
}

}  // namespace taper::products

// A float32 product or convolution as smaller ones, each for a single thread. oneDNN's own threads
// are OpenMP's, which give wrong answers if there are fewer than it planned for, and die in a fork.
#pragma once

#include <vector>

#include "backends/library/library.h"
#include "core/thread_pool.h"
#include "core/value.h"

namespace taper::routines {

/// A multiple of `threads`, and enough that a deadline is checked many times a second.
std::int64_t piece_count(double multiply_adds, int threads);

/// A weight is cut between its outputs, at multiples of this, into slabs that are packed apart.
inline constexpr std::int64_t slab_grain = 32;
std::int64_t slab_count(std::int64_t outputs, int threads);

/// A box within a tensor.
class Part {
 public:
  explicit Part(const Tensor& whole) : layout(tensor_of(whole)), whole_(whole) {}

  Part& cut(std::size_t axis, Share share);

  /// It has storage if the whole does.
  Tensor tensor() const;

  Layout layout;
  std::int64_t offset = 0;  ///< In elements, from the whole's first.

 private:
  Tensor whole_;
};

/// A call, and the offset of its part of each tensor.
struct Piece {
  PreparedCall call;
  std::int64_t input;
  std::int64_t weight;
  std::int64_t bias;
  std::int64_t result;
};

PreparedCall run_in_pieces(std::vector<Piece> pieces, bool has_bias, int threads);

}  // namespace taper::routines

#include "backends/library/pieces.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/tensor.h"

namespace taper::routines {

std::int64_t piece_count(double multiply_adds, int threads) {
  constexpr double max_multiply_adds = 0x1p32;
  constexpr double max_rounds = 1 << 16;
  const double rounds = std::ceil(multiply_adds / threads / max_multiply_adds);
  return threads * static_cast<std::int64_t>(std::clamp(rounds, 1.0, max_rounds));
}

std::int64_t slab_count(std::int64_t outputs, int threads) {
  return std::clamp<std::int64_t>(outputs / slab_grain, 1, threads);
}

Part& Part::cut(std::size_t axis, Share share) {
  layout.sizes[axis] = share.size();
  offset += share.begin * layout.strides[axis];
  return *this;
}

Tensor Part::tensor() const {
  return make_tensor(layout, whole_->storage, whole_->offset + offset);
}

PreparedCall run_in_pieces(std::vector<Piece> pieces, bool has_bias, int threads) {
  return [pieces = std::move(pieces), has_bias, threads](std::byte* const* tensors) {
    parallel_for(std::ssize(pieces), threads, [&](std::int64_t index) {
      const Piece& piece = pieces[index];
      const auto at = [&](std::size_t tensor, std::int64_t offset) {
        return tensors[tensor] + (offset * std::int64_t{sizeof(float)});
      };
      const std::array parts = {at(0, piece.input), at(1, piece.weight),
                                at(2, has_bias ? piece.bias : piece.result),
                                has_bias ? at(3, piece.result) : nullptr};
      piece.call(parts.data());
    });
  };
}

}  // namespace taper::routines

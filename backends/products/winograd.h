// 3x3 convolutions by Winograd's method, which needs a quarter of the multiplications: each patch
// of 4x4 results is 36 products, of a transform of its 6x6 inputs and one of the kernel.
#pragma once

#include "backends/products/blocks.h"
#include "backends/products/windows.h"

namespace taper::products {

/// Whether the method applies, and is quicker for a result of these sizes.
bool suits_winograd(const Geometry& geometry, const Tiles& tiles, ShapeRef result,
                    bool is_weight_constant);

/// With no data.
Panels winograd_panels(const Geometry& geometry, const Tiles& tiles);

void pack_for_winograd(const Operand& weight, const Panels& panels, int threads);

struct WinogradCall {
  const Geometry& geometry;
  const Operand& input;  ///< Its channels are adjacent.
  Panels panels;
  const std::byte* bias;
  const std::byte* zeros;  ///< One for each input channel.
  const Output& output;

  /// Computes a box of the result by the definition, in which an infinity or a NaN reaches only its
  /// own neighbours. The block has its rows, columns and result.
  llvm::function_ref<void(Share rows, Block block)> compute_directly;
};

void convolve_by_winograd(const WinogradCall& call, int threads);

}  // namespace taper::products

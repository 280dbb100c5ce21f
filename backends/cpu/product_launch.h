// Launches a product, along with the elementwise kernel that follows it.
#pragma once

#include "backends/cpu/compiler.h"
#include "backends/machine.h"
#include "backends/products/packed_weights.h"

namespace taper::cpu {

/// Whether `backends/products/` computes the step.
bool is_tiled_product(const Step& step);

struct ProductSettings {
  int vector_bits;
  int threads;
  PackedWeights& weights;
};

/// `epilogue` is the code of the group's kernel, if it has one.
Launch product_launch(const Trace& trace, const Group& group, LoadedCode epilogue,
                      const ProductSettings& settings);

}  // namespace taper::cpu

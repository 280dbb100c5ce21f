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

struct EpilogueData {
  Epilogue axes;
  LoadedCode code;
  ParameterLayout layout;
  std::size_t access_count;
  std::size_t address_count;
  std::size_t result_address;
};

/// All that a product's `Code` is made from. That derives from it.
struct ProductData {
  std::shared_ptr<const StepDetails> details;
  Layout result;  ///< In the call that was planned.
  /// The rank and the size of an element, of each operand and of the result.
  std::vector<std::pair<std::size_t, std::int64_t>> forms{};
  std::optional<EpilogueData> epilogue{};
};

std::shared_ptr<const Code> code_of(ProductData data, const ProductSettings& settings);

/// `epilogue` is the code of the group's kernel, if it has one.
Launch product_launch(const Trace& trace, const Group& group, LoadedCode epilogue,
                      const ProductSettings& settings);

}  // namespace taper::cpu

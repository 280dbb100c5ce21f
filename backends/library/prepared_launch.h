// Launches a library call that has to be prepared for each set of layouts.
#pragma once

#include <functional>

#include "backends/launch.h"

namespace taper {

/// What a prepared call keeps between runs.
struct Holdings {
  std::size_t bytes = 0;  ///< Gains roughly what its tables take.
};

/// Does once whatever depends only on layouts. The arguments' tensors may have any strides, zero
/// and negative included. They have no elements, except for constants, whose elements never change.
/// A run takes the first element of each tensor argument that is not None, and then of each result.
using Prepare = std::function<PreparedCall(llvm::ArrayRef<Value> arguments,
                                           llvm::ArrayRef<Layout> results, Holdings& holdings)>;

/// All that such a call's `Code` is made from, but for how to prepare it. That derives from it.
struct RoutineData {
  std::shared_ptr<const StepDetails> details;
  std::vector<Layout> layouts;  ///< Of the results.
  Shape example;                ///< Of the launch's parameters.
};

std::shared_ptr<const Code> code_of(RoutineData data, Prepare prepare);

/// It prepares the call for the example's layouts now, and again whenever a run has others.
Launch prepared_launch(const Trace& trace, StepId call, Prepare prepare);

}  // namespace taper

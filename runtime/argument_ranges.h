// The shapes of the tensors that a bundle's function was compiled for.
#pragma once

#include <vector>

#include "core/layout.h"
#include "ir/schema.h"

namespace taper {

struct ArgumentRanges {
  /// For each tensor in an argument. With any other count of them, nothing is known.
  struct Shapes {
    std::vector<Shape> least;
    std::vector<Shape> most;
  };
  std::vector<Shapes> arguments;

  void widen(llvm::ArrayRef<Value> given);
};

/// Throws an error that names an argument and a dimension, unless one of the ranges holds them all.
void check_arguments(llvm::ArrayRef<ArgumentRanges> ranges, const ir::Schema& signature,
                     llvm::ArrayRef<Value> arguments);

}  // namespace taper

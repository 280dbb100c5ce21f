// A derivative: a script function that carries gradients from an operator's results back to its
// arguments.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "ir/function.h"

namespace taper {

/// The function names what it needs. It returns a gradient for each of the operator's parameters
/// that holds tensors: one, or a tuple. None stands for zeros, and those left off have no
/// derivative. A gradient may still be broadcast, or have a wider dtype.
struct Derivative {
  /// What one of the function's parameters takes.
  struct Source {
    enum class Kind : std::uint8_t {
      Gradient,  ///< `grad`, `grad1`, ...: of that result.
      Result,    ///< `result`, `result1`, ...
      Argument,  ///< By the operator's name for it.
      Needs,     ///< `needs`: for each gradient that it returns, whether anything wants it.
    };
    Kind kind;
    std::size_t index = 0;
  };

  std::shared_ptr<const ir::Function> function;
  std::vector<Source> sources{};

  bool takes(Source::Kind kind, std::size_t index) const;
};

/// Throws a compile error at the function unless its names and types suit the operator.
Derivative bind_derivative(std::shared_ptr<const ir::Function> function, const ir::Schema& schema);

}  // namespace taper

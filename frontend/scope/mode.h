// What a `with` statement or a decorator sets for the code under it, and for all that it calls.
#pragma once

#include <compare>
#include <optional>

#include "taper/dtype.h"

namespace taper::frontend {

struct Mode {
  /// The narrow dtype of each device on which `torch.autocast` is enabled.
  std::optional<DType> on_cpu{};
  std::optional<DType> on_cuda{};
  /// Whether it is sure to be. Otherwise the call knows.
  bool is_grad_enabled = false;

  auto operator<=>(const Mode&) const = default;
};

}  // namespace taper::frontend

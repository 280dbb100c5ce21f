// Writes a kernel in CUDA C++.
#pragma once

#include <string>
#include <vector>

#include "backends/cuda/parameters.h"
#include "core/cuda/gpu.h"

namespace taper::cuda {

struct KernelSource {
  std::string text;  ///< To follow the prelude.
  std::vector<Parameter> parameters;
  Grid grid;
  /// Of a split scan, which is launched twice. Otherwise 0.
  std::int64_t totals_bytes = 0;
};

/// No size in the kernel may vary. Its `Check` expressions report faults as sites `first_site` and
/// up, in order.
KernelSource emit(const kernel::Kernel& kernel, const Trace& trace, int first_site,
                  std::string_view name = "kernel");

}  // namespace taper::cuda

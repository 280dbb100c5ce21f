// Decides how a kernel's loops are shared between the threads of a GPU.
#pragma once

#include <vector>

#include "backends/kernel/kernel.h"
#include "core/cuda/gpu.h"

namespace taper::cuda {

/// Axes that one flat index walks.
struct Nest {
  llvm::SmallVector<kernel::Axis, 6> axes;  ///< Slowest first.
  /// How many neighbours along the last axis each step takes.
  int pack = 1;
  /// If set, only this many steps along the last axis come before one along the axis before it.
  /// A warp then covers a patch, which suits operands that are dense along either.
  int strip = 0;

  std::int64_t step_count(const kernel::Kernel& kernel) const;
};

/// A row is done by `lanes` threads, which take turns at the steps of each stage.
struct Schedule {
  Nest rows;
  std::vector<Nest> stages;

  int lanes = 1;
  /// Whether neighbouring threads are lanes of one row. Otherwise they have neighbouring rows.
  bool runs_along_rows = true;
  bool needs_wide_indices = false;
  /// If set, the only stage is a scan, and each block takes this many of its steps. A first launch
  /// finds each part's total, so that in the second a part can start from those before it.
  std::int64_t scan_span = 0;

  // Lanes that span warps have a block to themselves.
  int threads() const { return runs_along_rows && lanes > 32 ? lanes : 256; }
  int rows_per_block() const { return threads() / lanes; }
  Grid grid(const kernel::Kernel& kernel) const;
};

Schedule schedule(const kernel::Kernel& kernel);

/// Into how many parts a reduction must be split to give the GPU enough blocks.
int reduction_parts(const Step& step);

}  // namespace taper::cuda

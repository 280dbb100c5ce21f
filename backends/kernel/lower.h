// Lowers steps to a kernel, inlining every step that they need and that is not stored.
#pragma once

#include <variant>

#include "backends/kernel/indexing.h"
#include "backends/machine.h"

namespace taper::kernel {

/// What the planner has settled about a step.
struct Placement {
  bool is_stored = false;
  /// Of one element, with all that is inlined into it, in additions.
  int cost = 0;
  /// How many loads of its own size it inlines.
  int streams = 0;
  /// Whether it inlines a reduction that needs a loop.
  bool has_row_loop = false;
};

/// A reduction of this many elements or fewer is unrolled.
inline constexpr std::int64_t max_unrolled = 9;

/// Less work than this is not worth sharing between threads.
inline constexpr std::int64_t min_parallel_work = 1 << 16;

/// How many elements go into each of a reduction's results.
Size reduction_length(const Step& step);

/// Whether it is a constant of at most `max_unrolled`.
bool is_unrolled(const Step& reduction);

/// Whether neighbours in memory go into the same result of a reduction.
bool reduces_along_memory(const Step& step);

/// A box of the indices of a step, and the loop axes that walk it.
struct Domain {
  struct Loop {
    std::size_t dim;
    Size extent;
    Size step = 1;
  };

  /// All of the step.
  explicit Domain(const Step& step);

  Sizes sizes;
  Sizes start;
  llvm::SmallVector<Loop, 6> loops;
  llvm::SmallVector<Split, 2> splits;

  /// Splits every loop of that extent, those of reductions included.
  void split(Split request);
};

/// The step cannot be inlined where it is used, or would be computed too often.
struct MustStore {
  StepId step;
};

/// The domain must be cut along a loop at these points, so that each piece reads one operand of
/// the concatenation `step`.
struct MustCut {
  StepId step;
  Axis loop;
  Sizes points;
};

/// The roots cannot share a kernel.
struct MustSeparate {};

using Lowered = std::variant<Kernel, Split, MustStore, MustCut, MustSeparate>;

/// A kernel that stores each of `roots`, which are in order, over the domain of the largest.
/// It is not arranged yet. Or else the first obstacle to making one.
Lowered lower(const Trace& trace, llvm::ArrayRef<Placement> placements,
              llvm::ArrayRef<StepId> roots, const Domain& domain, const Machine& machine);

}  // namespace taper::kernel

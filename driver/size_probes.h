// Chooses the sizes at which a function is rehearsed, so that its plans cover their ranges.
#pragma once

#include <cstdint>
#include <vector>

#include <llvm/ADT/STLFunctionalExtras.h>

#include "core/layout.h"
#include "taper/size_range.h"

namespace taper {

struct Prober {
  /// Rehearses a call, and says whether that made a plan.
  llvm::function_ref<bool(ShapeRef sizes)> makes_plan;
  /// Whether a rehearsal computes nothing, and so costs little.
  llvm::function_ref<bool()> is_cheap;
  /// The ints that the guards so far compare a size with.
  llvm::function_ref<std::vector<std::int64_t>()> thresholds;
};

/// It tries every combination if there are few. Otherwise it tries the corners, the small sizes and
/// those around each threshold, and then seeded random ones until a long run of them needs no plan.
void probe_ranges(llvm::ArrayRef<SizeRange> ranges, const Prober& prober);

/// Throws an input error unless the names differ and each range holds a size.
void check_ranges(llvm::ArrayRef<SizeRange> ranges);

/// A size from each range: above 1, and unlike the others and those of the other `choice`, as far
/// as the ranges allow. `choice` is 0 or 1.
Shape distinct_sizes(llvm::ArrayRef<SizeRange> ranges, int choice);

}  // namespace taper

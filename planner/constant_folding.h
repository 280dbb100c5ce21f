// Does the work on constant tensors alone once, rather than in each call.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include <llvm/ADT/STLFunctionalExtras.h>

#include "backends/trace.h"
#include "core/tensor.h"

namespace taper {

/// The plans of a module share what has been folded, for as long as any of them holds it. Safe to
/// use from many threads.
class FoldedConstants {
 public:
  /// Gives the products of a trace, whose slots count from 0.
  using Compute = llvm::function_ref<std::vector<Value>(Trace)>;

  /// Makes a constant of each step that follows from weights alone and is worth keeping: one that
  /// is costly or that a call needs in memory, unless it is much larger than those weights.
  void fold(Trace& trace, Compute compute);

 private:
  using Digest = std::pair<std::uint64_t, std::uint64_t>;
  struct Entry {
    std::weak_ptr<void> result;
    /// The digest holds their addresses, which must not pass to other tensors.
    std::shared_ptr<const std::vector<Value>> sources;
  };

  std::mutex mutex_;
  std::map<Digest, Entry> entries_;
};

}  // namespace taper

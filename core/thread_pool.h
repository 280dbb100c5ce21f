// The process's one pool of threads, which every module and every caller shares.
#pragma once

#include <cstdint>

#include <llvm/ADT/STLFunctionalExtras.h>

namespace taper {

/// Runs `task(0)` to `task(count - 1)` on the calling thread and on up to `threads - 1` workers
/// that are free. Each takes the next task as it comes free, so the caller may end up with all of
/// them, and no task may wait for another.
///
/// Tasks run under the caller's budget, whose deadline is checked between them. Once one throws no
/// more begin, and the caller gets the exception of the earliest that threw.
void parallel_for(std::int64_t count, int threads, llvm::function_ref<void(std::int64_t)> task);

struct Share {
  std::int64_t begin;
  std::int64_t end;

  std::int64_t size() const { return end - begin; }
};

/// Share `index` of `0 <= i < extent`, cut as evenly as multiples of `grain` allow. It may be
/// empty.
Share share_of(std::int64_t index, std::int64_t shares, std::int64_t extent,
               std::int64_t grain = 1);

}  // namespace taper

#include "backends/library/workers.h"

#include <algorithm>

#include <llvm/ADT/SmallVector.h>

#include "core/budget.h"
#include "core/thread_pool.h"

namespace taper::routines {
namespace {

/// Waking a thread and moving data between caches takes a few microseconds.
constexpr double min_cycles_per_thread = 10'000;

constexpr std::int64_t largest_spare_block = std::int64_t{8} << 20;
constexpr unsigned max_spare_blocks = 4;

/// A stack, so that nested users get the same blocks at each call.
auto& spare_blocks() {
  thread_local llvm::SmallVector<std::shared_ptr<Storage>, max_spare_blocks> blocks;
  return blocks;
}

}  // namespace

int threads_for(double cycles, int available) {
  return static_cast<int>(std::clamp<double>(cycles / min_cycles_per_thread, 1, available));
}

void split_among_threads(std::int64_t count, int threads,
                         llvm::function_ref<void(std::int64_t begin, std::int64_t end)> body) {
  const std::int64_t shares = std::min<std::int64_t>(threads, count);
  parallel_for(shares, threads, [&](std::int64_t index) {
    const auto [begin, end] = share_of(index, shares, count);
    body(begin, end);
  });
}

Scratch::Scratch(std::int64_t bytes) {
  if (bytes == 0) {
    return;
  }
  check_budget(bytes);
  if (!spare_blocks().empty() && bytes <= largest_spare_block) {
    block_ = spare_blocks().pop_back_val();
  }
  if (!block_ || block_->bytes < bytes) {
    block_ = allocate_storage(bytes);
  }
}

Scratch::~Scratch() {
  if (block_ && block_->bytes <= largest_spare_block && spare_blocks().size() < max_spare_blocks) {
    spare_blocks().push_back(std::move(block_));
  }
}

}  // namespace taper::routines

#include "backends/library/workers.h"

#include <algorithm>
#include <exception>

#include <llvm/ADT/SmallVector.h>
#include <omp.h>

#include "core/budget.h"

namespace taper::routines {
namespace {

/// Waking a team and moving data between caches takes a few microseconds.
constexpr double cycles_worth_threads = 20'000;

constexpr std::int64_t largest_spare_block = std::int64_t{8} << 20;
constexpr unsigned max_spare_blocks = 4;

/// A stack, so that nested users get the same blocks at each call.
auto& spare_blocks() {
  thread_local llvm::SmallVector<std::shared_ptr<Storage>, max_spare_blocks> blocks;
  return blocks;
}

}  // namespace

int threads_for(double cycles, int available) {
  return cycles < cycles_worth_threads ? 1 : available;
}

void split_among_threads(std::int64_t count, int threads,
                         llvm::function_ref<void(std::int64_t begin, std::int64_t end)> body) {
  if (threads == 1 || count <= 1) {
    body(0, count);
    return;
  }

  std::exception_ptr failure;
#pragma omp parallel num_threads(threads)
  {
    const std::int64_t team = omp_get_num_threads();
    const auto start = [&](std::int64_t thread) {
      return ((count / team) * thread) + std::min(thread, count % team);
    };
    try {
      body(start(omp_get_thread_num()), start(omp_get_thread_num() + 1));
    } catch (...) {
#pragma omp critical(taper_failure)
      failure = std::current_exception();
    }
  }
  if (failure) {
    std::rethrow_exception(failure);
  }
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

// The threads and the working memory that library calls run with.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include <llvm/ADT/STLFunctionalExtras.h>

#include "core/tensor.h"

namespace taper::routines {

/// How many threads to give about `cycles` of work.
int threads_for(double cycles, int available);

/// Splits `0 <= i < count` into a range for each thread, as tasks of `parallel_for`.
void split_among_threads(std::int64_t count, int threads,
                         llvm::function_ref<void(std::int64_t begin, std::int64_t end)> body);

/// Uninitialised memory, aligned for any vector. Each thread keeps a few modest blocks for reuse.
class Scratch {
 public:
  explicit Scratch(std::int64_t bytes);
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  template <typename T>
  T* as() const {
    return block_ ? reinterpret_cast<T*>(block_->data) : nullptr;
  }

 private:
  std::shared_ptr<Storage> block_;
};

}  // namespace taper::routines

// Storage for results, reused from call to call.
#pragma once

#include <memory>

#include "core/tensor.h"

namespace taper {

/// Keeps a bounded amount of freed memory, since fresh pages cost more than most kernels.
/// Safe to use from many threads. Its storage may outlive it.
class MemoryPool {
 public:
  explicit MemoryPool(std::int64_t max_idle_bytes);
  ~MemoryPool();

  /// Uninitialised. Throws if there is not enough memory.
  std::shared_ptr<Storage> allocate(std::int64_t bytes);

  /// Call after each call. It frees the blocks that several calls in a row have not taken.
  void trim();

 private:
  struct Blocks;
  struct PooledStorage;
  std::shared_ptr<Blocks> blocks_;
};

}  // namespace taper

// Keeps freed GPU memory for reuse, since the driver's own calls are slow and wait for the device.

#include <algorithm>
#include <atomic>
#include <bit>
#include <list>
#include <mutex>

#include <llvm/Support/MathExtras.h>

#include "core/cuda/driver.h"
#include "core/cuda/gpu.h"
#include "core/error.h"

namespace taper::cuda {
namespace {

constexpr std::int64_t max_idle_device_bytes = std::int64_t{4} << 30;
constexpr std::size_t max_idle_device_blocks = 1024;

struct Block {
  /// The only stream that may be given it. With none, it waits until the cache is trimmed.
  std::optional<std::uintptr_t> stream;
  std::int64_t bytes;
  CUdeviceptr address = 0;
};

// Eight sizes to each power of two, so that blocks fit again and waste at most an eighth.
std::int64_t size_class(std::uint64_t bytes) {
  constexpr std::uint64_t least = 512;
  return llvm::alignTo(std::max(bytes, least), std::max(std::bit_floor(bytes) / 8, least));
}

// One handle, `CU_STREAM_PER_THREAD`, names a different stream in each thread. An ended thread's
// may still be busy, so no later thread gets its number. Other handles are even, or 1.
std::uintptr_t stream_identity() {
  static std::atomic<std::uintptr_t> threads_seen = 0;
  thread_local const std::uintptr_t own_stream = (2 * ++threads_seen) + 1;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return current_stream() == CU_STREAM_PER_THREAD
             ? own_stream
             : reinterpret_cast<std::uintptr_t>(current_stream());
}

// Blocks are list nodes from birth, so that giving one back allocates nothing.
class BlockCache {
 public:
  std::list<Block> take(std::int64_t bytes) {
    std::list<Block> taken;
    const std::uintptr_t stream = stream_identity();
    {
      const std::scoped_lock lock(mutex_);
      const auto found = std::ranges::find_if(idle_, [&](const Block& block) {
        return block.bytes == bytes && block.stream == stream;
      });
      if (found != idle_.end()) {
        idle_bytes_ -= bytes;
        taken.splice(taken.end(), idle_, found);
        return taken;
      }
    }

    const ContextScope context;
    Block& block = taken.emplace_back(Block{stream, bytes});
    CUresult result = driver().cuMemAlloc(&block.address, bytes);
    if (result == CUDA_ERROR_OUT_OF_MEMORY) {
      trim(0);
      result = driver().cuMemAlloc(&block.address, bytes);
    }
    if (result == CUDA_ERROR_OUT_OF_MEMORY) {
      fail(ErrorKind::Resource, "out of memory: the GPU cannot allocate {} bytes", bytes);
    }
    check(result, "allocate memory");
    return taken;
  }

  void give_back(std::list<Block>& taken) try {
    // A module's state may be made by a call on one stream, and dropped by a call on another.
    if (scoped_stream() && taken.front().stream != stream_identity()) {
      taken.front().stream.reset();
    }
    {
      const std::scoped_lock lock(mutex_);
      idle_bytes_ += taken.front().bytes;
      idle_.splice(idle_.begin(), taken);
    }
    trim(max_idle_device_bytes);
  } catch (const Error&) {
    return;  // The context is broken, which the next call reports, or the process is ending.
  }

  void trim(std::int64_t most_bytes) {
    std::list<Block> surplus;
    {
      const std::scoped_lock lock(mutex_);
      while (idle_bytes_ > most_bytes || idle_.size() > max_idle_device_blocks) {
        idle_bytes_ -= idle_.back().bytes;
        surplus.splice(surplus.end(), idle_, std::prev(idle_.end()));
      }
    }
    if (!surplus.empty()) {
      const ContextScope context;
      check(driver().cuCtxSynchronize(), "finish its work");
      for (const Block& block : surplus) {
        check(driver().cuMemFree(block.address), "free memory");
      }
    }
  }

 private:
  std::mutex mutex_;
  std::list<Block> idle_;  // Latest first.
  std::int64_t idle_bytes_ = 0;
};

// There is one for the process, as there is one GPU. Like the driver, it is never destroyed.
BlockCache& block_cache() {
  static BlockCache& cache = *std::make_unique<BlockCache>().release();
  return cache;
}

struct Loan {
  explicit Loan(std::int64_t bytes) : block(block_cache().take(size_class(bytes))) {}
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan() { block_cache().give_back(block); }

  std::list<Block> block;
};

}  // namespace

void release_idle_memory() {
  block_cache().trim(0);
}

std::shared_ptr<std::byte> allocate(std::int64_t bytes) {
  if (bytes > std::int64_t{1} << 62) {
    fail(ErrorKind::Resource, "out of memory: the GPU cannot allocate {} bytes", bytes);
  }
  const auto loan = std::make_shared<Loan>(bytes);
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return {loan, reinterpret_cast<std::byte*>(loan->block.front().address)};
}

}  // namespace taper::cuda

#include "runtime/memory_pool.h"

#include <algorithm>
#include <array>
#include <mutex>
#include <utility>
#include <vector>

#include "core/recycling.h"

namespace taper {
namespace {

constexpr std::int64_t max_idle_bytes = std::int64_t{256} << 20;
constexpr std::size_t max_idle_blocks = 256;

// One allocation for both the record and the elements.
struct SmallStorage : Storage {
  alignas(16) std::array<std::byte, 256> elements;

  explicit SmallStorage(std::int64_t size) : Storage{nullptr, size} { data = elements.data(); }
};

struct RecycledStorage : Storage {
  explicit RecycledStorage(std::int64_t size)
      : Storage{static_cast<std::byte*>(take_block(size)), size} {}
  RecycledStorage(const RecycledStorage&) = delete;
  RecycledStorage& operator=(const RecycledStorage&) = delete;
  ~RecycledStorage() { give_back_block(data, bytes); }
};

}  // namespace

struct MemoryPool::Blocks {
  std::mutex mutex;
  std::vector<std::shared_ptr<Storage>> idle;  // Oldest first.
  std::int64_t idle_bytes = 0;
  bool is_open = true;

  Blocks() { idle.reserve(max_idle_blocks + 1); }  // So that giving back cannot fail.

  // The latest block that fits with little waste, since it is the likeliest to be in a cache.
  std::shared_ptr<Storage> take(std::int64_t bytes) {
    const std::scoped_lock lock(mutex);
    const auto found = std::find_if(idle.rbegin(), idle.rend(), [&](const auto& block) {
      return block->bytes >= bytes && block->bytes <= bytes + (bytes / 4);
    });
    if (found == idle.rend()) {
      return nullptr;
    }
    std::shared_ptr<Storage> block = std::move(*found);
    idle.erase(std::next(found).base());
    idle_bytes -= block->bytes;
    return block;
  }

  void give_back(std::shared_ptr<Storage> block) {
    const std::scoped_lock lock(mutex);
    if (!is_open || block->bytes > max_idle_bytes) {
      return;
    }
    idle_bytes += block->bytes;
    idle.push_back(std::move(block));
    while (idle_bytes > max_idle_bytes || idle.size() > max_idle_blocks) {
      idle_bytes -= idle.front()->bytes;
      idle.erase(idle.begin());
    }
  }
};

struct MemoryPool::PooledStorage : Storage {
  std::shared_ptr<Blocks> pool;
  std::shared_ptr<Storage> block;

  PooledStorage(std::shared_ptr<Blocks> pool, std::shared_ptr<Storage> block, std::int64_t size)
      : Storage{block->data, size}, pool(std::move(pool)), block(std::move(block)) {}
  ~PooledStorage() { pool->give_back(std::move(block)); }
};

MemoryPool::MemoryPool() : blocks_(std::make_shared<Blocks>()) {}

MemoryPool::~MemoryPool() {
  const std::scoped_lock lock(blocks_->mutex);
  blocks_->is_open = false;
  blocks_->idle.clear();
}

std::shared_ptr<Storage> MemoryPool::allocate(std::int64_t bytes) {
  if (std::cmp_less_equal(bytes, sizeof(SmallStorage::elements))) {
    return make_recycled<SmallStorage>(bytes);
  }
  if (std::cmp_less_equal(bytes, max_recycled_bytes)) {
    return make_recycled<RecycledStorage>(bytes);
  }
  std::shared_ptr<Storage> block = blocks_->take(bytes);
  return make_recycled<PooledStorage>(blocks_, block ? std::move(block) : allocate_storage(bytes),
                                      bytes);
}

}  // namespace taper

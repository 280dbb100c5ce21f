#include "core/memory_pool.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <mutex>
#include <utility>
#include <vector>

#include "core/recycling.h"

namespace taper {
namespace {

constexpr std::int64_t max_idle_calls = 16;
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

// One of eight sizes for each power of two, so that a result that grows can reuse its blocks.
std::int64_t room_for(std::int64_t bytes) {
  const auto step =
      static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(bytes)) / 8);
  return bytes > (std::int64_t{1} << 40) ? bytes : (bytes + step - 1) / step * step;
}

}  // namespace

struct MemoryPool::Blocks {
  std::mutex mutex;
  struct Idle {
    std::shared_ptr<Storage> block;
    std::int64_t since;  // The count of calls when it was given back.
  };
  std::vector<Idle> idle;  // Oldest first.
  const std::int64_t max_idle_bytes;
  std::atomic<std::int64_t> calls = 0;
  std::int64_t idle_bytes = 0;
  std::int64_t lent_bytes = 0;
  std::int64_t most_lent_bytes = 0;
  bool is_open = true;

  explicit Blocks(std::int64_t max_bytes) : max_idle_bytes(max_bytes) {
    idle.reserve(max_idle_blocks + 1);  // So that giving back cannot fail.
  }

  // The latest block that fits with little waste, since it is the likeliest to be in a cache.
  std::shared_ptr<Storage> take(std::int64_t bytes) {
    const std::scoped_lock lock(mutex);
    const auto found = std::find_if(idle.rbegin(), idle.rend(), [&](const Idle& each) {
      return each.block->bytes >= bytes && each.block->bytes <= bytes + (bytes / 4);
    });
    if (found == idle.rend()) {
      return nullptr;
    }
    std::shared_ptr<Storage> block = std::move(found->block);
    idle.erase(std::next(found).base());
    idle_bytes -= block->bytes;
    return block;
  }

  void note_lent(std::int64_t bytes) {
    const std::scoped_lock lock(mutex);
    lent_bytes += bytes;
    most_lent_bytes = std::max(most_lent_bytes, lent_bytes);
  }

  void give_back(std::shared_ptr<Storage> block) {
    const std::scoped_lock lock(mutex);
    lent_bytes -= block->bytes;
    if (!is_open || block->bytes > max_idle_bytes) {
      return;
    }
    idle_bytes += block->bytes;
    idle.push_back({std::move(block), calls});
    drop_oldest();
  }

  // The lock must be held. Results of ever new sizes would leave blocks that fit nothing, so the
  // pool keeps only somewhat more than has been needed at once.
  void drop_oldest() {
    const std::int64_t allowed = std::min(max_idle_bytes, (2 * most_lent_bytes) - lent_bytes);
    while (!idle.empty() && (idle_bytes > allowed || idle.size() > max_idle_blocks ||
                             idle.front().since + max_idle_calls < calls)) {
      idle_bytes -= idle.front().block->bytes;
      idle.erase(idle.begin());
    }
  }
};

struct MemoryPool::PooledStorage : Storage {
  std::shared_ptr<Blocks> pool;
  std::shared_ptr<Storage> block;

  PooledStorage(std::shared_ptr<Blocks> pool, std::shared_ptr<Storage> block, std::int64_t size)
      : Storage{block->data, size}, pool(std::move(pool)), block(std::move(block)) {
    this->pool->note_lent(this->block->bytes);
  }
  ~PooledStorage() { pool->give_back(std::move(block)); }
};

MemoryPool::MemoryPool(std::int64_t max_idle_bytes)
    : blocks_(std::make_shared<Blocks>(max_idle_bytes)) {}

void MemoryPool::trim() {
  if (blocks_->calls.fetch_add(1, std::memory_order_relaxed) % max_idle_calls == 0) {
    const std::scoped_lock lock(blocks_->mutex);
    blocks_->drop_oldest();
  }
}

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
  return make_recycled<PooledStorage>(
      blocks_, block ? std::move(block) : allocate_storage(room_for(bytes)), bytes);
}

}  // namespace taper

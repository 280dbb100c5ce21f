#include "core/recycling.h"

#include <algorithm>
#include <array>
#include <bit>
#include <new>

#include <llvm/ADT/SmallVector.h>
#include <llvm/Support/Compiler.h>

namespace taper {
namespace {

// A sanitizer can find the use of a block only after it has really been freed.
constexpr std::size_t max_spare_bytes = LLVM_ADDRESS_SANITIZER_BUILD ? 0 : std::size_t{2} << 20;
constexpr std::size_t max_recycled_items = 1024;
constexpr unsigned max_spare_vectors = 8;  // Of each capacity.

// There are four to each doubling, so rounding up wastes a fifth of a block at most.
struct SizeClass {
  std::size_t index;

  static constexpr SizeClass of(std::size_t bytes) {
    const std::size_t last = std::max<std::size_t>(bytes, 32) - 1;
    const std::size_t shift = std::bit_width(last) - 3;
    return {(4 * shift) + (last >> shift) - 4};
  }

  constexpr std::size_t bytes() const { return ((index % 4) + 5) << (index / 4); }
  bool is_aligned() const { return bytes() > 512; }

  void* allocate() const {
    if (is_aligned()) {
      return operator new(bytes(), cache_line);
    }
    return operator new(bytes());
  }

  // Clang 19 calls both functions if they are the arms of a `?:`.
  void free(void* block) const {
    if (is_aligned()) {
      operator delete(block, cache_line);
    } else {
      operator delete(block);
    }
  }

  static constexpr std::align_val_t cache_line{64};
};

class Spares;

// Null in a thread that has taken nothing, or that is ending.
constinit thread_local Spares* current_spares = nullptr;

class Spares {
 public:
  Spares() { current_spares = this; }
  Spares(const Spares&) = delete;
  Spares& operator=(const Spares&) = delete;
  ~Spares() {
    current_spares = nullptr;
    free_blocks();
  }

  // Null if there is none.
  void* take(SizeClass size) {
    Block*& first = blocks_[size.index];
    if (first == nullptr) {
      return nullptr;
    }
    bytes_ -= size.bytes();
    return std::exchange(first, first->next);
  }

  // When it is full it starts afresh, so that sizes no longer in use cannot crowd out the others.
  void keep(void* block, SizeClass size) {
    blocks_[size.index] = new (block) Block{blocks_[size.index]};
    bytes_ += size.bytes();
    if (bytes_ > max_spare_bytes) {
      free_blocks();
    }
  }

  // `capacity` is a power of two.
  auto& vectors_of(std::size_t capacity) { return vectors_[std::countr_zero(capacity)]; }

 private:
  struct Block {
    Block* next;
  };

  void free_blocks() {
    for (SizeClass size{0}; size.index < blocks_.size(); ++size.index) {
      while (void* block = take(size)) {
        size.free(block);
      }
    }
  }

  std::array<Block*, SizeClass::of(max_recycled_bytes).index + 1> blocks_{};
  std::size_t bytes_ = 0;
  std::array<llvm::SmallVector<std::vector<Value>, max_spare_vectors>,
             std::bit_width(max_recycled_items)>
      vectors_;
};

bool is_recycled(std::size_t capacity) {
  return std::has_single_bit(capacity) && capacity <= max_recycled_items;
}

Spares* own_spares() {
  if (current_spares == nullptr) [[unlikely]] {
    thread_local Spares spares;
  }
  return current_spares;
}

}  // namespace

void* take_block(std::size_t bytes) {
  const SizeClass size = SizeClass::of(bytes);
  Spares* const spares = own_spares();
  void* const block = spares != nullptr ? spares->take(size) : nullptr;
  return block != nullptr ? block : size.allocate();
}

void give_back_block(void* block, std::size_t bytes) noexcept {
  if (Spares* const spares = current_spares) {
    spares->keep(block, SizeClass::of(bytes));
  } else {
    SizeClass::of(bytes).free(block);
  }
}

std::size_t item_capacity(std::size_t count) {
  return count > 0 && count <= max_recycled_items ? std::bit_ceil(count) : count;
}

std::vector<Value> take_items(std::size_t count) {
  const std::size_t capacity = item_capacity(count);
  if (Spares* const spares = own_spares();
      spares != nullptr && is_recycled(capacity) && !spares->vectors_of(capacity).empty()) {
    return spares->vectors_of(capacity).pop_back_val();
  }
  std::vector<Value> items;
  items.reserve(capacity);
  return items;
}

void give_back_items(std::vector<Value> items) noexcept {
  items.clear();
  const std::size_t capacity = items.capacity();
  if (Spares* const spares = current_spares;
      spares != nullptr && is_recycled(capacity) &&
      spares->vectors_of(capacity).size() < max_spare_vectors) {
    spares->vectors_of(capacity).push_back(std::move(items));
  }
}

}  // namespace taper

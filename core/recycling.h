// Small blocks of memory that each thread keeps for reuse, so that a repeated call needs none from
// the heap. Any thread may give back what another took.
#pragma once

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "taper/value.h"

namespace taper {

inline constexpr std::size_t max_recycled_bytes = std::size_t{64} << 10;

/// Uninitialised, and of at most `max_recycled_bytes`. One of over 512 starts on a cache line.
void* take_block(std::size_t bytes);
void give_back_block(void* block, std::size_t bytes) noexcept;

/// The room that `take_items` gives for `count` items.
std::size_t item_capacity(std::size_t count);

/// An empty vector with room for `count` items.
std::vector<Value> take_items(std::size_t count);
void give_back_items(std::vector<Value> items) noexcept;

template <typename T>
struct RecyclingAllocator {
  using value_type = T;

  RecyclingAllocator() = default;
  template <typename Other>
  explicit RecyclingAllocator(RecyclingAllocator<Other> /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(take_block(count * sizeof(T))); }
  void deallocate(T* block, std::size_t count) { give_back_block(block, count * sizeof(T)); }
  bool operator==(const RecyclingAllocator&) const = default;
};

/// As `std::make_shared`.
template <typename T, typename... Arguments>
std::shared_ptr<T> make_recycled(Arguments&&... arguments) {
  return std::allocate_shared<T>(RecyclingAllocator<T>(), std::forward<Arguments>(arguments)...);
}

}  // namespace taper

// A stable sort of lines of unsigned keys on the GPU, for the routines that need an order.
#pragma once

#include <memory>
#include <optional>

#include "backends/cuda/library/element_kernel.h"

namespace taper::cuda {

class KeySort {
 public:
  static constexpr std::int64_t max_length = std::int64_t{1} << 30;

  /// Device memory that holds the lines one after another.
  struct Lines {
    std::shared_ptr<std::byte> keys;
    std::shared_ptr<std::byte> order;  ///< Each key's place in its line before the sort, as uint32.
  };

  /// Keys are `uint64` if `is_wide`, and otherwise `uint32`.
  KeySort(std::int64_t lines, std::int64_t length, bool is_wide, Compiler& compiler);

  /// Defines `Key`.
  const std::string& key_source() const { return key_source_; }

  /// For the caller to fill with keys.
  Lines allocate() const;

  void sort(Lines& lines) const;

 private:
  std::int64_t lines_;
  std::int64_t length_;
  std::int64_t key_bytes_;
  std::string key_source_;
  LoadedKernel sort_tiles_;
  std::optional<ElementKernel> merge_;
};

}  // namespace taper::cuda

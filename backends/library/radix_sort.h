// Stable sorting and selection of unsigned keys.
#pragma once

#include <cstdint>
#include <span>

#include "backends/library/workers.h"

namespace taper::routines {

/// For one line after another, of one length.
class RadixSorter {
 public:
  RadixSorter(std::int64_t length, int threads);

  /// The caller fills these in before each `sort`.
  std::uint64_t* keys() const { return keys_.as<std::uint64_t>(); }

  /// Finds the ranks from `first` to `last`, both included, and maybe others.
  void sort(std::int64_t first, std::int64_t last);

  /// Where the key of that rank lies.
  std::int64_t position(std::int64_t rank) const {
    return static_cast<std::int64_t>(words_.as<std::uint64_t>()[rank - skipped_] & position_mask_);
  }

 private:
  /// A word has a key's leading bits, and below them its position.
  using Words = std::span<std::uint64_t>;

  void keep_least(std::int64_t count);
  void sort_positions(Words words, std::int64_t first, std::int64_t last);
  Words narrowed(Words words, int& bits, std::int64_t first, std::int64_t last);
  void sort_words(Words words, int bits, int threads) const;
  std::uint64_t* spare_for(Words words) const;

  std::int64_t length_;
  int threads_;
  int position_bits_;
  std::uint64_t position_mask_;
  Scratch keys_;
  Scratch words_;
  Scratch spare_;
  std::int64_t skipped_ = 0;  // The rank of the first word.
};

}  // namespace taper::routines

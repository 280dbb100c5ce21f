// Cuts a product's result into blocks, and shares them between threads.
#pragma once

#include <cstdint>

#include "backends/library/workers.h"
#include "backends/products/routine.h"

namespace taper::products {

/// Calls `visit` with consecutive ranges of `0 <= i < count`, on as many threads as about `cycles`
/// of work in all would repay.
void share_out(std::int64_t count, double cycles, int threads,
               llvm::function_ref<void(Share)> visit);

/// A batch of products of one shape.
struct Grid {
  const Tiles& tiles;
  std::int64_t items;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t depth;
  /// Whether the items' results lie side by side, and not one below another.
  bool is_side_by_side = false;

  /// Columns are shared out in these. It may be narrower than a tile unless they are packed.
  std::int64_t panel = tiles.panel;
  std::int64_t most_rows = max_block_rows;
  /// A block is one panel wide, or as many more as stay within this many elements.
  std::int64_t block_elements = 4096;

  /// If all the packed panels stay in cache, blocks take whole rows, so that the result and an
  /// epilogue's operands are walked in order.
  void prefer_whole_rows();
};

/// The blocks that one thread takes in a row.
class Blocks {
 public:
  Blocks(const Grid& grid, std::int64_t bands, Share units, const Output& output);

  /// Finishes the current block, if there is one, and moves on. False after the last.
  bool next();

  std::int64_t item = 0;
  Share rows{};
  /// It has its rows, columns and result.
  Block block{};
  /// Whether the block before had other rows.
  bool has_new_rows = true;

 private:
  void finish() const;

  const Grid& grid_;
  std::int64_t bands_;
  Share units_;
  const Output& output_;
  std::int64_t most_rows_;
  std::int64_t most_panels_;
  routines::Scratch scratch_;
};

void for_each_share(const Grid& grid, int threads, const Output& output,
                    llvm::function_ref<void(Blocks&)> work);

/// A vector with no gaps, which is a copy if need be. It is null if there is no operand.
class DenseVector {
 public:
  explicit DenseVector(const Operand* vector);

  const std::byte* at(std::int64_t offset) const {
    return data_ != nullptr ? data_ + offset : nullptr;
  }

 private:
  routines::Scratch copy_;
  const std::byte* data_ = nullptr;
};

}  // namespace taper::products

// Multiplies one block of a product on one thread, a tile at a time.
#pragma once

#include <cstddef>
#include <cstdint>

#include "backends/products/tiles.h"
#include "core/thread_pool.h"

namespace taper::products {

/// The strides are in bytes.
struct Matrix {
  const std::byte* data = nullptr;
  std::int64_t row_stride = 0;
  std::int64_t column_stride = 0;

  Matrix from(std::int64_t row, std::int64_t column) const {
    return {data + (row * row_stride) + (column * column_stride), row_stride, column_stride};
  }
  Matrix transposed() const { return {data, column_stride, row_stride}; }
};

/// Copies the matrix to dense rows that lie `target_stride` bytes apart.
void copy_matrix(Matrix source, std::int64_t rows, std::int64_t columns, std::int64_t element_size,
                 std::byte* target, std::int64_t target_stride);

/// A right operand in the order that tiles read it: one panel of columns after another, each of
/// them row-major. The last is padded with zeros to whole vectors.
struct Panels {
  const Tiles* tiles = nullptr;
  std::int64_t depth = 0;
  std::int64_t columns = 0;
  std::byte* data = nullptr;

  std::int64_t count() const { return (columns + tiles->panel - 1) / tiles->panel; }
  std::int64_t bytes() const { return depth * tiles->padded(columns) * tiles->right_size; }

  /// From a row on, of the panel that starts at `column`.
  Matrix at(std::int64_t row, std::int64_t column) const;

  /// Fills these rows of the panel that starts at `column`. `source` starts at the first of them,
  /// and at that column.
  void pack(Matrix source, Share rows, std::int64_t column) const;
  void pack(Matrix source) const;
};

struct Block {
  std::int64_t rows;
  /// Of the right operand and the bias. With panels, it starts where one does.
  Share columns;
  std::int64_t length;
  std::int64_t segments = 1;

  /// Unless `pointers` is set, as in `TileWork` with a pitch of `rows`.
  Matrix left{};
  const std::byte* const* pointers = nullptr;
  std::int64_t pointer_offset = 0;

  /// Unless `panels` has data.
  Matrix right{};
  Panels panels{};
  std::int64_t first_panel_row = 0;

  const std::byte* bias = nullptr;
  /// Of the block's first row and column.
  std::byte* result = nullptr;
  std::int64_t result_stride = 0;
};

/// The most rows in a block.
inline constexpr std::int64_t max_block_rows = 42 * tile_rows;

void multiply(const Tiles& tiles, const Block& block);

/// The same with `Tiles::depthwise`, for a block that has pointers and panels.
void multiply_depthwise(const Tiles& tiles, const Block& block);

}  // namespace taper::products

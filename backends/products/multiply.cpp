#include "backends/products/multiply.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include <llvm/Support/MathExtras.h>

#include "backends/cpu/transpose.h"
#include "backends/library/workers.h"
#include "core/budget.h"

namespace taper::products {
namespace {

// A sum is taken in runs of about this many terms. That keeps its error small, and a run of one
// panel in cache while each tile of rows goes over it.
constexpr std::int64_t run_length = 256;

// Up to this many rows, packing the right operand would take longer than multiplying by it.
constexpr std::int64_t max_unpacked_rows = 2 * tile_rows;

// The processor follows only so many rows of an operand that is read where it lies.
constexpr std::int64_t streamed_run_length = 16;
constexpr std::int64_t max_compact_stride = 512;
constexpr std::int64_t max_interleaved_columns = 3;
constexpr std::int64_t max_dot_rows = 4;
constexpr std::int64_t min_dot_length = 16;

// The last two tiles share their rows evenly, since a tile of few rows waits for its own sums.
int rows_of_next_tile(std::int64_t left) {
  return static_cast<int>(left <= tile_rows      ? left
                          : left < 2 * tile_rows ? (left + 1) / 2
                                                 : tile_rows);
}

void run_tiles(const Tiles& tiles, const TileTable& table, TileWork work, std::int64_t rows) {
  const std::int64_t vectors = tiles.padded(work.columns) / tiles.lanes;
  while (true) {
    const int count = rows_of_next_tile(rows);
    table[count - 1][vectors - 1](work);
    rows -= count;
    if (rows == 0) {
      return;
    }
    work.left += count;
    work.start = work.start != nullptr ? work.start + (count * work.start_stride) : nullptr;
    work.result += count * work.result_stride;
    work.prefetch += work.segments * work.length * work.prefetch_step;
  }
}

// Whole segments, or a part of one.
struct Run {
  Share segments;
  Share elements;

  std::int64_t terms() const { return segments.size() * elements.size(); }
};

class BlockMultiplier {
 public:
  BlockMultiplier(const Tiles& tiles, const Block& block)
      : tiles_(tiles),
        block_(block),
        copies_left_(block.pointers == nullptr && block.length > 1 &&
                     block.left.column_stride != tiles.size),
        is_direct_(block.panels.data == nullptr && block.right.column_stride == tiles.right_size &&
                   (block.rows <= max_unpacked_rows || is_compact())),
        longest_(is_direct_ && !is_compact() ? streamed_run_length : run_length),
        packs_(block.panels.data == nullptr &&
               (!is_direct_ || block.columns.size() % tiles.lanes != 0)),
        scratch_(std::min(longest_, block.length) *
                 ((copies_left_ ? block.rows : 0) + (packs_ ? tiles.panel : 0)) * tiles.size) {}

  void run() {
    const std::int64_t length = block_.length;
    if (length > longest_) {
      const std::int64_t step =
          llvm::divideCeilSigned(length, llvm::divideCeilSigned(length, longest_));
      for (std::int64_t segment = 0; segment < block_.segments; ++segment) {
        for (std::int64_t first = 0; first < length; first += step) {
          add({{segment, segment + 1}, {first, std::min(first + step, length)}});
        }
      }
      return;
    }
    const std::int64_t step = block_.segments == 1 ? 1 : longest_ / length;
    for (std::int64_t first = 0; first < block_.segments; first += step) {
      add({{first, std::min(first + step, block_.segments)}, {0, length}});
    }
  }

 private:
  bool is_compact() const { return std::abs(block_.right.row_stride) <= max_compact_stride; }

  void add(Run run) {
    const std::int64_t first = (run.segments.begin * block_.length) + run.elements.begin;
    if (++runs_ % 64 == 0) {
      check_budget();
    }
    TileWork work{.left_pitch = block_.rows,
                  .segments = run.segments.size(),
                  .length = run.elements.size(),
                  .result_stride = block_.result_stride};
    point_at_left(work, run);

    const auto [begin, end] = block_.columns;
    for (std::int64_t column = begin; column < end; column += tiles_.panel) {
      work.columns = std::min(tiles_.panel, end - column);
      const Matrix right = right_at(first, run.terms(), column, work.columns);
      work.right = right.data;
      work.right_stride = right.row_stride;
      work.result = block_.result + ((column - begin) * tiles_.size);
      work.start = first > 0                ? work.result
                   : block_.bias != nullptr ? block_.bias + (column * tiles_.size)
                                            : nullptr;
      work.start_stride = first > 0 ? block_.result_stride : 0;
      choose_prefetch(work, block_.first_panel_row + first + run.terms(), column);
      run_tiles(tiles_, tiles_.product, work, block_.rows);
    }
  }

  void point_at_left(TileWork& work, Run run) {
    work.left = pointers_.data();
    work.left_offset = run.elements.begin * tiles_.size;
    if (block_.pointers != nullptr) {
      work.left = block_.pointers + (run.segments.begin * block_.rows);
      work.left_offset += block_.pointer_offset;
      return;
    }
    Matrix left = block_.left;
    if (copies_left_) {
      std::byte* copy =
          scratch_.as<std::byte>() + (packs_ ? run.terms() * tiles_.panel * tiles_.size : 0);
      copy_matrix(left.from(0, run.elements.begin), block_.rows, run.terms(), tiles_.size, copy,
                  run.terms() * tiles_.size);
      left = {copy, run.terms() * tiles_.size};
      work.left_offset = 0;
    }
    for (std::int64_t row = 0; row < (copies_left_ || runs_ == 1 ? block_.rows : 0); ++row) {
      pointers_[row] = left.from(row, 0).data;
    }
  }

  Matrix right_at(std::int64_t row, std::int64_t depth, std::int64_t column,
                  std::int64_t width) const {
    if (block_.panels.data != nullptr) {
      return block_.panels.at(block_.first_panel_row + row, column);
    }
    const Matrix source = block_.right.from(row, column);
    if (is_direct_ && width == tiles_.padded(width)) {
      return source;
    }
    const Panels panel{&tiles_, depth, width, scratch_.as<std::byte>()};
    panel.pack(source, {0, depth}, 0);
    return panel.at(0, 0);
  }

  // Between them, the tiles over one run of a panel fetch the one that comes next. A single tile
  // reads memory in order, which needs no help.
  void choose_prefetch(TileWork& work, std::int64_t next_row, std::int64_t column) const {
    const Panels& panels = block_.panels;
    work.prefetch = reinterpret_cast<std::uintptr_t>(work.right);
    if (is_direct_ && !is_compact()) {
      work.prefetch += work.length * work.right_stride;
      work.prefetch_step = block_.rows <= tile_rows ? work.right_stride : 0;
    }
    if (panels.data == nullptr || block_.rows <= tile_rows) {
      return;
    }
    const std::int64_t terms = work.segments * work.length;
    const std::int64_t beside = column + tiles_.panel;
    const Matrix next = beside < block_.columns.end ? panels.at(next_row - terms, beside)
                        : next_row < panels.depth
                            ? panels.at(next_row, block_.columns.begin)
                            : panels.at(0, beside < panels.columns ? beside : 0);
    work.prefetch = reinterpret_cast<std::uintptr_t>(next.data);
    work.prefetch_step = llvm::divideCeilSigned(next.row_stride * tile_rows,
                                                std::max<std::int64_t>(block_.rows, 4 * tile_rows));
  }

  const Tiles& tiles_;
  const Block& block_;
  bool copies_left_;
  bool is_direct_;  // Whether tiles read the right operand where it lies.
  std::int64_t longest_;
  bool packs_;
  routines::Scratch scratch_;
  std::int64_t runs_ = 0;
  std::array<const std::byte*, max_block_rows> pointers_;
};

bool suits_dots(const Tiles& tiles, const Block& block) {
  return block.panels.data == nullptr && block.rows <= max_dot_rows &&
         block.length >= min_dot_length && block.right.row_stride == tiles.right_size &&
         block.left.column_stride == tiles.size;
}

// A few columns at a time, which the rows after the first find in cache.
void multiply_by_dots(const Tiles& tiles, const Block& block) {
  const auto [begin, end] = block.columns;
  const std::int64_t step = block.rows == 1 ? end - begin : tiles.lanes;
  for (std::int64_t column = begin; column < end; column += step) {
    for (std::int64_t row = 0; row < block.rows; ++row) {
      tiles.dots({block.left.from(row, 0).data, block.right.from(0, column).data,
                  block.right.column_stride, block.length,
                  block.bias != nullptr ? block.bias + (column * tiles.size) : nullptr,
                  block.result + (row * block.result_stride) + ((column - begin) * tiles.size),
                  std::min(step, end - column)});
    }
  }
}

template <std::size_t Size>
void copy_elements(Matrix source, std::int64_t rows, std::int64_t columns, std::byte* target,
                   std::int64_t target_stride) {
  if (columns <= max_interleaved_columns) {
    for (std::int64_t column = 0; column < columns; ++column) {
#pragma GCC unroll 4
      for (std::int64_t row = 0; row < rows; ++row) {
        std::memcpy(target + (row * target_stride) + (column * Size), source.from(row, column).data,
                    Size);
      }
    }
    return;
  }
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::int64_t column = 0; column < columns; ++column) {
      std::memcpy(target + (row * target_stride) + (column * Size), source.from(row, column).data,
                  Size);
    }
  }
}

}  // namespace

void copy_matrix(Matrix source, std::int64_t rows, std::int64_t columns, std::int64_t element_size,
                 std::byte* target, std::int64_t target_stride) {
  if (source.column_stride == element_size) {
    for (std::int64_t row = 0; row < rows; ++row) {
      std::memcpy(target + (row * target_stride), source.from(row, 0).data, columns * element_size);
    }
  } else if (source.row_stride == element_size && columns > max_interleaved_columns) {
    constexpr std::int64_t band = 64;  // So that what is written stays in the nearest cache.
    for (std::int64_t row = 0; row < rows; row += band) {
      const cpu::Transposition transpose{element_size, std::min(band, rows - row), columns,
                                         source.column_stride / element_size,
                                         target_stride / element_size};
      transpose(source.from(row, 0).data, target + (row * target_stride));
    }
  } else {
    (element_size == 2   ? copy_elements<2>
     : element_size == 4 ? copy_elements<4>
                         : copy_elements<8>)(source, rows, columns, target, target_stride);
  }
}

Matrix Panels::at(std::int64_t row, std::int64_t column) const {
  const std::int64_t size = tiles->right_size;
  const std::int64_t stride = std::min(tiles->panel, tiles->padded(columns - column)) * size;
  return {data + (column * depth * size) + (row * stride), stride, size};
}

void Panels::pack(Matrix source, Share rows, std::int64_t column) const {
  const Matrix place = at(rows.begin, column);
  std::byte* target = data + (place.data - data);
  const std::int64_t width = std::min(tiles->panel, columns - column);
  if (width != tiles->padded(width)) {
    std::memset(target, 0, rows.size() * place.row_stride);
  }
  copy_matrix(source, rows.size(), width, tiles->right_size, target, place.row_stride);
}

void Panels::pack(Matrix source) const {
  for (std::int64_t column = 0; column < columns; column += tiles->panel) {
    pack(source.from(0, column), {0, depth}, column);
  }
}

void multiply(const Tiles& tiles, const Block& block) {
  suits_dots(tiles, block) ? multiply_by_dots(tiles, block) : BlockMultiplier(tiles, block).run();
}

void multiply_depthwise(const Tiles& tiles, const Block& block) {
  const auto [begin, end] = block.columns;
  for (std::int64_t column = begin; column < end; column += tiles.panel) {
    const Matrix right = block.panels.at(0, column);
    const TileWork work{
        .left = block.pointers,
        .left_pitch = block.rows,
        .left_offset = column * tiles.size,
        .segments = block.segments,
        .right = right.data,
        .right_stride = right.row_stride,
        .start = block.bias != nullptr ? block.bias + (column * tiles.size) : nullptr,
        .result = block.result + ((column - begin) * tiles.size),
        .result_stride = block.result_stride,
        .columns = std::min(tiles.panel, end - column)};
    run_tiles(tiles, tiles.depthwise, work, block.rows);
  }
}

}  // namespace taper::products

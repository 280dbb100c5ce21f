#include "backends/products/blocks.h"

#include <algorithm>
#include <cstdlib>

#include <llvm/Support/MathExtras.h>

namespace taper::products {
namespace {

// A tenth of a millisecond or so: what a slower thread can hold the others up by.
constexpr double cycles_per_share = 4e5;

// With this many units for each thread, an uneven share no longer matters.
constexpr std::int64_t plenty_of_units = 8;

constexpr std::int64_t max_cached_panel_bytes = 256 << 10;
constexpr std::int64_t min_wide_block_rows = 16 * tile_rows;
constexpr std::int64_t wide_block_elements = 16 << 10;

std::int64_t panels_of(const Grid& grid) {
  return llvm::divideCeilSigned(grid.columns, grid.panel);
}

// Reading the right operand takes about as long as three rows do.
double cycles_of(const Grid& grid) {
  const auto vectors = static_cast<double>(grid.items * grid.tiles.padded(grid.columns)) /
                       static_cast<double>(grid.tiles.lanes);
  return vectors * (static_cast<double>(grid.rows + 3) * static_cast<double>(grid.depth + 16) / 2);
}

}  // namespace

void Grid::prefer_whole_rows() {
  const std::int64_t width = panels_of(*this) * panel;
  if (depth * width * tiles.right_size <= max_cached_panel_bytes) {
    most_rows = std::min(most_rows, std::max(min_wide_block_rows, wide_block_elements / width));
    block_elements = most_rows * width;
  }
}

void share_out(std::int64_t count, double cycles, int threads,
               llvm::function_ref<void(Share)> visit) {
  threads = routines::threads_for(cycles, threads);
  if (threads == 1 && cycles < cycles_per_share) {
    return visit({0, count});
  }
  const auto rounds = static_cast<std::int64_t>(
      std::clamp(cycles / threads / cycles_per_share, 1.0, static_cast<double>(count)));
  const std::int64_t shares = std::min(threads * rounds, count);
  parallel_for(shares, threads, [&](std::int64_t share) { visit(share_of(share, shares, count)); });
}

Blocks::Blocks(const Grid& grid, std::int64_t bands, Share units, const Output& output)
    : grid_(grid),
      bands_(bands),
      units_(units),
      output_(output),
      most_rows_(share_of(0, bands, grid.rows, tile_rows).size()),
      most_panels_(std::clamp<std::int64_t>(grid.block_elements / (most_rows_ * grid.panel), 1,
                                            panels_of(grid))),
      scratch_(output.is_kept ? 0 : most_rows_ * most_panels_ * grid.panel * grid.tiles.size) {}

// A unit is one panel of one band of rows.
bool Blocks::next() {
  finish();
  if (units_.size() == 0) {
    return false;
  }
  const auto [band, panel] = std::div(units_.begin, panels_of(grid_));
  const std::int64_t panels = std::min({most_panels_, panels_of(grid_) - panel, units_.size()});
  units_.begin += panels;

  // Items that lie side by side read the same rows, so they follow each other within a band.
  has_new_rows = block.rows == 0 || panel == 0;
  if (has_new_rows) {
    const auto [outer, inner] = std::div(band, grid_.is_side_by_side ? grid_.items : bands_);
    item = grid_.is_side_by_side ? inner : outer;
    has_new_rows = block.rows == 0 || !grid_.is_side_by_side || item == 0;
    rows = has_new_rows
               ? share_of(grid_.is_side_by_side ? outer : inner, bands_, grid_.rows, tile_rows)
               : rows;
  }
  const Tiles& tiles = grid_.tiles;
  block.rows = rows.size();
  block.columns = {panel * grid_.panel, std::min((panel + panels) * grid_.panel, grid_.columns)};
  if (!output_.is_kept) {
    block.result = scratch_.as<std::byte>();
    block.result_stride = tiles.padded(block.columns.size()) * tiles.size;
    return true;
  }
  block.result_stride = grid_.columns * (grid_.is_side_by_side ? grid_.items : 1) * tiles.size;
  const std::int64_t start = item * grid_.columns * (grid_.is_side_by_side ? 1 : grid_.rows);
  block.result = output_.tensor.data + (rows.begin * block.result_stride) +
                 ((start + block.columns.begin) * tiles.size);
  return true;
}

void Blocks::finish() const {
  if (block.rows > 0 && output_.finish) {
    const std::int64_t down = grid_.is_side_by_side ? 0 : item * grid_.rows;
    const std::int64_t across = grid_.is_side_by_side ? item * grid_.columns : 0;
    output_.finish({rows.begin + down, rows.end + down},
                   {block.columns.begin + across, block.columns.end + across},
                   {block.result, block.result_stride, grid_.tiles.size});
  }
}

void for_each_share(const Grid& grid, int threads, const Output& output,
                    llvm::function_ref<void(Blocks&)> work) {
  const double cycles = cycles_of(grid);
  const std::int64_t used = routines::threads_for(cycles, threads);
  const std::int64_t tiles = llvm::divideCeilSigned(grid.rows, tile_rows);
  std::int64_t bands =
      llvm::divideCeilSigned(tiles, std::max<std::int64_t>(grid.most_rows / tile_rows, 1));
  const std::int64_t across = grid.items * panels_of(grid);
  const bool is_even = bands * across % used == 0 && grid.columns % grid.panel == 0;
  if (!is_even && bands * across < plenty_of_units * used) {
    bands = std::min(tiles, llvm::divideCeilSigned(bands, used) * used);
  }
  share_out(bands * across, cycles, threads, [&](Share units) {
    Blocks blocks(grid, bands, units, output);
    work(blocks);
  });
}

DenseVector::DenseVector(const Operand* vector)
    : copy_(vector != nullptr && vector->strides[0] != 1 ? vector->sizes[0] * vector->element_size
                                                         : 0) {
  if (auto* copy = copy_.as<std::byte>()) {
    copy_matrix({vector->data, 0, vector->step(0)}, 1, vector->sizes[0], vector->element_size, copy,
                0);
    data_ = copy;
  } else if (vector != nullptr) {
    data_ = vector->data;
  }
}

}  // namespace taper::products

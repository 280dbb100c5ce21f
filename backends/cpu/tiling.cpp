#include "backends/cpu/tiling.h"

#include <algorithm>
#include <utility>

namespace taper::cpu {
namespace {

using kernel::Access;
using kernel::Axis;
using kernel::Kernel;

constexpr std::int64_t min_tile_rows = 4;
constexpr std::int64_t max_tile_rows = 64;
constexpr std::int64_t tile_area = 8192;

// Whether the access is neither stored to nor indexed.
bool is_plain_load(const Kernel& kernel, std::size_t access) {
  const auto indexes = [&](const kernel::Expr& expr) {
    return expr.kind == kernel::ExprKind::Load && std::cmp_equal(expr.immediate, access) &&
           !expr.operands.empty();
  };
  return llvm::none_of(kernel.exprs, indexes) &&
         llvm::none_of(kernel.stores,
                       [&](const kernel::Store& store) { return store.access == access; });
}

// A strided operand that every row reads alike is gathered once for many of them.
void stage_shared_rows(const Kernel& kernel, Schedule& chosen) {
  const auto& loops = chosen.rows.loops;
  if (loops.size() < 2 || kernel.extents[loops.rbegin()[1]] < min_tile_rows) {
    return;
  }
  Tile tile{max_tile_rows, 0};
  std::int64_t column_bytes = 0;
  for (const auto& [index, access] : llvm::enumerate(kernel.accesses)) {
    if (access.step != Access::no_memory && access.position.stride(loops.back()) > 1 &&
        access.position.stride(loops.rbegin()[1]) == 0 && is_plain_load(kernel, index) &&
        (column_bytes + element_size(access.dtype)) * chosen.lanes <= max_staged_bytes) {
      tile.staged.push_back(static_cast<std::uint32_t>(index));
      column_bytes += element_size(access.dtype);
    }
  }
  if (column_bytes > 0) {
    tile.columns = max_staged_bytes / column_bytes / chosen.lanes * chosen.lanes;
    chosen.tile = std::move(tile);
  }
}

}  // namespace

void choose_tiling(const Kernel& kernel, Schedule& chosen) {
  auto& loops = chosen.rows.loops;
  if (!chosen.rows.is_vectorized || !kernel.stages.empty()) {
    return;
  }
  const auto runs_along = [&](const Access& access, Axis axis) {
    return access.step != Access::no_memory && access.position.stride(axis) == 1 &&
           !is_compiled_in(access.position.stride(loops.back()));
  };
  auto* const across = llvm::find_if(loops, [&](Axis axis) {
    return kernel.extents[axis] >= min_tile_rows &&
           llvm::any_of(kernel.accesses,
                        [&](const Access& access) { return runs_along(access, axis); });
  });
  if (across == loops.end()) {
    return stage_shared_rows(kernel, chosen);
  }
  const Axis row_axis = *across;
  std::rotate(across, across + 1, loops.end() - 1);

  Tile tile{std::min(kernel.extents[row_axis], max_tile_rows), 0};
  std::int64_t column_bytes = 0;
  for (const auto& [index, access] : llvm::enumerate(kernel.accesses)) {
    const std::int64_t bytes = tile.rows * element_size(access.dtype);
    if (runs_along(access, row_axis) && is_plain_load(kernel, index) &&
        (column_bytes + bytes) * chosen.lanes <= max_staged_bytes) {
      tile.staged.push_back(static_cast<std::uint32_t>(index));
      column_bytes += bytes;
    }
  }
  const std::int64_t columns =
      std::min(tile_area / tile.rows, max_staged_bytes / std::max<std::int64_t>(column_bytes, 1));
  tile.columns = columns / chosen.lanes * chosen.lanes;
  chosen.tile = std::move(tile);
}

}  // namespace taper::cpu

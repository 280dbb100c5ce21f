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

// The axis along which a copy of the access needs more than one row: a stage's loop over neighbours
// in memory. With no such loop, any axis that it does not vary along will do.
std::optional<Axis> axis_across(const Kernel& kernel, const Access& access, Axis shared) {
  const auto inner = kernel::axes_in(access.position.axes() & ~kernel.rows);
  if (inner.empty()) {
    return shared;
  }
  const bool is_run = inner.size() == 1 && access.position.stride(inner[0]) == 1;
  return is_run ? std::optional(inner[0]) : std::nullopt;
}

}  // namespace

std::optional<Tile> tile_for_shared_operands(const Kernel& kernel, const Nest& rows, int lanes) {
  if (!rows.is_vectorized || rows.loops.size() < 2 || kernel.parts > 1 || kernel.is_ordered) {
    return std::nullopt;
  }
  const Axis shared = rows.loops.rbegin()[1];
  Tile tile{kernel.stages.empty() ? max_tile_rows : max_tile_rows / 4, 0};
  std::int64_t column_bytes = 0;
  for (const auto& [index, access] : llvm::enumerate(kernel.accesses)) {
    if (access.step == Access::no_memory ||
        access.position.stride(rows.loops.back()).example() <= 1 ||
        access.position.stride(shared) != 0 || !is_plain_load(kernel, index)) {
      continue;
    }
    const std::optional<Axis> across = axis_across(kernel, access, shared);
    const std::int64_t bytes =
        element_size(access.dtype) * kernel.count(access.position.axes() & ~kernel.rows);
    if (across && (*across == shared || kernel.extents[*across].is_constant()) &&
        bytes <= (max_staged_bytes / lanes) - column_bytes) {
      tile.staged.push_back({static_cast<std::uint32_t>(index), *across});
      column_bytes += bytes;
    }
  }
  if (column_bytes == 0 || kernel.extents[shared].estimate() < min_tile_rows) {
    return std::nullopt;
  }
  tile.columns = max_staged_bytes / column_bytes / lanes * lanes;
  return tile;
}

void choose_tiling(const Kernel& kernel, Schedule& chosen) {
  auto& loops = chosen.rows.loops;
  if (!chosen.rows.is_vectorized) {
    return;
  }
  const auto runs_along = [&](const Access& access, Axis axis) {
    return access.step != Access::no_memory && access.position.stride(axis) == 1 &&
           !is_compiled_in(access.position.stride(loops.back()));
  };
  auto* const across = llvm::find_if(loops, [&](Axis axis) {
    return kernel.extents[axis].estimate() >= min_tile_rows &&
           llvm::any_of(kernel.accesses,
                        [&](const Access& access) { return runs_along(access, axis); });
  });
  if (across == loops.end() || !kernel.stages.empty()) {
    chosen.tile = tile_for_shared_operands(kernel, chosen.rows, chosen.lanes);
    return;
  }
  const Axis row_axis = *across;
  std::rotate(across, across + 1, loops.end() - 1);

  Tile tile{std::min(kernel.extents[row_axis].estimate(), max_tile_rows), 0};
  std::int64_t column_bytes = 0;
  for (const auto& [index, access] : llvm::enumerate(kernel.accesses)) {
    const std::int64_t bytes = tile.rows * element_size(access.dtype);
    if (runs_along(access, row_axis) && is_plain_load(kernel, index) &&
        (column_bytes + bytes) * chosen.lanes <= max_staged_bytes) {
      tile.staged.push_back({static_cast<std::uint32_t>(index), row_axis});
      column_bytes += bytes;
    }
  }
  const std::int64_t columns =
      std::min(tile_area / tile.rows, max_staged_bytes / std::max<std::int64_t>(column_bytes, 1));
  tile.columns = columns / chosen.lanes * chosen.lanes;
  chosen.tile = std::move(tile);
}

}  // namespace taper::cpu

// Chooses how a CPU walks a kernel's loops.
#pragma once

#include <optional>
#include <vector>

#include "backends/cpu/target.h"
#include "backends/kernel/kernel.h"

namespace taper::cpu {

/// Asks for the vector that an access will read this many steps further along an axis.
struct Prefetch {
  std::uint32_t access;
  kernel::Axis axis;
  std::int32_t distance;
};

struct Nest {
  llvm::SmallVector<kernel::Axis, 6> loops;  ///< Outermost first.
  /// Whether the last loop takes a vector at a time.
  bool is_vectorized = false;
  /// Whether that loop also takes the last, partial vector, which otherwise has code of its own.
  bool includes_tail = false;
  /// Whether a reduction's partial results must be those of `Target::reduction_lanes`.
  bool has_fixed_lanes = false;
  /// Above 0, the last loop is so short that its extent, which this is, is compiled in.
  int short_extent = 0;
  std::vector<Prefetch> prefetches{};
};

/// An access that runs across the vectors. It is read from a transposed copy on the stack.
struct Staged {
  std::uint32_t access;
  kernel::Axis across;  ///< The copy has a row for each step along it.
};

/// A box of the last two row loops, which one task takes.
struct Tile {
  std::int64_t rows;
  std::int64_t columns;
  std::vector<Staged> staged{};
};

/// Either the rows are vectorised, or each stage may be.
struct Schedule {
  Nest rows;
  std::vector<Nest> stages;
  int lanes = 1;

  /// Costly values that one stage leaves on the stack for later ones, a whole row of each.
  std::vector<kernel::ExprId> cached{};

  /// Set if an operand is transposed, or is strided and the same for each row.
  std::optional<Tile> tile{};

  /// Of one launch at the estimated sizes, in additions.
  double work = 0;

  llvm::ArrayRef<Staged> staged() const {
    return tile ? llvm::ArrayRef(tile->staged) : std::nullopt;
  }
};

/// The longest row that is cached.
inline constexpr std::int64_t max_cached_row = 8192;

/// The room for a tile's transposed copies.
inline constexpr std::int64_t max_staged_bytes = 32 << 10;

Schedule schedule(const kernel::Kernel& kernel, const Target& target);

/// For an elementwise kernel that is run on short boxes, in cache.
Schedule schedule_along(const kernel::Kernel& kernel, kernel::Axis axis, const Target& target);

/// Small strides are compiled in. Extents, offsets and other strides are launch arguments.
inline bool is_compiled_in(Size stride) {
  return stride.is_constant() && stride.example() >= -1 && stride.example() <= 4;
}

}  // namespace taper::cpu

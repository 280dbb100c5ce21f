// Kernel IR: real scalar arithmetic over loop axes.
//
// A kernel is a graph of expressions, each of which knows the axes that it varies along. It loops
// over its rows, and runs its stages in order for each. Backends choose how to walk those loops.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "backends/trace.h"

namespace taper::kernel {

/// An index into `Kernel::extents`.
using Axis = std::uint32_t;
/// A bit for each axis.
using AxisSet = std::uint64_t;
inline constexpr std::size_t max_axes = 64;

inline AxisSet just(Axis axis) {
  return AxisSet{1} << axis;
}
inline bool is_subset(AxisSet part, AxisSet whole) {
  return (part & ~whole) == 0;
}

/// In increasing order.
llvm::SmallVector<Axis, 6> axes_in(AxisSet axes);

/// `offset + Σ index[axis] * strides[axis]`.
struct Affine {
  Size offset = 0;
  Sizes strides{};  ///< Those past the end are 0, and the last one is not.

  Size stride(Axis axis) const { return axis < strides.size() ? strides[axis] : 0; }
  AxisSet axes() const;

  /// Adds `factor` times an axis, or times another affine function.
  void add(Axis axis, Size factor);
  void add(const Affine& other, Size factor);

  bool operator==(const Affine&) const = default;
};

/// The elements that a load or a store touches, or the values that an index takes.
struct Access {
  static constexpr StepId no_memory = ~StepId{0};

  Affine position;
  StepId step = no_memory;
  DType dtype = DType::Int64;
  Size shift = 0;  ///< Bytes that are added to the address, by a backend whose offsets are fixed.

  bool operator==(const Access&) const = default;
};

/// An index into `Kernel::exprs`, where operands come before their users.
using ExprId = std::uint32_t;
inline constexpr ExprId no_expr = ~ExprId{0};

enum class ExprKind : std::uint8_t {
  Constant,  ///< `immediate` holds its bits.
  Index,     ///< The position of access `immediate`.
  Load,      ///< From access `immediate`, plus an operand's count of elements if it has one.
  Apply,     ///< An elementwise `opcode` that cannot fail. Only `Where` and `Convert` see float16,
             ///< which converts to and from float32 alone; only `Where` sees bfloat16.
  Bitcast,
  Check,   ///< (condition, value): the value, or else 0 and a fault of check `immediate`.
  Reduce,  ///< Its operand combined by `opcode` over the axes `over`, in order `immediate - 1`
           ///< unless that is negative.
  Scan,    ///< The same, up to and including the current index.
};

struct Expr {
  ExprKind kind;
  DType dtype;
  Opcode opcode = Opcode::Copy;
  llvm::SmallVector<ExprId, 3> operands{};
  std::int64_t immediate = 0;
  AxisSet axes = 0;
  AxisSet over = 0;

  bool accumulates() const { return kind == ExprKind::Reduce || kind == ExprKind::Scan; }
  bool has_access() const { return kind == ExprKind::Index || kind == ExprKind::Load; }
  bool operator==(const Expr&) const = default;
};

struct Store {
  std::uint32_t access;
  ExprId value;
  ExprId offset = no_expr;  ///< A count of elements to add, as in a load.
  AxisSet axes = 0;         ///< The loops that it runs in: the rows, or the whole domain.
};

/// As `ReductionOrder`, for axes.
struct Order {
  llvm::SmallVector<Axis, 4> loops{};  ///< Outermost first. Empty if any order will do.
  AxisSet joined = 0;                  ///< Those that continue the loop before them.
  bool is_laned = false;

  bool operator==(const Order&) const = default;
};

/// A loop nest within a row. All of its loads come before its stores.
struct Stage {
  AxisSet axes;
  std::vector<ExprId> accumulators{};
  std::vector<Store> stores{};
  Order order{};
};

struct Kernel {
  Sizes extents;
  std::vector<Access> accesses;
  std::vector<Expr> exprs;
  std::vector<std::shared_ptr<const StepDetails>> checks;
  std::vector<Order> orders;
  std::vector<StepId> steps;  ///< All that it computes, in order.

  /// Rows are independent of each other. A kernel with no stages has a row for each element.
  AxisSet rows = 0;
  std::vector<Stage> stages;
  /// Those that follow a row's stages. Before `arrange`, all of them.
  std::vector<Store> stores;

  /// Whether a stage must take its iterations one by one, with its axes nested in increasing order.
  bool is_ordered = false;

  /// Above 1, the only stage is done in this many parts, each stored `part_stride` elements
  /// further.
  std::int64_t parts = 1;
  Size part_stride = 0;

  /// Of the iterations along these axes, as an estimate.
  std::int64_t count(AxisSet axes) const;

  /// Marks the expressions that the roots need, not looking inside reductions unless asked to.
  std::vector<bool> needed_by(llvm::ArrayRef<ExprId> roots, bool enters_reductions) const;
};

/// The values that the stores need.
std::vector<ExprId> roots_of(llvm::ArrayRef<Store> stores);

/// Whether the second always writes the element after the first's, as for a complex number's parts.
bool are_neighbours(const Kernel& kernel, const Store& first, const Store& second);

/// The values that one iteration of the stage needs.
std::vector<ExprId> roots_of(const Kernel& kernel, const Stage& stage);

/// Roughly, in additions.
int cost_of(Opcode opcode);

}  // namespace taper::kernel

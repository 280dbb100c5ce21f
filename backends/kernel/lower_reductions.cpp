// How a reduction enters a kernel: unrolled, or as a loop within each row.

#include <algorithm>
#include <cstdlib>

#include <llvm/Support/SaveAndRestore.h>

#include "backends/kernel/arrange.h"
#include "backends/kernel/lowering.h"

namespace taper::kernel {

Size reduction_length(const Step& step) {
  Size length = 1;
  for (const std::int64_t dim : step.dims) {
    length *= step.operands[0].sizes[dim];
  }
  return length;
}

bool is_unrolled(const Step& reduction) {
  const Size length = reduction_length(reduction);
  return length.is_constant() && length <= max_unrolled && reduction.parts == 1;
}

bool reduces_along_memory(const Step& step) {
  const View& source = step.operands[0];
  return llvm::any_of(step.dims, [&](std::int64_t dim) {
    return source.sizes[dim] != 1 && std::abs(source.strides[dim].example()) <= 1;
  });
}

ExprId Lowering::reduce(StepId id, Index index, int part) {
  const Step& step = steps_[id];
  if (is_unrolled(step)) {
    return unroll(step, std::move(index), part);
  }

  AxisSet rows = 0;
  for (const Affine& coordinate : index) {
    rows |= coordinate.axes();
  }
  const bool is_fixed = !step.order.dims.empty();
  const bool is_inside_partial = kernel_.parts > 1 && step.parts == 1;
  const bool starves =
      rows != domain_axes_ && kernel_.count(domain_axes_) >= min_parallel_work &&
      machine_.starves(step, kernel_.count(rows), kernel_.count(domain_axes_ & ~rows));
  // Vectors run either along the reductions or across the rows.
  const bool conflicts =
      is_fixed && !orders_.empty() && orders_[0].second.is_laned != step.order.is_laned;
  if (rows_.value_or(rows) != rows || starves || is_inside_partial || conflicts) {
    return stop(MustStore{id}, step.layout.dtype);
  }
  rows_ = rows;

  const View& source = step.operands[0];
  Shape dims = is_fixed ? step.order.dims : step.dims;
  if (!is_fixed) {
    std::ranges::stable_sort(dims, {},
                             [&](std::int64_t dim) { return -source.strides[dim].example(); });
  }
  Order order{.is_laned = step.order.is_laned};
  for (const auto [position, dim] : llvm::enumerate(dims)) {
    if (!add_reduction_loops(index[dim], source.sizes[dim], 1,
                             is_fixed && step.order.is_joined[position], order)) {
      return stop(MustStore{id}, step.layout.dtype);
    }
  }
  AxisSet over = 0;
  for (const Axis axis : order.loops) {
    over |= just(axis);
  }
  if (is_fixed) {
    orders_.emplace_back(id, order);
  }

  const llvm::SaveAndRestore iterations(iterations_, kernel_.count(rows | over));
  const llvm::SaveAndRestore sequential(sequential_, sequential_ | over);
  return builder_.accumulate(ExprKind::Reduce, step.opcode, read(source, index, part), over, rows,
                             is_fixed ? order : Order(), step.order.is_narrow);
}

// Loops of one extent are one axis, so that a row's passes share their expressions. False if there
// is no axis left.
bool Lowering::add_reduction_loops(Affine& coordinate, Size extent, Size step, bool is_joined,
                                   Order& order) {
  if (const auto* split = std::ranges::find(domain_.splits, extent, &Split::extent);
      split != domain_.splits.end()) {
    return add_reduction_loops(coordinate, polynomial_quotient(extent, split->factor),
                               step * split->factor, is_joined, order) &&
           add_reduction_loops(coordinate, split->factor, step, true, order);
  }
  if (extent == 1) {
    return true;
  }
  Axis axis = 0;
  while (axis < kernel_.extents.size() &&
         (kernel_.extents[axis] != extent || is_subset(just(axis), *rows_) ||
          llvm::is_contained(order.loops, axis))) {
    ++axis;
  }
  if (axis == max_axes) {
    return false;
  }
  if (axis == kernel_.extents.size()) {
    kernel_.extents.push_back(extent);
  }
  coordinate.add(axis, step);
  order.loops.push_back(axis);
  order.joined |= is_joined ? just(axis) : 0;
  return true;
}

// Where lanes or parts are counted along one loop, its axes have to merge. But lanes start afresh
// anyway after a whole number of rounds.
void Lowering::check_order(StepId id, const Order& order) {
  Size inside = 1;
  for (std::size_t position = order.loops.size(); position-- > 1 && !obstacle_;) {
    const Axis inner = order.loops[position];
    inside *= kernel_.extents[inner];
    const bool is_joined = is_subset(just(inner), order.joined);
    if (kernel_.parts == 1 && (!order.is_laned || !is_joined ||
                               exact_quotient(inside, machine_.traits().reduction_lanes))) {
      return;
    }
    if (is_joined && !can_merge(kernel_, order.loops[position - 1], inner)) {
      stop(MustStore{llvm::is_contained(roots_, id) ? steps_[id].operands[0].step : id});
    }
  }
}

// It gives the bits that a loop would.
ExprId Lowering::unroll(const Step& step, Index index, int part) {
  const View& source = step.operands[0];
  const DType dtype = real_dtype(source.dtype);
  const DType wide = step.order.is_narrow ? DType::Float32 : accumulator_dtype(step.opcode, dtype);
  const Shape& dims = step.order.dims.empty() ? step.dims : step.order.dims;

  Shape sizes;
  std::int64_t last_loop = 1;
  for (const auto [position, dim] : llvm::enumerate(dims)) {
    sizes.push_back(source.sizes[dim].example());
    last_loop =
        (step.order.is_laned && step.order.is_joined[position] ? last_loop : 1) * sizes.back();
  }

  std::vector<ExprId> lanes(step.order.is_laned ? machine_.traits().reduction_lanes : 1, no_expr);
  const auto combine = [&](ExprId left, ExprId right) {
    return left == no_expr    ? right
           : right == no_expr ? left
                              : builder_.apply(step.opcode, {left, right});
  };
  std::int64_t count = 0;
  for_each_index(sizes, [&](ShapeRef inner) {
    for (const auto& [dim, coordinate] : llvm::zip_equal(dims, inner)) {
      index[dim] = {coordinate};
    }
    ExprId& lane = lanes[count++ % last_loop % lanes.size()];
    lane = combine(builder_.convert(read(source, index, part), wide), lane);
  });
  for (std::size_t half = lanes.size() / 2; half > 0; half /= 2) {
    for (std::size_t lane = 0; lane < half; ++lane) {
      lanes[lane] = combine(lanes[lane], lanes[lane + half]);
    }
  }
  // Only a sum needs its neutral element, which makes the sum of -0.0 be 0.0.
  return builder_.convert(
      step.opcode == Opcode::Add ? combine(lanes[0], builder_.constant(0, wide)) : lanes[0], dtype);
}

}  // namespace taper::kernel

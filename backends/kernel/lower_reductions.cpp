// How a reduction enters a kernel: unrolled, or as a loop within each row.

#include <algorithm>
#include <cstdlib>

#include <llvm/Support/SaveAndRestore.h>

#include "backends/kernel/lowering.h"

namespace taper::kernel {

std::int64_t reduction_length(const Step& step) {
  return step.operands[0].numel() / (step.layout.numel() / step.parts);
}

bool reduces_along_memory(const Step& step) {
  const View& source = step.operands[0];
  return llvm::any_of(step.dims, [&](std::int64_t dim) {
    return source.sizes[dim] > 1 && std::abs(source.strides[dim]) <= 1;
  });
}

ExprId Lowering::reduce(StepId id, Index index, int part) {
  const Step& step = steps_[id];
  if (reduction_length(step) <= max_unrolled && step.parts == 1) {
    return unroll(step, std::move(index), part);
  }

  AxisSet rows = 0;
  for (const Affine& coordinate : index) {
    rows |= coordinate.axes();
  }
  const bool is_inside_partial = kernel_.parts > 1 && step.parts == 1;
  if (rows_.value_or(rows) != rows || starves_threads(step, rows) || is_inside_partial) {
    throw MustStore{id};
  }
  rows_ = rows;

  const View& source = step.operands[0];
  Shape dims = step.dims;
  std::ranges::stable_sort(dims, {}, [&](std::int64_t dim) { return -source.strides[dim]; });
  AxisSet over = 0;
  for (const std::int64_t dim : dims) {
    add_reduction_loops(id, index[dim], source.sizes[dim], 1, over);
  }

  const llvm::SaveAndRestore iterations(iterations_, kernel_.count(rows | over));
  const llvm::SaveAndRestore sequential(sequential_, sequential_ | over);
  return builder_.accumulate(ExprKind::Reduce, step.opcode, read(source, index, part), over, rows);
}

// Whether the rows that the reduction fixes are too few to share out the rest of the kernel. On a
// GPU, they are enough only for about as much work as the reduction's own.
bool Lowering::starves_threads(const Step& reduction, AxisSet rows) const {
  if (rows == domain_axes_ || kernel_.count(domain_axes_) < min_parallel_work) {
    return false;
  }
  return reduction.device == Device::CUDA
             ? kernel_.count(domain_axes_ & ~rows) > 8 * reduction_length(reduction)
             : threads_ > 1 && kernel_.count(rows) < 2 * std::int64_t{threads_};
}

// Loops of one extent are one axis, so that a row's passes share their expressions.
void Lowering::add_reduction_loops(StepId id, Affine& coordinate, std::int64_t extent,
                                   std::int64_t step, AxisSet& over) {
  if (const auto split = domain_.splits.find(extent); split != domain_.splits.end()) {
    add_reduction_loops(id, coordinate, extent / split->second, step * split->second, over);
    add_reduction_loops(id, coordinate, split->second, step, over);
  } else if (extent > 1) {
    Axis axis = 0;
    while (axis < kernel_.extents.size() &&
           (kernel_.extents[axis] != extent || is_subset(just(axis), *rows_ | over))) {
      ++axis;
    }
    if (axis == max_axes) {
      throw MustStore{id};
    }
    if (axis == kernel_.extents.size()) {
      kernel_.extents.push_back(extent);
    }
    coordinate.add(axis, step);
    over |= just(axis);
  }
}

ExprId Lowering::unroll(const Step& step, Index index, int part) {
  const View& source = step.operands[0];
  const DType dtype = real_dtype(source.dtype);
  const DType wide = accumulator_dtype(step.opcode, dtype);
  Shape sizes;
  for (const std::int64_t dim : step.dims) {
    sizes.push_back(source.sizes[dim]);
  }

  // Only a sum needs its neutral element, which makes the sum of -0.0 be 0.0.
  ExprId total = step.opcode == Opcode::Add ? builder_.constant(0, wide) : no_expr;
  for_each_index(sizes, [&](ShapeRef inner) {
    for (const auto& [dim, coordinate] : llvm::zip_equal(step.dims, inner)) {
      index[dim] = {coordinate};
    }
    const ExprId term = builder_.convert(read(source, index, part), wide);
    total = total == no_expr ? term : builder_.apply(step.opcode, {total, term});
  });
  return builder_.convert(total, dtype);
}

}  // namespace taper::kernel

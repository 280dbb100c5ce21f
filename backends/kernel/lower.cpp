#include "backends/kernel/lower.h"

#include <algorithm>
#include <utility>

#include "backends/kernel/lowering.h"

namespace taper::kernel {

Lowering::Lowering(const Trace& trace, llvm::ArrayRef<Placement> placements, const Domain& domain,
                   const Machine& machine)
    : steps_(trace.steps), placements_(placements), domain_(domain), machine_(machine) {
  for (const Domain::Loop& loop : domain.loops) {
    domain_axes_ |= just(kernel_.extents.size());
    kernel_.extents.push_back(loop.extent);
  }
  iterations_ = kernel_.count(domain_axes_);
}

// Gives a stand-in for the expression that could not be made.
ExprId Lowering::stop(Lowered obstacle, DType dtype) {
  if (!obstacle_) {
    obstacle_ = std::move(obstacle);
  }
  return builder_.constant(0, real_dtype(dtype));
}

Lowered Lowering::run(llvm::ArrayRef<StepId> roots) && {
  roots_ = roots;
  for (const StepId root : roots) {
    store_root(root);
  }
  kernel_.rows = rows_.value_or(domain_axes_);
  for (const Store& store : kernel_.stores) {
    if (store.axes != domain_axes_ && store.axes != kernel_.rows) {
      stop(MustSeparate{});
    }
  }
  for (const StepId root : roots) {
    if (steps_[root].kind == StepKind::Write) {
      check_write(steps_[root]);
    }
  }
  for (const auto& [id, order] : orders_) {
    check_order(id, order);
  }
  if (obstacle_) {
    return std::move(*obstacle_);
  }

  llvm::append_range(kernel_.steps, llvm::make_first_range(visits_));
  llvm::copy_if(roots, std::back_inserter(kernel_.steps),
                [&](StepId root) { return !visits_.contains(root); });
  std::ranges::sort(kernel_.steps);
  return std::move(kernel_);
}

// The domain's index into a tensor that has its sizes, give or take dimensions of size 1.
Index Lowering::domain_index(SizesRef sizes) {
  Index whole(domain_.sizes.size());
  for (const auto& [axis, loop] : llvm::enumerate(domain_.loops)) {
    whole[loop.dim].add(axis, loop.step);
  }
  const bool is_aligned = std::ranges::equal(
      sizes, domain_.sizes, [](auto size, auto full) { return size == full || size == 1; });

  Index index(sizes.size());
  for (std::size_t dim = 0, source = 0; dim < sizes.size(); ++dim) {
    if (sizes[dim] != 1) {
      while (source < whole.size() && (is_aligned ? source < dim : domain_.sizes[source] == 1)) {
        ++source;
      }
      if (source == whole.size() || domain_.sizes[source] != sizes[dim]) {
        stop(MustSeparate{});
        break;
      }
      index[dim] = whole[source];
      index[dim].offset = domain_.start[source++];
    }
  }
  return index;
}

Affine Lowering::root_position(StepId root) {
  const SizedLayout& layout = steps_[root].layout;
  return position_of(domain_index(layout.sizes), layout.strides);
}

void Lowering::store_root(StepId root) {
  const Step& step = steps_[root];
  View target = step.is_write() ? step.operands[0] : View{step.layout, root};
  if (step.parts > 1) {
    kernel_.parts = step.parts;
    kernel_.part_stride = target.strides[0] * part_count(target.dtype);
    target.sizes.erase(target.sizes.begin());
    target.strides.erase(target.strides.begin());
  }
  const Index index = domain_index(step.is_write() ? step.layout.sizes : target.sizes);

  for (int part = 0; part < part_count(target.dtype) && !obstacle_; ++part) {
    if (step.kind == StepKind::Scatter) {
      scatter(step, index, part);
      continue;
    }
    const Affine position = position_of(index, target.strides, target.offset);
    const ExprId value = step.kind == StepKind::Write  ? read(step.operands[1], index, part)
                         : step.kind == StepKind::Scan ? scan(step, index, part)
                         : step.parts > 1              ? reduce(root, index, part)
                                                       : element(root, position, part);
    AxisSet axes = 0;
    for (const Affine& coordinate : index) {
      axes |= coordinate.axes();
    }
    kernel_.stores.push_back({access(target, position, part), value, no_expr, axes});
  }
}

// In place, an iteration may read the target's memory only where it writes. And every check must
// have passed before anything is overwritten.
void Lowering::check_write(const Step& write) {
  if (!kernel_.checks.empty()) {
    stop(MustStore{write.operands[1].step});
  }
  const StepId memory = steps_[write.operands[0].step].memory;
  for (const Expr& expr : kernel_.exprs) {
    const auto is_same = [&](const Store& store) { return store.access == expr.immediate; };
    if (expr.kind == ExprKind::Load &&
        steps_[kernel_.accesses[expr.immediate].step].memory == memory &&
        (!expr.operands.empty() || llvm::none_of(kernel_.stores, is_same))) {
      stop(MustStore{write.operands[1].step});
      return;  // That adds an expression.
    }
  }
}

// Makes the loops along `dims` sequential, and returns them.
AxisSet Lowering::order_along(const Index& index, ShapeRef dims) {
  for (const std::int64_t dim : dims) {
    sequential_ |= index[dim].axes();
  }
  kernel_.is_ordered = true;
  rows_ = domain_axes_ & ~sequential_;
  return sequential_;
}

ExprId Lowering::scan(const Step& step, const Index& index, int part) {
  const AxisSet over = order_along(index, step.dims);
  const ExprId value = read(step.operands[0], index, part);
  return over == 0 ? value
                   : builder_.accumulate(ExprKind::Scan, step.opcode, value, over, domain_axes_);
}

void Lowering::scatter(const Step& step, const Index& index, int part) {
  // A short row is one cache line, which threads would fight over and a vector would not fill.
  constexpr std::int64_t shortest_row = 8;
  Shape dims = step.dims;
  Size row = 1;
  for (auto dim = *std::ranges::max_element(step.dims) + 1; dim < std::ssize(index); ++dim) {
    row *= step.layout.sizes[dim];
    dims.push_back(dim);
  }
  const bool is_short = step.device == Device::CPU && row.estimate() < shortest_row;
  order_along(index, is_short ? dims : step.dims);
  const auto [target, offset] = indexed_access(step, index, part);
  ExprId value = read(step.operands.back(), index, part);
  if (step.opcode != Opcode::Copy) {
    value = builder_.apply(step.opcode, {builder_.load(target, offset, domain_axes_), value});
  }
  kernel_.stores.push_back({target, value, offset, domain_axes_});
}

Domain::Domain(const Step& step)
    : sizes(SizesRef(step.layout.sizes).drop_front(step.parts > 1 ? 1 : 0)), start(sizes.size()) {
  for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
    if (sizes[dim] != 1) {
      loops.push_back({dim, sizes[dim]});
    }
  }
}

void Domain::split(Split request) {
  splits.push_back(request);
  for (auto* loop = loops.begin(); loop != loops.end(); ++loop) {
    if (loop->extent == request.extent) {
      const Loop inner{loop->dim, request.factor, loop->step};
      *loop = {loop->dim, polynomial_quotient(request.extent, request.factor),
               loop->step * request.factor};
      loop = loops.insert(loop + 1, inner);
    }
  }
}

Lowered lower(const Trace& trace, llvm::ArrayRef<Placement> placements,
              llvm::ArrayRef<StepId> roots, const Domain& domain, const Machine& machine) {
  return Lowering(trace, placements, domain, machine).run(roots);
}

}  // namespace taper::kernel

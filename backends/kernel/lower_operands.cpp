// How a kernel gets an operand's element: by a load, or by computing its step in place.

#include <algorithm>
#include <array>

#include <llvm/ADT/Sequence.h>

#include "backends/kernel/lowering.h"

namespace taper::kernel {
namespace {

// A step is stored once recomputing it would waste this many additions for each of its elements.
constexpr std::int64_t max_waste = 24;
constexpr std::int64_t min_work_worth_saving = 4096;
constexpr std::size_t max_inlined_exprs = 3000;

// Other numbers are launch arguments, so that a new size or rate needs no new kernel.
bool is_worth_baking(const Value& literal) {
  return !literal.is_none() && literal.kind() != Value::Kind::Complex &&
         llvm::is_contained({0.0, 1.0, -1.0, 2.0, 0.5}, literal.to_float());
}

}  // namespace

// Reading operands.

std::uint32_t Lowering::access(const View& view, const Affine& position, int part) {
  Affine in_parts{part};
  in_parts.add(position, part_count(view.dtype));
  return builder_.access({in_parts, view.step, real_dtype(view.dtype)});
}

// The first operand of a gather or a scatter, and the offset that its indices add.
std::pair<std::uint32_t, ExprId> Lowering::indexed_access(const Step& step, const Index& index,
                                                          int part) {
  const View& base = step.operands[0];
  if (llvm::is_contained(roots_, base.step)) {
    stop(MustSeparate{});
  }
  Index direct = index;
  ExprId offset = no_expr;
  for (const auto& [position, dim] : llvm::enumerate(step.dims)) {
    direct[dim] = {};
    const Size stride = base.strides[dim] * part_count(base.dtype);
    ExprId term = read(step.operands[position + 1], index, 0);
    term = stride == 1 ? term : builder_.apply(Opcode::Mul, {term, builder_.index({stride})});
    offset = offset == no_expr ? term : builder_.apply(Opcode::Add, {offset, term});
  }
  return {access(base, position_of(direct, base.strides, base.offset), part), offset};
}

ExprId Lowering::read(const View& view, const Index& index, int part) {
  return read(view, position_of(index, view.strides, view.offset), part);
}

ExprId Lowering::read(const View& view, const Affine& position, int part) {
  const Step& step = steps_[view.step];
  const DType dtype = step.layout.dtype;
  if (step.kind == StepKind::Number && view.dtype == dtype && is_worth_baking(step.value)) {
    return builder_.constant(step.value, dtype);
  }
  if (placements_[view.step].is_stored && !llvm::is_contained(roots_, view.step)) {
    return builder_.load(access(as_shared_number(view), position, part));
  }
  if (view.dtype == dtype) {
    return element(view.step, position, part);
  }

  // A view under another dtype.
  if (is_complex(view.dtype) && real_dtype(view.dtype) == dtype) {
    Affine doubled{part};
    doubled.add(position, 2);
    return element(view.step, doubled, 0);
  }
  const auto is_even = [](Size stride) { return exact_quotient(stride, 2).has_value(); };
  if (is_complex(dtype) && real_dtype(dtype) == view.dtype &&
      llvm::all_of(position.strides, is_even) && (position.offset % 2).is_constant()) {
    Affine halved{position.offset / 2, position.strides};
    llvm::for_each(halved.strides, [](Size& stride) { stride = stride / 2; });
    return element(view.step, halved, static_cast<int>((position.offset % 2).example()));
  }
  const auto is_plain = [](DType type) { return type != DType::Bool && !is_complex(type); };
  if (is_plain(dtype) && is_plain(view.dtype) && element_size(dtype) == element_size(view.dtype)) {
    return builder_.bitcast(element(view.step, position, 0), view.dtype);
  }
  return stop(MustStore{view.step}, view.dtype);
}

// Equal numbers are read from the first of their steps, so that equal expressions are shared.
View Lowering::as_shared_number(View view) {
  const Step& step = steps_[view.step];
  if (step.kind == StepKind::Number && step.layout.dtype != DType::Complex128) {
    const std::tuple key(step.slot, step.layout.dtype, ValueAccess::integer(step.value),
                         step.size.value_or(0).form());
    view.step = numbers_.try_emplace(key, view.step).first->second;
  }
  return view;
}

// Inlining steps.

ExprId Lowering::element(StepId id, const Affine& position, int part) {
  for (const Visit& visit : visits_[id]) {
    if (visit.part == part && visit.position == position) {
      return visit.expr;
    }
  }
  const bool is_root = llvm::is_contained(roots_, id);
  if (obstacle_ || (is_root ? position != root_position(id) : !is_worth_inlining(id, part))) {
    return stop(is_root ? Lowered(MustSeparate{}) : MustStore{id}, steps_[id].layout.dtype);
  }
  const ExprId expr = compute(id, position, part);
  visits_[id].push_back({position, part, expr, iterations_});
  return expr;
}

bool Lowering::is_worth_inlining(StepId id, int part) {
  const Placement& placement = placements_[id];
  const std::int64_t numel = steps_[id].layout.numel().estimate();
  if (kernel_.exprs.size() > max_inlined_exprs && placement.cost > 2) {
    return false;
  }
  if (placement.has_row_loop) {  // It is computed once a row, and each visit adds a loop.
    return llvm::count_if(visits_[id], [&](const Visit& visit) { return visit.part == part; }) <
           std::max<std::int64_t>(2, std::min(max_unrolled, numel / iterations_));
  }

  std::int64_t evaluations = iterations_;
  for (const Visit& visit : visits_[id]) {
    evaluations += visit.part == part ? visit.iterations : 0;
  }
  const std::int64_t repeats = std::min((evaluations / numel) - 1, max_waste);
  return numel == 1 || evaluations < min_work_worth_saving || repeats <= 0 ||
         repeats * (placement.cost - 1) < max_waste;
}

Index Lowering::index_into(StepId id, const Affine& position) {
  auto found = index_at(position, steps_[id].layout, kernel_.extents);
  if (Index* index = std::get_if<Index>(&found)) {
    return std::move(*index);
  }
  const Split* split = std::get_if<Split>(&found);
  stop(split != nullptr ? Lowered(*split) : MustStore{id});
  return Index(steps_[id].layout.rank());
}

ExprId Lowering::compute(StepId id, const Affine& position, int part) {
  const Step& step = steps_[id];
  switch (step.kind) {
    case StepKind::Iota:
      return builder_.index(position);
    case StepKind::Concatenate:
      return concatenate(id, index_into(id, position), part);
    case StepKind::Reduce:
      return reduce(id, index_into(id, position), part);
    case StepKind::Gather: {
      const auto [source, offset] = indexed_access(step, index_into(id, position), part);
      return builder_.load(source, offset);
    }
    default:
      return elementwise(id, position, part);
  }
}

ExprId Lowering::elementwise(StepId id, const Affine& position, int part) {
  const Step& step = steps_[id];
  std::optional<Index> index;
  const auto operand = [&](std::size_t which, int operand_part) {
    // An operand that is laid out as the step is, or is one element, needs no index.
    const View& view = step.operands[which];
    const bool is_uniform = llvm::all_of(llvm::seq(view.rank()), [&](std::size_t axis) {
      return view.sizes[axis] == 1 || view.strides[axis] == 0;
    });
    if (is_uniform || view.strides == step.layout.strides) {
      Affine direct = is_uniform ? Affine{} : position;
      direct.offset += view.offset;
      return read(view, direct, operand_part);
    }
    if (!index) {
      index = index_into(id, position);
    }
    return read(view, *index, operand_part);
  };

  switch (step.opcode) {
    case Opcode::Complex:
      return operand(part, 0);
    case Opcode::Where: {
      const std::array ids = {operand(0, 0), operand(1, part), operand(2, part)};
      return builder_.where(ids[0], ids[1], ids[2]);
    }
    case Opcode::Check: {
      const ExprId condition = operand(0, 0);
      return builder_.check(condition, operand(1, 0), step.details);
    }
    case Opcode::Convert: {
      const DType dtype = real_dtype(step.layout.dtype);
      if (part >= part_count(step.operands[0].dtype)) {
        return builder_.constant(0, dtype);
      }
      const ExprId value = builder_.convert(operand(0, part), dtype);
      return dtype == DType::Bool && is_complex(step.operands[0].dtype)
                 ? builder_.apply(Opcode::Or, {value, builder_.convert(operand(0, 1), dtype)})
                 : value;
    }
    default:
      return step.operands.size() == 1
                 ? builder_.apply(step.opcode, operand(0, part))
                 : builder_.apply(step.opcode, {operand(0, part), operand(1, part)});
  }
}

ExprId Lowering::concatenate(StepId id, Index index, int part) {
  const Step& step = steps_[id];
  Affine& along = index[step.dims[0]];
  if (obstacle_) {
    return stop(MustStore{id}, step.layout.dtype);
  }
  const auto [lowest, highest] = range_of(along, kernel_.extents);

  Sizes boundaries;  // Those that the index crosses.
  Size start = 0;
  for (const View& piece : step.operands) {
    const Size end = start + piece.sizes[step.dims[0]];
    if (start <= lowest && highest < end) {
      along.offset += -start;
      return read(piece, index, part);
    }
    if (lowest < end && end <= highest) {
      boundaries.push_back(end);
    }
    start = end;
  }

  const auto loops = axes_in(along.axes());
  if (loops.size() != 1 || !is_subset(along.axes(), domain_axes_ & ~sequential_)) {
    return stop(MustStore{id}, step.layout.dtype);
  }
  // The first iteration on the far side of each boundary.
  const Size stride = along.stride(loops[0]);
  for (Size& point : boundaries) {
    point = stride > 0 ? (point - along.offset + stride - 1) / stride
                       : ((along.offset - point) / -stride) + 1;
  }
  return stop(MustCut{id, loops[0], std::move(boundaries)}, step.layout.dtype);
}

}  // namespace taper::kernel

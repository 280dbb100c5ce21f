#include "planner/split_reductions.h"

#include <algorithm>
#include <utility>

#include <llvm/ADT/Sequence.h>

#include "planner/replace_steps.h"

namespace taper {
namespace {

// The parts stay in the accumulator's dtype, so splitting costs no accuracy.
View split(StepInserter& inserter, const Step& whole, int parts) {
  const View& source = whole.operands[0];
  const DType dtype = accumulator_dtype(whole.opcode, source.dtype);

  // Should it be stored, the loops that the order joins must still lie together.
  Shape axes = llvm::to_vector<6>(llvm::seq<std::int64_t>(source.rank()));
  llvm::erase_if(axes,
                 [&](std::int64_t axis) { return llvm::is_contained(whole.order.dims, axis); });
  axes.insert(whole.order.is_laned ? axes.end() : axes.begin(), whole.order.dims.begin(),
              whole.order.dims.end());
  const View wide = inserter.add({StepKind::Elementwise,
                                  ordered_sized_layout(dtype, source.sizes, axes),
                                  {source},
                                  Opcode::Convert});

  Sizes sizes = whole.layout.sizes;
  sizes.insert(sizes.begin(), parts);
  Step first{
      StepKind::Reduce, contiguous_sized_layout(dtype, sizes), {wide}, whole.opcode, whole.dims};
  first.parts = parts;
  first.order = whole.order;
  const View partial = inserter.add(std::move(first));

  sizes[0] = 1;
  Step second{
      StepKind::Reduce, contiguous_sized_layout(dtype, sizes), {partial}, whole.opcode, {0}};
  second.order = whole.order.dims.empty() ? ReductionOrder() : ReductionOrder{{0}, {false}};
  View total = inserter.add(std::move(second));
  total.sizes = whole.layout.sizes;
  total.strides = whole.layout.strides;
  return inserter.add({StepKind::Elementwise, whole.layout, {total}, Opcode::Convert});
}

}  // namespace

void split_reductions(Trace& trace, const Machines& machines) {
  const auto parts_of = [&](const Step& step) {
    const bool may_split = step.kind == StepKind::Reduce && step.layout.rank() < max_rank;
    return may_split ? machines[step].reduction_parts(step) : 1;
  };
  replace_steps(
      trace, [&](const Step& step) { return parts_of(step) > 1; },
      [&](StepInserter& inserter, const Step& step) {
        return split(inserter, step, parts_of(step));
      });
}

}  // namespace taper

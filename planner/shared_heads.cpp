#include "planner/shared_heads.h"

#include <optional>

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/Sequence.h>

namespace taper {
namespace {

// By memory.
using LastWrites = llvm::DenseMap<StepId, StepId>;

// The heads themselves, if the view is of a dense copy that has each of them several times running.
std::optional<View> before_repeating(const Trace& trace, const View& view,
                                     const LastWrites& writes) {
  const Step& copy = trace.steps[view.step];
  if (copy.kind != StepKind::Elementwise || copy.opcode != Opcode::Convert ||
      copy.layout.rank() != 5 || view.offset != 0) {
    return std::nullopt;
  }
  View source = copy.operands[0];
  const Sizes& sizes = source.sizes;
  const SizedLayout merged =
      contiguous_sized_layout(source.dtype, {sizes[0], sizes[1] * sizes[2], sizes[3], sizes[4]});
  const auto lies_as = [](const SizedLayout& layout, const SizedLayout& dense) {
    return layout.dtype == dense.dtype && layout.sizes == dense.sizes &&
           llvm::all_of(llvm::seq(dense.rank()), [&](std::size_t axis) {
             return dense.sizes[axis] == 1 || layout.strides[axis] == dense.strides[axis];
           });
  };
  if (source.strides[2] != 0 || !lies_as(view, merged) ||
      !lies_as(copy.layout, contiguous_sized_layout(source.dtype, sizes)) ||
      writes.lookup(copy.memory) > view.step ||
      writes.lookup(trace.steps[source.step].memory) > view.step) {
    return std::nullopt;
  }
  source.sizes.erase(source.sizes.begin() + 2);
  source.strides.erase(source.strides.begin() + 2);
  return source;
}

}  // namespace

void share_repeated_heads(Trace& trace) {
  LastWrites writes;
  for (auto&& [id, step] : llvm::enumerate(trace.steps)) {
    if (step.is_write()) {
      writes[trace.steps[step.operands[0].step].memory] = id;
    } else if (step.kind == StepKind::Call &&
               step.details->callee->library_call->routine == Routine::Attention) {
      const std::optional<View> keys = before_repeating(trace, step.operands[1], writes);
      const std::optional<View> values = before_repeating(trace, step.operands[2], writes);
      if (keys && values && keys->sizes[1] == values->sizes[1]) {
        step.operands[1] = *keys;
        step.operands[2] = *values;
      }
    }
  }
}

}  // namespace taper

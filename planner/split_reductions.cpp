#include "planner/split_reductions.h"

#include <algorithm>
#include <utility>

#include "backends/cuda/schedule.h"
#include "backends/kernel/lower.h"

namespace taper {
namespace {

int thread_parts(const Step& step, int threads) {
  // Where neighbours in memory go to different results, one vector takes many rows at a time.
  const std::int64_t least_rows = kernel::reduces_along_memory(step) ? 2 : 64;
  const bool is_long = kernel::reduction_length(step) >= 64 * std::int64_t{threads};
  const int parts = is_long && step.layout.numel() < least_rows * threads ? threads : 1;

  // A deadline is checked only between parts.
  constexpr std::int64_t max_part_length = 1 << 23;
  constexpr std::int64_t max_rounds = 1 << 16;
  const std::int64_t rounds = kernel::reduction_length(step) / parts / max_part_length;
  return parts * static_cast<int>(std::clamp<std::int64_t>(rounds, 1, max_rounds));
}

int parts_of(const Step& step, int threads) {
  if (step.kind != StepKind::Reduce || step.layout.rank() == max_rank ||
      step.operands[0].numel() < kernel::min_parallel_work) {
    return 1;
  }
  return step.device == Device::CUDA ? cuda::reduction_parts(step) : thread_parts(step, threads);
}

View append(std::vector<Step>& steps, Step step, const Step& whole) {
  const auto id = static_cast<StepId>(steps.size());
  step.memory = id;
  step.device = whole.device;
  step.location = whole.location;
  return {steps.emplace_back(std::move(step)).layout, id};
}

// The parts stay in the accumulator's dtype, so splitting costs no accuracy.
StepId append_split(std::vector<Step>& steps, const Step& whole, int parts) {
  const View& source = whole.operands[0];
  const DType dtype = accumulator_dtype(whole.opcode, source.dtype);
  const auto add = [&](Step step) { return append(steps, std::move(step), whole); };
  const View wide = add(
      {StepKind::Elementwise, contiguous_layout(dtype, source.sizes), {source}, Opcode::Convert});

  Shape sizes = whole.layout.sizes;
  sizes.insert(sizes.begin(), parts);
  Step first{StepKind::Reduce, contiguous_layout(dtype, sizes), {wide}, whole.opcode, whole.dims};
  first.parts = parts;
  const View partial = add(std::move(first));

  sizes[0] = 1;
  View total =
      add({StepKind::Reduce, contiguous_layout(dtype, sizes), {partial}, whole.opcode, {0}});
  total.sizes = whole.layout.sizes;
  total.strides = whole.layout.strides;
  return add({StepKind::Elementwise, whole.layout, {total}, Opcode::Convert}).step;
}

}  // namespace

void split_reductions(Trace& trace, int threads) {
  const auto is_split = [&](const Step& step) { return parts_of(step, threads) > 1; };
  if (llvm::none_of(trace.steps, is_split)) {
    return;
  }

  std::vector<StepId> new_id(trace.steps.size());
  std::vector<Step> steps;
  for (auto&& [id, step] : llvm::enumerate(trace.steps)) {
    for (View& operand : step.operands) {
      operand.step = new_id[operand.step];
    }
    if (is_split(step)) {
      new_id[id] = append_split(steps, step, parts_of(step, threads));
    } else {
      new_id[id] = static_cast<StepId>(steps.size());
      step.memory = new_id[step.memory];
      steps.push_back(std::move(step));
    }
  }

  trace.steps = std::move(steps);
  for (Product& product : trace.products) {
    product.view.step = product.kind == Value::Kind::Tensor ? new_id[product.view.step] : 0;
  }
}

}  // namespace taper

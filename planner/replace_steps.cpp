#include "planner/replace_steps.h"

#include <utility>

namespace taper {

View StepInserter::add(Step step) {
  const auto id = static_cast<StepId>(steps_.size());
  step.memory = id;
  step.device = step.kind == StepKind::Number ? Device::CPU : replaced_.device;
  step.location = replaced_.location;
  return {steps_.emplace_back(std::move(step)).layout, id};
}

void replace_steps(Trace& trace, llvm::function_ref<bool(const Step&)> is_replaced,
                   llvm::function_ref<View(StepInserter&, const Step&)> replace) {
  const auto replaced = llvm::to_vector(llvm::map_range(trace.steps, is_replaced));
  if (!llvm::is_contained(replaced, true)) {
    return;
  }

  std::vector<StepId> new_id(trace.steps.size());
  std::vector<Step> steps;
  for (auto&& [id, step] : llvm::enumerate(trace.steps)) {
    if (step.kind == StepKind::CallResult && replaced[step.operands[0].step]) {
      new_id[id] = new_id[step.operands[0].step];
      continue;
    }
    for (View& operand : step.operands) {
      operand.step = new_id[operand.step];
    }
    if (replaced[id]) {
      StepInserter inserter(steps, step);
      new_id[id] = replace(inserter, step).step;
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

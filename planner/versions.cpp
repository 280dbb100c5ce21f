#include "planner/versions.h"

#include <utility>

#include <llvm/Support/SaveAndRestore.h>

#include "core/dtype.h"
#include "trace/broadcasting.h"

namespace taper {

View Versions::add(Step step) {
  const auto id = static_cast<StepId>(trace_.steps.size());
  if (step.kind > StepKind::Empty && step.kind < StepKind::Call && step.layout.is_empty()) {
    step = {StepKind::Empty, std::move(step.layout)};
  }
  step.memory = id;
  step.device = step.kind == StepKind::Number ? Device::CPU : device;
  step.location = location;
  return {trace_.steps.emplace_back(std::move(step)).layout, id};
}

View Versions::copy(const View& source) {
  const SizedLayout& layout = source;
  return add({StepKind::Elementwise,
              layout_like(source.dtype, source.sizes, layout),
              {source},
              Opcode::Convert});
}

Window Versions::own(const View& result) {
  roots_.push_back({result.step, device});
  return {result, static_cast<std::uint32_t>(roots_.size() - 1)};
}

View Versions::read(const Window& tensor) {
  View view = locate(tensor);
  const auto last = last_writes_.find(trace_.steps[view.step].memory);
  if (last == last_writes_.end()) {
    return view;
  }
  if (last->second.target == view) {
    return last->second.value;
  }
  last->second.is_observed = true;
  return view;
}

void Versions::write(const Window& target, const View& value) {
  const View place = locate(target);
  if (place.is_empty()) {
    return;
  }
  const StepId memory = trace_.steps[place.step].memory;
  const SizedLayout whole = trace_.steps[place.step].layout;
  const bool covers_new_tensor =
      trace_.steps[place.step].kind != StepKind::Input &&
      equal(place.numel() * element_size(place.dtype), whole.numel() * element_size(whole.dtype)) &&
      place.is_dense();
  if (covers_new_tensor) {
    roots_[target.root].step = add({StepKind::Elementwise, place, {value}, Opcode::Convert}).step;
    return;
  }

  // The value gets a step of its own, which the planner can store if it overlaps the target.
  const SizedLayout layout = layout_like(place.dtype, place.sizes, target.layout);
  const View result = add({StepKind::Elementwise, layout, {value}, Opcode::Convert});
  const auto last = last_writes_.find(memory);
  if (last != last_writes_.end() && last->second.target == place && !last->second.is_observed) {
    trace_.steps[last->second.step] = {StepKind::Empty};
  }
  last_writes_[memory] = {place, result, add({StepKind::Write, layout, {place, result}}).step};
}

View Versions::prepare_update(const Window& target) {
  View place = settle(target);
  last_writes_.erase(trace_.steps[place.step].memory);
  return place;
}

// A number's memory belongs to the plan, so it can be neither written nor returned.
View Versions::settle(const Window& tensor) {
  SharedMemory& root = roots_[tensor.root];
  if (trace_.steps[root.step].kind == StepKind::Number) {
    const llvm::SaveAndRestore there(device, root.device);
    root.step = copy({trace_.steps[root.step].layout, root.step}).step;
  }
  return locate(tensor);
}

}  // namespace taper

#include "backends/cuda/fault_watch.h"

#include <utility>

namespace taper::cuda {

void FaultWatch::before_steps(llvm::ArrayRef<StepId> steps) {
  const auto writes_input = [&](StepId id) {
    const Step& step = trace_.steps[id];
    return step.is_write() && trace_.steps[step.operands[0].step].kind == StepKind::Input;
  };
  if (llvm::any_of(steps, writes_input)) {
    look();
  }
}

int FaultWatch::before_kernel(const kernel::Kernel& kernel, std::vector<Address>& addresses) {
  before_steps(kernel.steps);
  const bool is_first = pending_.empty();
  const int first_site = pending_.add(kernel);
  if (is_first && !pending_.empty()) {
    record_ = static_cast<StepId>(trace_.steps.size());
    trace_.steps.push_back({.kind = StepKind::Empty,
                            .layout = FaultSites::record_layout(),
                            .memory = record_,
                            .device = Device::CUDA});
    launches_.push_back({code_of(FaultSites::clearer()), {{record_}}});
  }
  if (!pending_.empty()) {
    addresses.push_back({record_});
  }
  return first_site;
}

void FaultWatch::look() {
  if (!pending_.empty()) {
    launches_.push_back({code_of(std::exchange(pending_, {}).reader()), {{record_}}});
  }
}

}  // namespace taper::cuda

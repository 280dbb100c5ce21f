#include "backends/trace.h"

#include <array>

#include "core/error.h"
#include "core/tensor.h"
#include "core/value.h"

namespace taper {

std::vector<bool> find_live_steps(const Trace& trace) {
  std::vector<bool> is_live(trace.steps.size());
  for (const Product& product : trace.products) {
    if (product.kind == Value::Kind::Tensor) {
      is_live[product.view.step] = true;
    }
  }

  // A write matters if something after it needs the target, which is what `is_live` says so far.
  for (std::size_t id = trace.steps.size(); id-- > 0;) {
    const Step& step = trace.steps[id];
    if (step.is_write()) {
      const StepId target = step.operands.front().step;
      is_live[id] = is_live[target] || trace.steps[target].kind == StepKind::Input;
    }
    if (is_live[id]) {
      for (const View& operand : step.operands) {
        is_live[operand.step] = true;
      }
    }
  }
  return is_live;
}

llvm::SmallVector<StepId, 2> results_of_call(const Trace& trace, StepId call) {
  llvm::SmallVector<StepId, 2> results;
  for (StepId id = call + 1;
       id < trace.steps.size() && trace.steps[id].kind == StepKind::CallResult; ++id) {
    results.push_back(id);
  }
  return results;
}

std::optional<Tensor> constant_at(const Trace& trace, const View& view) {
  const Step& step = trace.steps[view.step];
  if (step.kind != StepKind::Input || step.slot != no_slot || !view.is_constant() ||
      !view.offset.is_constant() || view.dtype != step.layout.dtype) {
    return std::nullopt;
  }
  const TensorImpl& whole = tensor_of(step.value);
  return make_tensor(view.example(), whole.storage, whole.offset + view.offset.example());
}

Error unwound_through(const Error& error, const StepDetails& details) {
  return unwound_through(error, details.site.location, details.site.operator_name);
}

std::string name_of(const Step& step) {
  constexpr auto names = std::to_array<std::string_view>(
      {"input", "number", "empty", "iota", "", "concatenate", "reduce", "scan", "gather", "write",
       "scatter", "transfer", "", "result"});
  const std::string_view name = names[static_cast<std::size_t>(step.kind)];
  switch (step.kind) {
    case StepKind::Elementwise:
      return std::string(primitive_of(step.opcode).name());
    case StepKind::Reduce:
    case StepKind::Scan:
      return fmt::format("{} {}", name, primitive_of(step.opcode).name());
    case StepKind::Call:
      return step.details->callee->name;
    default:
      return std::string(name);
  }
}

}  // namespace taper

#include "backends/library/prepared_launch.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "core/tensor.h"
#include "core/value.h"

namespace taper {
namespace {

class RoutineCode : public Code, public RoutineData {
 public:
  RoutineCode(RoutineData data, Prepare prepare)
      : RoutineData(std::move(data)), prepare_(std::move(prepare)), first_(prepare_for(example)) {}

  void run(std::byte* const* addresses, const std::int64_t* parameters) const override {
    const ShapeRef wanted(parameters, first_->parameters.size());
    const std::shared_ptr<const Prepared> other =
        wanted.equals(first_->parameters) ? nullptr : find(wanted);
    locating_errors([&] { (other ? other : first_)->call(addresses); });
  }

  std::size_t held_bytes() const override { return first_->held_bytes; }

 private:
  struct Prepared {
    Shape parameters;
    PreparedCall call;
    std::size_t held_bytes;
  };

  template <typename Work>
  std::invoke_result_t<Work> locating_errors(const Work& work) const {
    try {
      return work();
    } catch (const Error& error) {
      throw unwound_through(error, *details);
    }
  }

  std::shared_ptr<const Prepared> find(ShapeRef parameters) const {
    if (const std::scoped_lock lock(mutex_); latest_ && parameters.equals(latest_->parameters)) {
      return latest_;
    }
    std::shared_ptr<const Prepared> made = prepare_for(parameters);
    const std::scoped_lock lock(mutex_);
    return latest_ = std::move(made);
  }

  std::shared_ptr<const Prepared> prepare_for(ShapeRef parameters) const {
    std::vector<Value> arguments = details->arguments;
    std::vector<Layout> results = layouts;
    if (const std::int64_t* next = parameters.data(); !parameters.empty()) {
      for (Value& argument : arguments) {
        if (argument.kind() == Value::Kind::Tensor) {
          argument = Tensor(std::make_shared<TensorImpl>(tensor_of(argument)));
          read_parameters(next, tensor_of(argument));
        }
      }
      llvm::for_each(results, [&](Layout& result) { read_parameters(next, result); });
    }
    Holdings holdings;
    PreparedCall call = locating_errors([&] { return prepare_(arguments, results, holdings); });
    return std::make_shared<const Prepared>(
        Prepared{Shape(parameters), std::move(call), holdings.bytes});
  }

  Prepare prepare_;
  std::shared_ptr<const Prepared> first_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const Prepared> latest_;
};

}  // namespace

std::shared_ptr<const Code> code_of(RoutineData data, Prepare prepare) {
  return std::make_shared<RoutineCode>(std::move(data), std::move(prepare));
}

Launch prepared_launch(const Trace& trace, StepId call, Prepare prepare) {
  const Step& step = trace.steps[call];
  std::vector<Size> parameters;
  std::vector<Layout> results;
  for (const View& operand : step.operands) {
    add_parameters(parameters, operand);
  }
  for (const StepId result : results_of_call(trace, call)) {
    add_parameters(parameters, trace.steps[result].layout);
    results.push_back(trace.steps[result].layout.example());
  }
  if (llvm::all_of(parameters, std::mem_fn(&Size::is_constant))) {
    parameters.clear();
  }

  Launch launch = step_launch(
      trace, call,
      code_of({step.details, std::move(results), examples_of(parameters)}, std::move(prepare)));
  launch.parameters = std::move(parameters);
  return launch;
}

}  // namespace taper

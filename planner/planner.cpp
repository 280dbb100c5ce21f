#include "planner/planner.h"

#include <utility>

#include "core/cores.h"
#include "core/tensor.h"
#include "core/value.h"
#include "planner/epilogues.h"
#include "planner/fusion.h"
#include "planner/layouts.h"
#include "planner/plan_runner.h"
#include "planner/reduction_order.h"
#include "planner/shared_heads.h"
#include "planner/split_reductions.h"

namespace taper {
namespace {

// So that a routine may prepare its own copy of one.
void show_constants_to_calls(Trace& trace) {
  for (Step& step : trace.steps) {
    if (step.kind != StepKind::Call) {
      continue;
    }
    auto details = std::make_shared<StepDetails>(*step.details);
    const View* operand = step.operands.begin();
    for (Value& argument : details->arguments) {
      if (argument.kind() == Value::Kind::Tensor) {
        argument = constant_at(trace, *operand).value_or(make_tensor(operand->example(), nullptr));
        ++operand;
      }
    }
    step.details = std::move(details);
  }
}

}  // namespace

Planner::Planner(const Options& options, cpu::Target target,
                 std::shared_ptr<cpu::KernelCache> kernels)
    : gate_(options),
      cpu_(std::move(target), thread_count(options.threads), gate_, std::move(kernels)),
      gpu_(thread_count(options.threads), gate_),
      machines_(options.backend == Backend::Reference ? Machines{{&reference_, &reference_}}
                                                      : Machines{{&cpu_, &gpu_}}) {}

std::vector<Group> Planner::fuse_for_devices(Trace& trace) const {
  split_reductions(trace, machines_);
  if (machines_.on(Device::CPU).traits().fuses) {
    follow_convolution_layouts(trace);
    share_repeated_heads(trace);
  }
  show_constants_to_calls(trace);
  for (Step& step : trace.steps) {
    step.is_claimed = step.is_launched() && !step.needs_no_kernel() && machines_[step].claims(step);
  }
  std::vector<Group> groups = fuse(trace, machines_);
  join_epilogues(trace, machines_, groups);
  return groups;
}

std::vector<Launch> Planner::launches_for(Trace& trace, llvm::ArrayRef<Group> groups) {
  std::vector<Launch> launches;
  const auto machine_of = [&](const Group& group) {
    return &machines_[trace.steps[group.roots.front()]];
  };
  while (!groups.empty()) {
    Machine* const machine = machine_of(groups.front());
    const auto run =
        groups.take_while([&](const Group& group) { return machine_of(group) == machine; });
    machine->add_launches(trace, run, launches);
    groups = groups.drop_front(run.size());
  }
  return launches;
}

// The products of a trace that has only constants for inputs, and no size that varies.
std::vector<Value> Planner::compute_now(Trace trace) {
  Extraction source{std::move(trace)};
  source.host.slot_count = source.trace.products.size();
  const std::vector<Group> groups = fuse_for_devices(source.trace);
  const std::vector<Launch> launches = launches_for(source.trace, groups);
  const Plan plan = assemble_plan(std::move(source), launches);

  MemoryPool pool(0);
  PlanRunner runner(pool);
  Signature signature;
  runner.bind(plan, signature);
  runner.run(plan, signature.slots.data());
  return std::move(signature.slots);
}

Plan Planner::plan(const ir::Graph& graph, const Assumptions& assumptions,
                   const Signature& signature) {
  Extraction source = extract(graph, assumptions, signature, machines_);
  Trace& trace = source.trace;
  if (trace_observer) {
    trace_observer(trace);
  }
  fix_reduction_orders(trace, machines_);
  if (machines_.on(Device::CPU).traits().fuses) {
    Planner& own = folder != nullptr ? *folder : *this;
    own.folded_.fold(trace, [&](Trace constants) { return own.compute_now(std::move(constants)); });
  }

  const std::vector<Group> groups = fuse_for_devices(trace);
  if (observer) {
    observer(trace, groups);
  }
  std::vector<Launch> launches = launches_for(trace, groups);
  for (Launch& launch : profiler ? llvm::MutableArrayRef(launches) : std::nullopt) {
    launch.code = profiler->timed(trace, launch);
  }
  return assemble_plan(std::move(source), launches);
}

}  // namespace taper

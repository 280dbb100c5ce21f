#include "runtime/call_tape.h"

#include <utility>

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/SaveAndRestore.h>

#include "builtins/effects.h"
#include "core/device.h"
#include "runtime/deep_copy.h"
#include "runtime/interpreter.h"
#include "trace/gradients/rule_entry.h"
#include "trace/gradients/tensors.h"

namespace taper {
namespace {

using TensorFacts = TapeRequest::TensorArgument;

// All that it takes to run a region again.
struct SavedRun {
  const Region* region;
  TapeRequest request;
  std::vector<Value> arguments{};
  std::vector<std::size_t> hidden{};
  std::vector<const TensorImpl*> constants{};
  Device device = Device::CPU;
  std::uint64_t random_state = 0;
};

void note_shared_memory(const Signature& signature, TapeRequest& request) {
  std::vector<int> counts(request.tensors.size());
  for (const auto [facts, leader] : llvm::zip(request.tensors, signature.overlap)) {
    counts[leader] += facts.same_as == TapeRequest::none ? 1 : 0;
  }
  for (auto&& [facts, leader] : llvm::zip(request.tensors, signature.overlap)) {
    facts.shares_memory = counts[leader] > 1;
  }
}

}  // namespace

class CallTape::PlanEntry final : public TapeEntry {
 public:
  PlanEntry(CallTape& tape, SavedRun saved, std::size_t output_count)
      : TapeEntry(Kind::Computed, output_count), run(std::move(saved)), tape_(tape) {}

  std::vector<Value> pull(Pull& request) override {
    const bool has_work = outputs.size() > 1 || llvm::is_contained(request.needs, true);
    return has_work ? tape_.run_again(*this, request) : std::vector<Value>();
  }

  SavedRun run;
  llvm::DenseSet<std::uint64_t> spent;

 private:
  CallTape& tape_;
};

CallTape::CallTape(Interpreter& interpreter, const Environment& environment, GradientUse use)
    : Tape(environment), interpreter_(interpreter) {
  saves_ = use == GradientUse::Taken;
}

Value CallTape::call(const ir::Function& function, llvm::ArrayRef<Value> arguments) {
  Device& ambient = interpreter_.console_.device;
  const auto* tensor = llvm::find_if(arguments, is_tensor_value);
  const llvm::SaveAndRestore device(
      ambient, tensor != arguments.end() ? tensor_of(*tensor).device : ambient);
  const llvm::SaveAndRestore is_fused(interpreter_.is_in_decomposition_, true);
  return interpreter_.run(interpreter_.shared_.program_for(function, /*is_fused=*/true), arguments);
}

Value CallTape::alias(const Value& tensor) const {
  return Tensor(std::make_shared<TensorImpl>(tensor_of(tensor)));
}

// Each copy covers only what its tensors span, and those that overlap share one.
void CallTape::preserve(llvm::ArrayRef<Value> saved) {
  std::vector<Value> copies;
  copies.reserve(saved.size());
  for (const Value& each : saved) {
    const TensorImpl& tensor = tensor_of(each);
    copies.emplace_back(tensor_at(tensor, tensor.data(), tensor.device));
  }
  replace_with_copies(copies);
  for (const auto [each, copy] : llvm::zip(saved, copies)) {
    tensor_of(each).storage = tensor_of(copy).storage;
    tensor_of(each).offset = tensor_of(copy).offset;
  }
}

// Each `.grad` becomes an argument too.
std::vector<Value> CallTape::describe_arguments(TapeRequest& request, std::vector<Edge>& sources) {
  Signature& signature = interpreter_.signature_;
  std::vector<Value> tensors;
  for (const auto [index, argument] : llvm::enumerate(signature.slots)) {
    if (!llvm::is_contained(signature.hidden, index)) {
      for_each_tensor_in(argument, [&](const Value& tensor) { tensors.push_back(tensor); });
    }
  }

  llvm::SmallDenseMap<const void*, std::int32_t, 16> positions;
  for (std::size_t index = 0; index < tensors.size(); ++index) {
    TensorFacts& facts = request.tensors.emplace_back();
    const auto [first, is_new] =
        positions.try_emplace(identity_of(tensors[index]), static_cast<std::int32_t>(index));
    sources.push_back(is_new ? edge_of(tensors[index]) : Edge());
    const Variable* variable = find(tensors[index]);
    if (!is_new) {
      facts.same_as = first->second;
    } else if (variable != nullptr) {
      facts = {!variable->edge       ? TensorFacts::History::None
               : variable->is_leaf() ? TensorFacts::History::Leaf
                                     : TensorFacts::History::Earlier,
               variable->views_leaf, variable->is_cut, variable->retains};
      if (!variable->gradient.is_none()) {
        facts.gradient = static_cast<std::int32_t>(tensors.size());
        signature.add(tensors.emplace_back(variable->gradient));
      }
    }
  }
  signature.add_overlap();
  note_shared_memory(signature, request);
  return tensors;
}

const RegionPlan& CallTape::run(const Region& region) {
  sweep();
  Signature& signature = interpreter_.signature_;
  TapeRequest request{is_enabled_, saves_};
  std::vector<Edge> sources;
  const std::vector<Value> tensors = describe_arguments(request, sources);
  signature.set_tape(request);
  const RegionPlan& plan = interpreter_.find_plan(region);
  const Recording& recording = plan.recording;

  std::shared_ptr<TapeEntry> entry;
  if (recording.output_count > 0 && !saves_) {
    entry = std::make_shared<TapeEntry>(TapeEntry::Kind::Computed, recording.output_count);
  } else if (recording.output_count > 0) {
    SavedRun saved{.region = &region,
                   .request = std::move(request),
                   .hidden = signature.hidden,
                   .device = signature.device,
                   .random_state = interpreter_.runner_.random_state()};
    saved.request.node_count = plan.node_count;
    std::size_t next = 0;
    const auto keep = [&](const Value& tensor) {
      TensorFacts& facts = saved.request.tensors[next];
      facts.is_read = recording.is_read[next];
      facts.is_written = recording.is_written[next++];
      if (llvm::is_contained(signature.constants, &tensor_of(tensor))) {
        saved.constants.push_back(&tensor_of(tensor));
        return tensor;
      }
      return facts.is_read ? save(tensor) : outline_of(tensor);
    };
    for (std::size_t index = 0; index < signature.argument_count; ++index) {
      saved.arguments.push_back(llvm::is_contained(signature.hidden, index)
                                    ? Value()
                                    : with_tensors_replaced(signature.slots[index], keep));
    }
    entry = std::make_shared<PlanEntry>(*this, std::move(saved), recording.output_count);
  }
  for (const auto [tensor, is_written] : llvm::zip(tensors, recording.is_written)) {
    if (is_written) {
      protect_saved(tensor);
    }
  }

  interpreter_.launch(plan);
  is_enabled_ = recording.is_enabled;
  for (std::size_t count = 0; count < recording.leaf_count; ++count) {
    sources.push_back(add_leaf());
  }
  leaves_.clear();
  take_marks(plan, entry, sources);
  return plan;
}

void CallTape::take_marks(const RegionPlan& plan, const std::shared_ptr<TapeEntry>& entry,
                          llvm::ArrayRef<Edge> sources) {
  using Change = Recording::Mark::Change;
  if (entry) {
    add(entry)->inputs = sources.vec();
  }
  const std::vector<Recording::Mark>& marks = plan.recording.marks;
  const auto slots = llvm::ArrayRef(plan.plan.outputs).take_back(marks.size());
  const auto tensor_at_mark = [&](std::size_t index) -> const Value& {
    return interpreter_.signature_.slots[slots[index]];
  };

  // A view of an argument that was not written to is older than any write to its memory.
  for (const bool takes_writes : {false, true}) {
    for (const auto [index, mark] : llvm::enumerate(marks)) {
      const bool has_base = mark.base != TapeRequest::none;
      if (((has_base ? marks[mark.base] : mark).change == Change::Rewrite) != takes_writes) {
        continue;
      }
      const Value& tensor = tensor_at_mark(index);
      Edge edge = mark.source != TapeRequest::none ? sources[mark.source]
                  : mark.output != TapeRequest::none
                      ? Edge{entry, static_cast<std::uint32_t>(mark.output)}
                      : Edge();
      if (mark.change == Change::Rewrite) {
        rewrite_history(tensor, std::move(edge));
      } else if (mark.change == Change::Start) {
        start_history(tensor, std::move(edge));
      }
      if (has_base) {
        add_view(tensor, tensor_at_mark(mark.base), mark.is_cut);
      }
      if (mark.retains && requires_gradient(tensor)) {
        retain_gradient(tensor);
      }
      if (mark.gradient != TapeRequest::none) {
        variable_of(tensor)->gradient = tensor_at_mark(mark.gradient);
      }
    }
  }
}

std::vector<Value> CallTape::run_again(PlanEntry& entry, Pull& pull) {
  using Seed = TapeRequest::Pass::Seed;
  SavedRun again = entry.run;
  TapeRequest::Pass& pass =
      again.request.passes.emplace_back(TapeRequest::Pass{pull.how, {}, pull.wanted, pull.needs});
  std::vector<Edge> sources = entry.inputs;
  for (std::uint32_t output = 0; output < entry.outputs.size(); ++output) {
    sources.push_back({entry.shared_from_this(), output});
  }
  for (const Value& seed : pull.gradients) {
    pass.seeds.push_back(is_tensor_value(seed) ? Seed::Tensor
                         : seed.is_none()      ? Seed::None
                                               : Seed::Zero);
    if (is_tensor_value(seed)) {
      const Edge& edge = sources.emplace_back(pull.how.creates_graph ? edge_of(seed) : Edge());
      again.request.tensors.push_back(
          {edge ? TensorFacts::History::Earlier : TensorFacts::History::None});
      again.arguments.push_back(seed);
    }
  }

  Signature& signature = interpreter_.signature_;
  const auto restore = llvm::make_scope_exit([&, state = interpreter_.runner_.random_state()] {
    signature.clear();
    interpreter_.seed(state);
  });
  again.region->start(signature, again.constants);
  for (const auto [index, argument] : llvm::enumerate(again.arguments)) {
    llvm::is_contained(again.hidden, index) ? signature.add_hidden(argument)
                                            : signature.add(argument);
  }
  signature.set_device(again.device);
  signature.set_tape(again.request);
  const RegionPlan& plan = interpreter_.find_plan(*again.region);
  for (const std::uint64_t order : plan.recording.spends) {
    if (pull.how.keeps_graph ? entry.spent.contains(order) : !entry.spent.insert(order).second) {
      fail_spent();
    }
  }
  interpreter_.seed(again.random_state);
  interpreter_.launch(plan);

  std::shared_ptr<TapeEntry> next;
  if (plan.recording.output_count > 0) {
    for (Value& seed : llvm::drop_begin(again.arguments, entry.run.arguments.size())) {
      seed = save(seed);
    }
    next = std::make_shared<PlanEntry>(*this, std::move(again), plan.recording.output_count);
  }
  take_marks(plan, next, sources);

  const Slot* slot = plan.plan.outputs.data();
  for (auto&& [gradient, is_wanted] : llvm::zip(pull.gradients, pull.wanted)) {
    gradient = is_wanted ? signature.slots[*slot++] : Value();
  }
  std::vector<Value> gradients;
  gradients.reserve(pull.needs.size());
  for (const bool is_needed : pull.needs) {
    gradients.push_back(is_needed ? signature.slots[*slot++] : Value());
  }
  return gradients;
}

bool CallTape::concerns(const ir::Node& node) {
  return has_trait(node, Trait::UsesTape) || is_custom_operator(node) ||
         symbol_of(node) == "prims::set_"_symbol;
}

void CallTape::run_host(const Site& site, const HostCall& call) {
  const ir::Node& node = *site.node;
  Values arguments;
  for (std::size_t index = 0; index < call.arguments.size(); ++index) {
    arguments.push_back(call[index]);
  }

  if (is_custom_operator(node)) {
    apply(operator_of(node), node.location, arguments, [&](llvm::ArrayRef<Value> /*same*/) {
      site.host(call);
      return Values(llvm::map_range(call.results, [&](Register at) { return call.registers[at]; }));
    });
  } else if (has_trait(node, Trait::UsesTape)) {
    Value result = answer(node, arguments);
    if (!call.results.empty()) {
      result.is_none() ? site.host(call) : void(call.result() = std::move(result));
    }
  } else {
    check_writable(arguments[0], requires_gradient(arguments[1]));
    site.host(call);
    take_history(arguments[0], arguments[1]);
  }
}

Tensor CallTape::transfer(const Tensor& tensor, Device device) {
  const auto move = [&](llvm::ArrayRef<Value> /*same*/) { return Values{tensor.to(device)}; };
  return apply(*environment_.operators.find("prims::transfer"), {}, {tensor, device}, move)
      .front()
      .to_tensor();
}

}  // namespace taper

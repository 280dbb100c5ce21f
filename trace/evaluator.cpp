#include "trace/evaluator.h"

#include <algorithm>
#include <string>
#include <utility>

#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/SaveAndRestore.h>

#include "builtins/effects.h"
#include "core/budget.h"
#include "core/container.h"
#include "core/error.h"
#include "core/stack.h"
#include "core/tensor.h"
#include "ir/overloads.h"
#include "trace/composites.h"
#include "trace/gradients/tensors.h"
#include "trace/limits.h"
#include "trace/primitive_rules.h"

namespace taper {
namespace {

using ir::NodeKind;

// Shows the first turn of the cycle, if operators form one.
std::string describe_recursion(llvm::ArrayRef<const ir::Node*> operators,
                               const ir::Function& callee) {
  for (const auto* first = operators.begin(); first != operators.end(); ++first) {
    if (const auto* again = std::find(first + 1, operators.end(), *first);
        again != operators.end()) {
      std::string cycle = (*first)->schema->qualified_name();
      while (first != again) {
        cycle += " -> " + (*++first)->schema->qualified_name();
      }
      return "these decompositions form a cycle: " + cycle;
    }
  }
  return fmt::format("'{}' may be defined in terms of itself", callee.name());
}

// Whether straight code hands its work to one operator, as an alias or a derived form does.
bool only_forwards(const ir::Function& function) {
  const auto is_decomposed = [](const ir::Node& node) {
    return is_tensor_operator(node) && operator_of(node).primitive == nullptr;
  };
  const ir::Block& body = function.graph().body();
  return llvm::count_if(body, is_decomposed) == 1 &&
         llvm::all_of(body, [](const ir::Node& node) { return node.blocks().empty(); });
}

}  // namespace

Evaluator::Evaluator(ir::Graph& graph, const Environment& environment, Goal goal,
                     const Assumptions* assumptions)
    : graph_(graph),
      environment_(environment),
      goal_(std::move(goal)),
      assumptions_(assumptions),
      writer_(graph, environment.operators, assumptions != nullptr),
      device_(assumptions != nullptr ? assumptions->device : environment.device) {
  static const TapeRequest nothing_yet;
  if (goal_.differentiates || (assumptions != nullptr && assumptions->tape != nullptr)) {
    tape_.emplace(*this, environment, goal_.differentiates ? nothing_yet : *assumptions->tape);
  }
}

Evaluator::Values Evaluator::arguments() {
  Values values;
  for (const auto [index, input] : llvm::enumerate(graph_.body().inputs())) {
    writer_.at_top([&, index = index, input = input] {
      values.push_back(assumptions_ != nullptr
                           ? define_argument(input, assumptions_->examples[index])
                           : define(input));
    });
  }
  if (tape_) {
    tape_->start();
  }
  return values;
}

void Evaluator::finish(llvm::ArrayRef<ir::Value*> outputs, const Frame& frame,
                       Recording* recording) {
  std::vector<Value> more;
  if (tape_ && recording != nullptr) {
    more = tape_->finish(values_in(frame, outputs), *recording);
  }
  if (!tape_ || !tape_->has_passes()) {
    close(graph_.body(), outputs, frame);
  }
  for (const Value& value : more) {
    graph_.body().add_output(writer_.value_of(value));
  }
  writer_.finish(assumptions_ != nullptr ? assumptions_->algebra.get() : nullptr);
}

// The writer, with the place of the node being evaluated.
GraphWriter& Evaluator::writer() {
  std::shared_ptr<const CallSite> site;
  const auto place_of = [&](const ir::Node& node) {
    return site ? inlined_at(node.location, site) : node.location;
  };
  for (Step& step : llvm::MutableArrayRef(stack_).drop_back(stack_.empty() ? 0 : 1)) {
    const ir::Node& node = *step.node;
    if (!step.site && node.blocks().empty()) {
      step.site = std::make_shared<const CallSite>(
          CallSite{place_of(node), is_tensor_operator(node) ? node.schema->name : ""});
    }
    site = step.site ? step.site : site;
  }
  if (!stack_.empty()) {
    writer_.location = place_of(*stack_.back().node);
  }
  return writer_;
}

Evaluator::Values Evaluator::values_in(const Frame& frame,
                                       llvm::ArrayRef<ir::Value*> sources) const {
  Values values;
  for (const ir::Value* source : sources) {
    values.push_back(resolved(frame[source->id()]));
  }
  return values;
}

void Evaluator::assign(Frame& frame, llvm::ArrayRef<ir::Value*> targets,
                       llvm::ArrayRef<Value> values) {
  for (const auto& [target, value] : llvm::zip(targets, values)) {
    frame[target->id()] = value;
  }
}

void Evaluator::evaluate(const ir::Block& block, Frame& frame) {
  check_stack();
  for (const ir::Node& node : block) {
    if (has_raised_) {
      return;
    }
    evaluate(node, frame);
  }
}

void Evaluator::evaluate(const ir::Node& node, Frame& frame) {
  ++evaluated_;
  if (node.kind == NodeKind::Constant) {
    return evaluate_constant(node, frame);
  }
  stack_.push_back({&node});
  const auto pop = llvm::make_scope_exit([&] { stack_.pop_back(); });
  try {
    dispatch(node, frame);
  } catch (const Error& error) {
    if (!node.blocks().empty()) {
      throw;
    }
    throw unwound_through(error, node.location, is_tensor_operator(node) ? node.name() : "");
  }

  // The user's names say more than those in decompositions.
  for (const ir::Value* output :
       operator_depth_ == 0 && !goal_.is_plan ? node.outputs() : std::nullopt) {
    const Residual* residual = residual_of(frame[output->id()]);
    if (residual != nullptr && residual->value != nullptr && residual->value->name.empty()) {
      residual->value->name = output->name;
    }
  }
}

void Evaluator::evaluate_constant(const ir::Node& node, Frame& frame) {
  Value& value = frame[node.output()->id()] = node.constant;
  if (is_simple(value) || (goal_.is_plan && value.kind() == Value::Kind::Tensor)) {
    return;
  }
  ir::Value* copy = nullptr;
  if (value.kind() == Value::Kind::Tensor) {
    copy = writer_.value_of(value);
  } else {
    writer_.at_top([&] { copy = writer_.add_once(node, {}, node.output()->type).output(); });
    writer_.note_borrowed(value, copy, /*is_constant=*/true);
  }
  copy->name = copy->name.empty() ? node.output()->name : copy->name;
}

void Evaluator::dispatch(const ir::Node& node, Frame& frame) {
  switch (node.kind) {
    case NodeKind::If:
      return evaluate_branch(node, frame);
    case NodeKind::Loop:
      return evaluate_loop(node, frame);
    case NodeKind::FusionGroup:
      evaluate(node.block(), frame);
      return assign(frame, node.outputs(), values_in(frame, node.block().outputs()));
    default:
      break;
  }
  const Values arguments = values_in(frame, node.inputs());
  assign(frame, node.outputs(),
         node.kind == NodeKind::Call ? evaluate_call(node, arguments)
         : is_tensor_operator(node)  ? apply(node, arguments)
                                     : apply_host(node, arguments));
}

// Whether there is budget left to enter a call or to make one more trip.
bool Evaluator::can_go_on() {
  check_budget();
  const bool can =
      (++evaluated_ <= goal_.budget && (!goal_.is_plan || primitives_ <= max_planned_primitives)) ||
      (tape_ && tape_->has_passes());
  if (!can && (goal_.is_plan || is_inferring_)) {
    throw NotKnownYet{};
  }
  return can;
}

Evaluator::Values Evaluator::evaluate_call(const ir::Node& node, llvm::ArrayRef<Value> arguments) {
  const bool enters =
      goal_.is_plan || (stack_.size() < max_pass_nesting &&
                        (operator_depth_ > 0 || (goal_.enters && goal_.enters(*node.callee))));
  return enters && can_go_on() ? Values{call(*node.callee, arguments)} : leave(node, arguments);
}

Value Evaluator::call(const ir::Function& function, llvm::ArrayRef<Value> arguments) {
  if (stack_.size() > max_nesting && goal_.is_plan) {
    std::vector<const ir::Node*> operators;
    for (const Step& step : stack_) {
      if (is_tensor_operator(*step.node)) {
        operators.push_back(step.node);
      }
    }
    fail("calls nest too deeply: {}", describe_recursion(operators, function));
  }
  const ir::Graph& graph = function.graph();
  Frame frame(graph.value_count());
  assign(frame, graph.body().inputs(), arguments);
  evaluate(graph.body(), frame);
  return frame[graph.body().output()->id()];
}

Evaluator::Values Evaluator::apply(const ir::Node& node, llvm::ArrayRef<Value> arguments) {
  if (goal_.is_plan) {
    return expand(node, arguments);
  }
  if (goal_.operators == Goal::Operators::Keep) {
    return leave(node, arguments);
  }
  const bool is_known = has_layouts(arguments);
  if (!should_expand(node, is_known) || !can_go_on()) {
    return leave(node, arguments,
                 is_known && !is_inferring_ ? infer(node, arguments) : std::vector<ir::Type>());
  }
  try {
    return expand(node, arguments);
  } catch (const Unexpanded&) {
    return leave(node, arguments);
  }
}

bool Evaluator::should_expand(const ir::Node& node, bool has_layouts) const {
  const Operator& op = operator_of(node);
  const auto is_same = [&](const Step& step) { return step.node->schema == &op; };
  if (stack_.size() >= max_pass_nesting || llvm::count_if(stack_, is_same) > max_repeats) {
    return false;
  }
  if (is_inferring_ || op.primitive != nullptr) {
    return has_layouts;
  }
  const bool is_users = operator_depth_ == 0 || (operator_depth_ == 1 && is_forwarding_);
  return goal_.operators == Goal::Operators::Expand && goal_.expands(op) &&
         (has_layouts ||
          (llvm::count_if(stack_, is_same) == 1 && goal_.expands_blindly(op, is_users)));
}

// Outside a plan, it throws `Unexpanded` before it has written anything, if it is to throw at all.
Evaluator::Values Evaluator::expand(const ir::Node& node, llvm::ArrayRef<Value> arguments) {
  const Operator& op = operator_of(node);
  const auto run = [&](llvm::ArrayRef<Value> given) { return expand_untaped(op, given); };
  // The tape follows the parts of a composite.
  return tape_ && !is_inferring_ && family_among(arguments) == Family::Dense
             ? tape_->apply(op, node.location, arguments, run)
             : run(arguments);
}

Evaluator::Values Evaluator::expand_untaped(const Operator& op, llvm::ArrayRef<Value> arguments) {
  // A decomposition comes first, since a user may put one in place of a library call.
  const Family family = family_among(arguments);
  const ir::Function* decomposition =
      family != Family::Dense   ? environment_.scripts.composite_decomposition(op, family)
      : op.primitive == nullptr ? environment_.scripts.decomposition(op)
                                : nullptr;

  PrimitiveRules rules(*this);
  Values moved;
  const llvm::SaveAndRestore device(device_);
  try {
    if (decomposition == nullptr && family != Family::Dense) {
      fail(ErrorKind::Unsupported, "unsupported: Taper does not implement {} for {} tensors",
           op.qualified_name(), name_of(family));
    }
    if (decomposition == nullptr && op.primitive == nullptr && op.library_call == nullptr) {
      fail(ErrorKind::Unsupported, "unsupported: Taper does not implement {}", op.qualified_name());
    }
    moved = rules.move_to_device(op, arguments);
    if (decomposition == nullptr) {
      return rules.apply(op, moved);
    }
  } catch (const Error& error) {
    if (goal_.is_plan || error.kind() == ErrorKind::Resource) {
      throw;
    }
    throw Unexpanded{};
  }

  const llvm::SaveAndRestore depth(operator_depth_, operator_depth_ + 1);
  const llvm::SaveAndRestore forwards(is_forwarding_,
                                      !goal_.is_plan && only_forwards(*decomposition));
  const Value result = resolved(call(*decomposition, moved));
  if (op.results.size() <= 1 || has_raised_) {
    return Values(op.results.size(), result);
  }
  if (result.kind() == Value::Kind::Tuple) {
    return Values(llvm::ArrayRef(items_of(result)));
  }
  Values parts;
  ir::Value* tuple = writer().value_of(result);
  for (ir::Value* part :
       writer_.add({NodeKind::TupleUnpack}, tuple, tuple->type.elements()).outputs()) {
    parts.push_back(define(part));
  }
  return parts;
}

// Expands the operator in a block that is then thrown away. Empty if that shows nothing.
std::vector<ir::Type> Evaluator::infer(const ir::Node& node, llvm::ArrayRef<Value> arguments) {
  ir::Node& scratch = writer().add({NodeKind::FusionGroup}, {}, {});
  std::vector<ir::Type> types;
  writer_.inside(scratch.add_block(), [&] {
    const llvm::SaveAndRestore inferring(is_inferring_, true);
    const llvm::SaveAndRestore raised(has_raised_);
    const llvm::SaveAndRestore epoch(epoch_);
    const llvm::SaveAndRestore evaluated(evaluated_, std::int64_t{0});
    const llvm::SaveAndRestore budget(goal_.budget, max_inference_nodes);
    Values copies(arguments);  // So that the caller's lists do not escape.
    for (Value& copy : copies) {
      if (copy.kind() == Value::Kind::List) {
        writer_.note_new(copy = Value::list(items_of(copy)));
      }
    }
    try {
      const Values results = expand(node, copies);
      for (const auto [output, result] : llvm::zip(node.outputs(), results)) {
        const bool is_known = !has_raised_ && output->type.is(ir::TypeKind::Tensor);
        types.push_back(is_known ? type_of(result, output->type) : output->type);
      }
    } catch (const Unexpanded&) {
      types.clear();
    } catch (const NotKnownYet&) {
      types.clear();
    }
  });
  scratch.erase();
  return types;
}

// The tape cannot follow what stays in the graph.
void Evaluator::require_no_gradient(const ir::Node& node, llvm::ArrayRef<Value> arguments) {
  bool is_tracked = false;
  for (const Value& argument : arguments) {
    for_each_tensor_in(
        argument, [&](const Value& tensor) { is_tracked |= tape_->requires_gradient(tensor); });
  }
  const auto has_tensors = [](const ir::Value* value) { return holds_tensors(value->type); };
  if (node.kind == NodeKind::Call || has_trait(node, Trait::TakesGradients) ||
      (is_tracked && llvm::any_of(node.outputs(), has_tensors)) ||
      (tape_->is_used() && writes_any_input(node))) {
    throw NotKnownYet{};
  }
}

// Leaves the node to run. `types` are those of its outputs, if more is known than it says.
Evaluator::Values Evaluator::leave(const ir::Node& node, llvm::ArrayRef<Value> arguments,
                                   llvm::ArrayRef<ir::Type> types) {
  if (goal_.is_plan) {
    throw NotKnownYet{};
  }
  if (tape_ && !is_inferring_) {
    require_no_gradient(node, arguments);
  }
  writer();
  llvm::SmallVector<ir::Value*> inputs;
  std::vector<ir::Type> input_types;
  bool writes_container = false;
  for (const auto [index, argument] : llvm::enumerate(arguments)) {
    const ir::Type& type = node.input(index)->type;
    const bool is_copied =
        is_container(argument) && only_reads_container(node, index) &&
        (!is_sequence(argument) || items_of(argument).size() <= max_known_length);
    inputs.push_back(is_copied ? writer_.copy_of(argument, type)
                               : writer_.value_of(argument, type));
    input_types.push_back(is_custom_operator(node) ? type_of(argument, type) : type);
    writes_container |= holds_containers(type) && writes_input(node, index);
  }

  std::optional<std::vector<ir::Type>> output_types;
  if (is_custom_operator(node) && goal_.operators != Goal::Operators::Keep) {
    output_types = environment_.scripts.profiled_results(operator_of(node), input_types);
  }
  output_types = output_types    ? output_types
                 : types.empty() ? ir::types_of(node.outputs())
                                 : types.vec();
  const ir::Node& copy = writer_.add(node, inputs, *output_types);

  if (writes_container) {
    writer_.release_arguments();
  }
  epoch_ += changes_layout(node) ? 1 : 0;
  has_raised_ = is_raise(node);
  return Values(llvm::map_range(copy.outputs(), [&](ir::Value* output) { return define(output); }));
}

}  // namespace taper

#include "trace/evaluator.h"

#include <algorithm>

#include <llvm/Support/SaveAndRestore.h>

#include "core/budget.h"
#include "core/error.h"
#include "core/stack.h"
#include "trace/devices.h"
#include "trace/primitive_rules.h"

namespace taper {
namespace {

using ir::NodeKind;

// Past either, a loop or a call is left to the interpreter rather than unrolled.
constexpr std::int64_t max_evaluated_nodes = 5'000'000;
constexpr std::size_t max_steps = 50'000;

constexpr std::size_t max_nesting = 256;
constexpr std::size_t max_inner_sequences = 100'000;

// Shows the first turn of the cycle, if operators form one.
std::string describe_recursion(llvm::ArrayRef<const ir::Node*> stack, const ir::Function& callee) {
  std::vector<const ir::Node*> operators;
  llvm::copy_if(stack, std::back_inserter(operators),
                [](const ir::Node* node) { return is_tensor_operator(*node); });
  for (auto first = operators.begin(); first != operators.end(); ++first) {
    if (const auto again = std::find(first + 1, operators.end(), *first);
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

llvm::SmallVector<Value, 6> values_in(const Evaluator::Frame& frame,
                                      llvm::ArrayRef<ir::Value*> sources) {
  llvm::SmallVector<Value, 6> values;
  for (const ir::Value* source : sources) {
    values.push_back(frame[source->id()]);
  }
  return values;
}

void assign(Evaluator::Frame& frame, llvm::ArrayRef<ir::Value*> targets,
            llvm::ArrayRef<Value> values) {
  for (const auto& [target, value] : llvm::zip_equal(targets, values)) {
    frame[target->id()] = value;
  }
}

bool is_numeric(const Value& value) {
  return is_number(value) || (value.kind() == Value::Kind::Opaque && is_number(example_of(value)));
}

// Counts the value's lists and tuples. A search for symbols visits them all, so a list that holds
// one list twice at each of many levels is left to the interpreter.
std::size_t require_walkable(const Value& value, std::size_t depth = 0) {
  if (!is_sequence(value)) {
    return 0;
  }
  std::size_t count = 1;
  for (const Value& item : items_of(value)) {
    if (depth == max_nesting || count > max_inner_sequences) {
      throw NotKnownYet{};
    }
    count += require_walkable(item, depth + 1);
  }
  return count;
}

// A number's kind is part of the signature, so these need no guard on its value.
bool reads_only_kinds(const ir::Node& node) {
  return node.kind == NodeKind::IsInstance || node.name() == "aten::result_type";
}

// Whether a node that only moves values passes this argument on without looking at it.
bool passes_through(const ir::Node& node, std::size_t index) {
  if (node.kind != NodeKind::Operator) {
    return node.kind < NodeKind::TupleIndex || (node.kind == NodeKind::TupleIndex && index == 0);
  }
  const auto& parameters = node.schema->parameters;
  return operator_of(node).host.kind == HostKind::Moves && index < parameters.size() &&
         (ir::mentions(parameters[index].type, ir::TypeKind::Variable) ||
          parameters[index].type.is(ir::TypeKind::Any));
}

}  // namespace

void Evaluator::evaluate(const ir::Node& node, Frame& frame) {
  ++evaluated_;
  if (node.kind == NodeKind::Constant) {
    frame[node.output()->id()] = node.constant;
    return;
  }

  recorder_.stack.push_back(&node);
  try {
    dispatch(node, frame);
  } catch (const Error& error) {
    if (!node.blocks().empty()) {
      throw;
    }
    throw unwound_through(error, node.location, is_tensor_operator(node) ? node.name() : "");
  }
  recorder_.stack.pop_back();
}

void Evaluator::dispatch(const ir::Node& node, Frame& frame) {
  auto arguments = values_in(frame, node.inputs());
  switch (node.kind) {
    case NodeKind::Call:
      count_expansion();
      return assign(frame, node.outputs(), call(*node.callee, arguments));
    case NodeKind::Loop:
      return evaluate_loop(node, frame);
    case NodeKind::If:
    case NodeKind::FusionGroup: {
      const bool takes_first = arguments.empty() || symbols_.pin(arguments[0]).to_bool();
      const ir::Block& block = node.block(takes_first ? 0 : 1);
      evaluate_block(block, frame);
      return assign(frame, node.outputs(), values_in(frame, block.outputs()));
    }
    default:
      return assign(frame, node.outputs(),
                    is_tensor_operator(node) ? apply(operator_of(node), arguments)
                                             : apply_host(node, arguments));
  }
}

void Evaluator::count_expansion() {
  if (++evaluated_ > max_evaluated_nodes || recorder_.step_count() > max_steps) {
    throw NotKnownYet{};
  }
}

void Evaluator::evaluate_block(const ir::Block& block, Frame& frame) {
  check_stack();
  for (const ir::Node& node : block) {
    evaluate(node, frame);
  }
}

void Evaluator::evaluate_loop(const ir::Node& node, Frame& frame) {
  const ir::Block& body = node.block();
  const std::int64_t limit = symbols_.pin(frame[node.input(0)->id()]).to_int();
  auto state =
      values_in(frame, node.inputs().drop_front());  // The condition, then what is carried.

  for (std::int64_t index = 0; index < limit && symbols_.pin(state[0]).to_bool(); ++index) {
    count_expansion();
    check_budget();
    state[0] = index;
    assign(frame, body.inputs(), state);
    evaluate_block(body, frame);
    state = values_in(frame, body.outputs());
  }
  assign(frame, node.outputs(), llvm::ArrayRef(state).drop_front());
}

Value Evaluator::call(const ir::Function& function, llvm::ArrayRef<Value> arguments) {
  if (recorder_.stack.size() > max_nesting) {
    fail("calls nest too deeply: {}", describe_recursion(recorder_.stack, function));
  }
  check_budget();
  const ir::Graph& graph = function.graph();
  Frame frame(graph.value_count());
  assign(frame, graph.body().inputs(), arguments);
  evaluate_block(graph.body(), frame);
  return frame[graph.body().output()->id()];
}

Evaluator::Results Evaluator::apply(const Operator& op, llvm::ArrayRef<Value> arguments) {
  const DeviceChoice choice = choose_device(op, arguments, recorder_.device);
  const llvm::SaveAndRestore device(recorder_.device, choice.device);
  if (!choice.moves_arguments) {
    return expand(op, arguments);
  }
  return expand(op, move_arguments(arguments, choice.device, [&](const Tensor& tensor) {
                  return recorder_.transfer(tensor);
                }));
}

Evaluator::Results Evaluator::expand(const Operator& op, llvm::ArrayRef<Value> arguments) {
  // A decomposition comes first, since a user may put one in place of a library call.
  const ir::Function* decomposition =
      op.primitive == nullptr ? environment_.scripts.decomposition(op) : nullptr;
  if (decomposition == nullptr) {
    if (op.primitive == nullptr && op.library_call == nullptr) {
      fail(ErrorKind::Unsupported, "unsupported: Taper does not implement {}", op.qualified_name());
    }
    return record_primitive(op, arguments, recorder_);
  }

  const Value result = call(*decomposition, arguments);
  if (op.results.size() <= 1) {
    return Results(op.results.size(), result);
  }
  return {items_of(result).begin(), items_of(result).end()};
}

Evaluator::Results Evaluator::apply_host(const ir::Node& node,
                                         llvm::MutableArrayRef<Value> arguments) {
  const HostOperator host = host_operator_of(node);
  if (host.kind == HostKind::Effect) {
    throw NotKnownYet{};
  }
  if (node.kind == NodeKind::Operator && std::ranges::any_of(arguments, open_symbol) &&
      std::ranges::all_of(arguments, is_numeric)) {
    if (Results results = apply_to_numbers(node, arguments); !results.empty()) {
      return results;
    }
  }

  if (node.kind == NodeKind::Cast) {
    // It only checks the kinds, unless it makes a copy of a list.
    require_walkable(arguments[0]);
    const Value example = example_of(arguments[0]);
    const bool is_copy =
        identity_of(call_host(host.run, example, 1, &node).front()) != identity_of(example);
    return {is_copy ? Value::list(arguments[0].to_list()) : arguments[0]};
  }

  reveal_arguments(node, arguments);
  Results results = call_host(host.run, arguments, node.outputs().size(), &node);
  for (Value& result : results) {
    // A tensor made on the host, as by `torch.tensor`, must be a new one in each run.
    if (result.kind() == Value::Kind::Tensor && host.kind != HostKind::Moves &&
        node.kind == NodeKind::Operator && !node.schema->results.front().alias &&
        tensor_of(result).storage) {
      result = copy_of_literal(result.to_tensor(), operator_of(node), arguments);
    }
  }
  return results;
}

// It goes to its device now, so that no run has to wait for a transfer.
Tensor Evaluator::copy_of_literal(const Tensor& literal, const Operator& op,
                                  llvm::ArrayRef<Value> arguments) {
  const Device wanted = choose_device(op, arguments, recorder_.device).device;
  const llvm::SaveAndRestore device(recorder_.device, wanted);
  return recorder_.own(recorder_.copy(recorder_.read(literal.to(wanted))), literal->is_number);
}

// Records arithmetic on symbols. Gives nothing if the operator is no such thing.
Evaluator::Results Evaluator::apply_to_numbers(const ir::Node& node,
                                               llvm::ArrayRef<Value> arguments) {
  const HostOperator host = operator_of(node).host;
  const auto is_number_type = [](const ir::Value* output) {
    return ir::is_subtype(output->type, ir::TypeKind::Number);
  };
  if (host.kind == HostKind::Raises || node.outputs().empty() || reads_only_kinds(node) ||
      !std::ranges::all_of(node.outputs(), is_number_type)) {
    return {};
  }

  llvm::SmallVector<Value, 4> examples;
  std::ranges::transform(arguments, std::back_inserter(examples), example_of);
  return symbols_.record(host.run, arguments,
                         call_host(host.run, examples, node.outputs().size(), &node));
}

// Replaces the symbols that the node looks at with their values.
void Evaluator::reveal_arguments(const ir::Node& node, llvm::MutableArrayRef<Value> arguments) {
  const auto is_own_container = [&](const Value& value) {
    return (is_sequence(value) || value.kind() == Value::Kind::Dict) && !recorder_.is_input(value);
  };
  const auto is_object = [](const Value& value) { return identity_of(value) != nullptr; };
  if (is_identity_test(node)) {
    if (std::ranges::all_of(arguments, is_object)) {
      throw NotKnownYet{};  // Two inputs may be one object, which no signature shows.
    }
    return;
  }

  for (std::size_t index = 0; index < arguments.size(); ++index) {
    Value& argument = arguments[index];
    const bool is_written = node.kind == NodeKind::Operator &&
                            index < node.schema->parameters.size() &&
                            node.schema->parameters[index].is_written();
    if (is_written && !is_own_container(argument)) {
      throw NotKnownYet{};
    }
    if (!is_object(argument) || passes_through(node, index)) {
      continue;
    }

    require_walkable(argument);
    if (reads_only_kinds(node)) {
      argument = example_of(argument);
      if (argument.kind() == Value::Kind::Dict) {  // The signature does not show what it holds.
        throw NotKnownYet{};
      }
    } else if (!node.outputs().empty() && node.output()->type.is(ir::TypeKind::Tensor) &&
               holds_symbol(argument)) {
      throw NotKnownYet{};  // Rather than a plan for each value in `torch.tensor([a, b])`.
    } else {
      argument = symbols_.pin(argument);
    }
  }
}

}  // namespace taper

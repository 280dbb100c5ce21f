// How the evaluator applies host operators: by running the very functions that the interpreter
// runs, as far as their arguments are known.

#include <algorithm>
#include <numeric>
#include <utility>

#include <llvm/Support/SaveAndRestore.h>

#include "builtins/effects.h"
#include "core/container.h"
#include "core/error.h"
#include "core/stack.h"
#include "core/tensor.h"
#include "ir/kept_types.h"
#include "ir/overloads.h"
#include "trace/devices.h"
#include "trace/evaluator.h"
#include "trace/limits.h"
#include "trace/primitive_rules.h"
#include "trace/size_rules.h"

namespace taper {
namespace {

using ir::NodeKind;
using ir::TypeKind;

// In a plan the error is the call's own. Elsewhere the node is left to fail when it is reached.
std::optional<Evaluator::Values> run_host(const ir::Node& node, HostOperator host,
                                          Evaluator::Values registers, bool throws) {
  const std::size_t count = registers.size();
  registers.resize(count + node.outputs().size());
  llvm::SmallVector<std::uint32_t, 8> indices(registers.size());
  std::iota(indices.begin(), indices.end(), 0);
  const llvm::ArrayRef<std::uint32_t> all(indices);
  try {
    host.run({registers.data(), all.take_front(count), all.drop_front(count), &node});
  } catch (const NotKnownYet&) {
    return std::nullopt;
  } catch (const Error&) {
    if (throws) {
      throw;
    }
    return std::nullopt;
  }
  registers.erase(registers.begin(), registers.begin() + count);
  return registers;
}

bool may_overlap(const ir::Type& left, const ir::Type& right) {
  const auto is_wide = [](const ir::Type& wide, const ir::Type& other) {
    return wide.is(TypeKind::Any) || (wide.is(TypeKind::Int) && other.is(TypeKind::Bool)) ||
           (wide.is(TypeKind::Number) && ir::is_subtype(other, wide));
  };
  for (const ir::Type& one : ir::members_of(left)) {
    for (const ir::Type& other : ir::members_of(right)) {
      if (one.kind() == other.kind() || is_wide(one, other) || is_wide(other, one)) {
        return true;
      }
    }
  }
  return false;
}

std::optional<bool> is_instance(const ir::Type& type, const ir::Type& wanted) {
  if (ir::is_subtype(type, wanted)) {
    return true;
  }
  return may_overlap(type, wanted) ? std::nullopt : std::optional(false);
}

std::optional<bool> is_none(const Value& value) {
  const Residual* residual = residual_of(value);
  return residual != nullptr ? is_instance(residual->type, TypeKind::None) : value.is_none();
}

bool is_too_long(const Value& value) {
  return value.kind() == Value::Kind::String
             ? value.to_string().size() > max_known_length
             : is_sequence(value) && items_of(value).size() > max_known_length;
}

// A width or a precision of four digits, or one that comes from an argument.
bool is_wide_format(std::string_view format) {
  const auto is_alike = [](char byte, char /*digit*/) { return byte >= '0' && byte <= '9'; };
  return format.find('*') != std::string_view::npos ||
         !std::ranges::search_n(format, 4, '0', is_alike).empty();
}

// A large count, as in `[0] * n` or `text.ljust(n)`, would cost memory just to try.
bool may_be_too_long(const ir::Node& node, std::size_t index, const Value& argument) {
  if (argument.kind() == Value::Kind::String && has_trait(node, Trait::MayBeWide) &&
      is_wide_format(argument.to_string())) {
    return true;
  }
  const ir::Parameter* parameter = parameter_of(node, index);
  const auto has_length = [](const ir::Value* output) {
    return output->type.is(TypeKind::List) || output->type.is(TypeKind::String);
  };
  return (parameter != nullptr && is_too_long(argument)) ||
         (parameter != nullptr && parameter->type.is(TypeKind::Int) &&
          std::cmp_greater(argument.to_int(), max_known_length) &&
          symbol_of(node) != "aten::slice"_symbol && llvm::any_of(node.outputs(), has_length));
}

// For an operator that only moves values about, whether it takes this one without looking at it.
bool takes_anything(const ir::Node& node, std::size_t index) {
  switch (node.kind) {
    case NodeKind::ListConstruct:
    case NodeKind::TupleConstruct:
      return true;
    case NodeKind::DictConstruct:
      return index % 2 == 1;
    case NodeKind::SetAttr:
      return index == 1;
    default:
      const ir::Parameter* parameter = parameter_of(node, index);
      const ir::Type type =
          parameter != nullptr ? ir::without_none(parameter->type) : TypeKind::None;
      return type.is(TypeKind::Any) || (type.is(TypeKind::Variable) && type.name() != "k");
  }
}

bool makes_tensor(const ir::Node& node, HostOperator host) {
  return host.kind == HostKind::Reads && node.kind == NodeKind::Operator &&
         node.outputs().size() == 1 && node.schema->results[0].type.is(TypeKind::Tensor) &&
         !node.schema->results[0].alias;
}

// It pins nothing, which would take a plan for each value in `torch.tensor([a, b])`.
bool is_literal(const Value& value, const GraphWriter& writer, std::size_t& budget) {
  if (budget-- == 0 || is_stack_low() || writer.escaped(value) != nullptr) {
    return false;
  }
  const auto is_known = [&](const Value& item) { return is_literal(item, writer, budget); };
  return is_sequence(value) ? llvm::all_of(items_of(value), is_known)
                            : value.kind() <= Value::Kind::Tensor;
}

// A pass leaves objects alone, and the checks that make a specialised graph safe to run.
bool is_only_for_plans(const ir::Node& node, HostOperator host) {
  return llvm::is_contained({NodeKind::CreateObject, NodeKind::GetAttr, NodeKind::SetAttr,
                             NodeKind::Uninitialized},
                            node.kind) ||
         host.kind == HostKind::Reads || is_raise(node) ||
         symbol_of(node) == "prim::RequireType"_symbol;
}

}  // namespace

Evaluator::Values Evaluator::apply_host(const ir::Node& node, const Values& arguments) {
  const HostOperator host = host_operator_of(node);
  if (std::optional<Value> answer = answer_by_type(node, arguments)) {
    return {std::move(*answer)};
  }
  if (std::optional<Value> followed = follow_composite(node, arguments)) {
    return {std::move(*followed)};
  }
  if (has_trait(node, Trait::UsesTape) && (goal_.is_plan || (tape_ && !is_inferring_))) {
    return apply_to_tape(node, arguments);
  }
  if (makes_tensor(node, host)) {
    return apply_to_literal(node, host, arguments);
  }
  if (host.kind == HostKind::Effect || (!goal_.is_plan && is_only_for_plans(node, host))) {
    return leave(node, arguments);
  }

  if (symbol_of(node) == "aten::storage_offset"_symbol) {
    if (const std::optional<Size> offset = PrimitiveRules(*this).storage_offset(arguments[0])) {
      return {value_of_size(*offset)};
    }
  }
  if (node.kind == NodeKind::Operator && host.kind == HostKind::Computes) {
    const auto layout = [&](const Value& value) { return layout_of(value); };
    if (std::optional<Value> answer = apply_size_rule(node, arguments, layout)) {
      if (is_container(*answer)) {
        writer_.note_new(*answer);
      }
      return {std::move(*answer)};
    }
    if (std::optional<Values> results = apply_to_examples(node, arguments)) {
      return std::move(*results);
    }
  }
  std::optional<Values> results = apply_to_known(node, host, arguments);
  return results ? std::move(*results) : leave(node, arguments);
}

// With no tape, or no `.grad` on it, the host operator has the answer.
Evaluator::Values Evaluator::apply_to_tape(const ir::Node& node, Values arguments) {
  for (Value& argument : arguments) {
    const std::optional<Value> known = tensor(argument) != nullptr ? argument : pin(argument);
    if (!known) {
      throw NotKnownYet{};
    }
    argument = *known;
  }
  const Value answer = tape_ ? tape_->answer(node, arguments) : Value();
  if (tape_ && (node.outputs().empty() || !answer.is_none())) {
    return Values(node.outputs().size(), answer);
  }
  return *run_host(node, host_operator_of(node), arguments, /*throws=*/true);
}

std::optional<Value> Evaluator::answer_by_type(const ir::Node& node,
                                               llvm::ArrayRef<Value> arguments) {
  if (is_identity_test(node)) {
    const std::optional<bool> left = is_none(arguments[0]);
    const std::optional<bool> right = is_none(arguments[1]);
    if (!left || !right || (!*left && !*right)) {
      return std::nullopt;
    }
    return (*left == *right) == (symbol_of(node) == "aten::__is__"_symbol);
  }
  if (node.kind != NodeKind::IsInstance && node.kind != NodeKind::Cast) {
    return std::nullopt;
  }

  // A container that is followed has never been held as an open type, so its kind settles which
  // member of its static type it has.
  const Value& value = arguments[0];
  ir::Type type = type_of(value, node.input(0)->type);
  if (is_container(value) && !ir::is_open(type)) {
    constexpr std::array kinds = {TypeKind::List, TypeKind::Tuple, TypeKind::Dict, TypeKind::Class};
    const auto position = static_cast<int>(value.kind()) - static_cast<int>(Value::Kind::List);
    const ir::Type* member = ir::member_of_kind(type, kinds.at(position));
    type = member != nullptr ? ir::Type(*member) : type;
  }
  if (node.kind == NodeKind::Cast) {
    return ir::fits(type, node.output()->type) ? std::optional(value) : std::nullopt;
  }
  return is_instance(type, ir::Type::union_of(node.types));
}

// Arithmetic on numbers that have examples gives numbers that have examples, and needs no guard.
std::optional<Evaluator::Values> Evaluator::apply_to_examples(const ir::Node& node,
                                                              llvm::ArrayRef<Value> arguments) {
  const auto is_number_type = [](const ir::Value* output) {
    return ir::is_subtype(output->type, TypeKind::Number);
  };
  if (llvm::none_of(arguments, residual_of) || node.outputs().empty() ||
      has_trait(node, Trait::ReadsKinds) || !llvm::all_of(node.outputs(), is_number_type)) {
    return std::nullopt;
  }
  Values examples;
  bool varies = false;
  for (const Value& argument : arguments) {
    const Residual* residual = residual_of(argument);
    if (residual != nullptr ? !residual->example : !is_simple(argument)) {
      return std::nullopt;
    }
    examples.push_back(residual != nullptr ? *residual->example : argument);
    varies |=
        residual != nullptr &&
        (residual->size ? !assumptions_->algebra->is_steady(*residual->size) : residual->varies);
  }

  std::optional<Values> results = run_host(node, host_operator_of(node), examples, goal_.is_plan);
  if (results) {
    writer().at_top([&] {
      llvm::SmallVector<ir::Value*> inputs;
      for (const Value& argument : arguments) {
        inputs.push_back(writer_.value_of(argument));
      }
      const ir::Node& copy = writer_.add_once(node, inputs, ir::types_of(node.outputs()));
      for (auto&& [output, result] : llvm::zip(copy.outputs(), *results)) {
        result = define_number(output, result, varies);
      }
    });
  }
  return results;
}

std::optional<Evaluator::Values> Evaluator::apply_to_known(const ir::Node& node, HostOperator host,
                                                           Values arguments) {
  // Two arguments may be one object, which nothing here shows.
  const bool sees_identity = is_identity_test(node) || (!goal_.is_plan && observes_identity(node));
  const Values given = arguments;
  for (auto&& [index, argument] : llvm::enumerate(arguments)) {
    const bool is_written = writes_input(node, index);
    if ((is_written && !(is_container(argument) && writer_.can_follow_write(argument))) ||
        !reveal(node, host, index, argument) || (sees_identity && !is_simple(argument)) ||
        (!goal_.is_plan && may_be_too_long(node, index, argument))) {
      return std::nullopt;
    }
    // What is written to must be the list itself, and a result must share the items of that.
    const bool is_copy =
        is_container(argument) && identity_of(argument) != identity_of(given[index]);
    if (is_copy && is_written) {
      items_of(given[index]) = items_of(argument);
      argument = given[index];
    } else if (is_copy &&
               llvm::any_of(node.outputs(),
                            [](auto* output) { return is_mutable(output->type); }) &&
               llvm::any_of(node.input(index)->type.elements(), is_mutable)) {
      return std::nullopt;
    }
  }

  std::optional<Values> results = run_host(node, host, arguments, goal_.is_plan);
  for (Value& result : results ? llvm::MutableArrayRef(*results) : std::nullopt) {
    // As `max` does, an operator may hand back a list that it was shown a copy of.
    for (const auto [shown, original] : llvm::zip(arguments, given)) {
      if (is_container(shown) && identity_of(shown) == identity_of(result)) {
        result = original;
      }
    }
    if (!goal_.is_plan && node.kind == NodeKind::Operator && is_too_long(result) &&
        !writes_any_input(node)) {
      return std::nullopt;
    }
    // What an operator takes out of a container is as old as it was.
    const bool is_taken_out =
        node.kind == NodeKind::Operator
            ? node.schema->results[0].alias ||
                  ir::without_none(node.schema->results[0].type).is(TypeKind::Variable)
            : !llvm::is_contained({NodeKind::ListConstruct, NodeKind::TupleConstruct,
                                   NodeKind::DictConstruct, NodeKind::Cast},
                                  node.kind);
    if (is_container(result) && !is_taken_out && llvm::none_of(given, [&](const Value& argument) {
          return identity_of(argument) == identity_of(result);
        })) {
      writer_.note_new(result);
    }
  }
  return results;
}

// Replaces the argument by what the host operator can take for it. False if too little is known.
bool Evaluator::reveal(const ir::Node& node, HostOperator host, std::size_t index,
                       Value& argument) {
  if (is_simple(argument)) {
    return true;
  }
  if (host.kind == HostKind::Moves && !is_identity_test(node)) {
    const ir::Parameter* parameter = parameter_of(node, index);
    const bool is_list_of_pairs = parameter != nullptr && parameter->type.is(TypeKind::List) &&
                                  parameter->type.element().is(TypeKind::Tuple);
    if (takes_anything(node, index) || (is_container(argument) && !is_list_of_pairs)) {
      return true;
    }
    if (node.kind == NodeKind::Cast || tensor(argument) != nullptr) {
      return false;
    }
  }
  std::size_t budget = goal_.is_plan ? max_walked_items : max_known_length;
  std::optional<Value> known = known_value(node, argument, budget);
  argument = known.value_or(argument);
  return known.has_value();
}

// The value with no residuals in it, as far as the node looks. It is a copy if it had any.
std::optional<Value> Evaluator::known_value(const ir::Node& node, const Value& given,
                                            std::size_t& budget) {
  const Value value = resolved(given);
  if (budget-- == 0 || is_stack_low()) {
    return std::nullopt;
  }
  if (is_sequence(value)) {
    std::vector<Value> items;
    bool is_same = true;
    for (const Value& item : items_of(value)) {
      const std::optional<Value> known = known_value(node, item, budget);
      if (!known) {
        return std::nullopt;
      }
      is_same &= identity_of(items.emplace_back(*known)) == identity_of(item);
    }
    const bool is_list = value.kind() == Value::Kind::List;
    return is_same   ? value
           : is_list ? Value::list(std::move(items))
                     : Value::tuple(std::move(items));
  }
  if (is_container(value)) {
    bool is_known = true;
    for_each_part(value, [&](const Value& part) { is_known &= is_simple(part); });
    return is_known ? std::optional(value) : std::nullopt;
  }

  const Residual* residual = residual_of(value);
  const bool reads_kinds = has_trait(node, Trait::ReadsKinds) || node.kind == NodeKind::IsInstance;
  if (residual == nullptr || !residual->type.is(TypeKind::Tensor)) {
    if (residual != nullptr && reads_kinds && residual->type.kind() >= TypeKind::Bool &&
        residual->type.kind() <= TypeKind::Complex) {
      const std::array<Value, 4> zeros = {false, 0, 0.0, std::complex<double>()};
      return zeros.at(static_cast<int>(residual->type.kind()) - static_cast<int>(TypeKind::Bool));
    }
    return pin(value);
  }

  const ir::TensorFacts& facts = residual->type.facts();
  const bool has_rank = facts.sizes && residual->epoch == epoch_;
  if ((has_trait(node, Trait::ReadsDType) && facts.dtype) ||
      (has_trait(node, Trait::ReadsRank) && has_rank) ||
      (reads_kinds && facts.dtype && facts.device && has_rank)) {
    return shell_of(value);
  }
  const SizedLayout* layout = layout_of(value);
  if (layout == nullptr || host_operator_of(node).kind == HostKind::Reads) {
    return std::nullopt;
  }
  layout->pin();
  return shell_of(value);
}

// A tensor that the host makes, as `torch.tensor` does, must be a new one in each run. So a plan
// copies one that is made now, and a pass only learns its layout from that.
Evaluator::Values Evaluator::apply_to_literal(const ir::Node& node, HostOperator host,
                                              llvm::ArrayRef<Value> arguments) {
  std::size_t budget = goal_.is_plan ? max_walked_items : max_known_length;
  const auto is_known = [&](const Value& value) { return is_literal(value, writer_, budget); };
  if (goal_.operators == Goal::Operators::Keep || !llvm::all_of(arguments, is_known)) {
    return leave(node, arguments);
  }

  Values on_host(arguments);
  const Device device = choose_device(operator_of(node), arguments, device_).device;
  on_host[2] = Device::CPU;
  const std::optional<Values> made = run_host(node, host, on_host, goal_.is_plan);
  if (!made) {
    return leave(node, arguments);
  }
  const Tensor literal = made->front().to_tensor();
  if (!goal_.is_plan) {
    return leave(node, arguments,
                 ir::Type::tensor(ir::facts_of(sized(tensor_of(literal)), device)));
  }
  // It goes to its device now, so that no run has to wait for a transfer.
  const llvm::SaveAndRestore there(device_, device);
  return PrimitiveRules(*this).apply(*environment_.operators.find("prims::contiguous"),
                                     {literal.to(device)});
}

}  // namespace taper

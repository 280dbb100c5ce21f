// `torch.jit.trace` records a size or a literal as a 0-d tensor. This does arithmetic between those
// on the host, and lets one that meets a real tensor promote as weakly as the number did.

#include <algorithm>
#include <array>

#include "builtins/effects.h"
#include "builtins/matching.h"
#include "core/same_constant.h"
#include "core/tensor.h"
#include "core/value.h"
#include "passes/passes.h"

namespace taper::passes {
namespace {

// A tensor operator, and the one that does the same to numbers.
struct OnNumbers {
  Symbol symbol;
  std::string_view host_name{};
};

constexpr auto traced_arithmetic = std::to_array<OnNumbers>({
    {"aten::add"_symbol, "aten::add"},
    {"aten::sub"_symbol, "aten::sub"},
    {"aten::mul"_symbol, "aten::mul"},
    {"aten::div"_symbol, "aten::div"},
    {"aten::floor_divide"_symbol, "aten::floordiv"},
    {"aten::remainder"_symbol, "aten::remainder"},
    {"aten::rsub"_symbol},
    {"aten::add_"_symbol},
    {"aten::sub_"_symbol},
    {"aten::mul_"_symbol},
    {"aten::div_"_symbol},
    {"aten::floor_divide_"_symbol},
});

constexpr auto traced_reads = std::to_array<OnNumbers>({
    {"aten::Int"_symbol, "aten::Int"},
    {"aten::Float"_symbol, "aten::Float"},
    {"aten::IntImplicit"_symbol},
    {"aten::FloatImplicit"_symbol},
    {"aten::ScalarImplicit"_symbol},
});

// The int or float that the value is or stands for; otherwise null.
ir::Value* traced_number(ir::Builder& builder, ir::Value* value) {
  if (value->type.is(ir::TypeKind::Int) || value->type.is(ir::TypeKind::Float)) {
    return value;
  }
  const bool may_be_written = std::ranges::any_of(value->uses(), [](const ir::Use& use) {
    const ir::Parameter* parameter = parameter_of(*use.user, use.index);
    return parameter != nullptr ? static_cast<bool>(parameter->alias)
                                : use.user->kind != ir::NodeKind::TupleConstruct;
  });
  if (may_be_written || value->node() == nullptr) {
    return nullptr;
  }
  if (symbol_of(*value->node()) == "prim::NumToTensor"_symbol) {
    return traced_number(builder, value->node()->input(0));
  }

  const Value* constant = ir::constant_of(value);
  if (constant == nullptr || constant->kind() != Value::Kind::Tensor) {
    return nullptr;
  }
  const TensorImpl& tensor = tensor_of(*constant);
  const bool is_literal =
      tensor.rank() == 0 && (tensor.dtype == DType::Float64 || tensor.dtype == DType::Int64);
  return is_literal ? builder.constant(load_element(tensor.dtype, tensor.data())) : nullptr;
}

// Empty if `alpha` or `rounding_mode` asks for what no host operator does.
std::string_view host_form(const ir::Node& node, const OnNumbers& row) {
  if (node.inputs().size() == 2) {
    return row.host_name;
  }
  const Value* option = node.inputs().size() == 3 ? ir::constant_of(node.input(2)) : nullptr;
  if (option != nullptr && option->kind() == Value::Kind::String) {
    return option->to_string() == "floor" ? "aten::floordiv" : "";
  }
  const bool is_one =
      option != nullptr && option->kind() == Value::Kind::Int && option->to_int() == 1;
  return is_one ? row.host_name : "";
}

// Tracing records `//` so. With `s` the quotient's sign, it is `s * (s * a // b)`.
ir::Value* truncated_quotient(ir::Builder& builder, const OperatorRegistry& operators,
                              ir::Value* dividend, ir::Value* divisor) {
  const auto apply = [&](std::string_view name, ir::Value* left, ir::Value* right) {
    return call_operator(builder, operators, name, {{left}, {right}});
  };
  ir::Value* zero = builder.constant(0);
  ir::Value* differ =
      apply("aten::ne", apply("aten::lt", dividend, zero), apply("aten::lt", divisor, zero));
  ir::Value* flips = call_operator(builder, operators, "aten::Int", {{differ}});
  ir::Value* sign = apply("aten::sub", builder.constant(1), apply("aten::add", flips, flips));
  return apply("aten::mul", sign,
               apply("aten::floordiv", apply("aten::mul", sign, dividend), divisor));
}

// Null if no host operators do what the node does.
ir::Value* on_host(ir::Node& node, const OnNumbers& row, const OperatorRegistry& operators,
                   ir::Value* left, ir::Value* right) {
  ir::Builder builder(node);
  if (const std::string_view name = host_form(node, row); !name.empty()) {
    return call_operator(builder, operators, name, {{left}, {right}});
  }
  const Value* mode =
      row.symbol == "aten::div"_symbol ? ir::constant_of(node.inputs().back()) : nullptr;
  const bool truncates = mode != nullptr && is_same_constant(*mode, "trunc") &&
                         left->type.is(ir::TypeKind::Int) && right->type.is(ir::TypeKind::Int);
  return truncates ? truncated_quotient(builder, operators, left, right) : nullptr;
}

void restore_arithmetic(ir::Node& node, const OnNumbers& row, const OperatorRegistry& operators) {
  ir::Builder builder(node);
  const std::array numbers = {traced_number(builder, node.input(0)),
                              traced_number(builder, node.input(1))};
  ir::Value* result = numbers[0] != nullptr && numbers[1] != nullptr
                          ? on_host(node, row, operators, numbers[0], numbers[1])
                          : nullptr;
  if (result != nullptr) {
    node.output()->replace_all_uses_with(
        call_operator(builder, operators, "prim::NumToTensor", {{result}}));
    node.erase();
    return;
  }

  // A trace puts a literal second, so a constant that comes first was a tensor all along.
  const std::size_t index = numbers[1] != nullptr ? 1 : 0;
  if (numbers[index] != nullptr && node.input(index)->type.is(ir::TypeKind::Tensor) &&
      (index == 1 || ir::constant_of(node.input(0)) == nullptr)) {
    node.set_input(index, call_operator(builder, operators, "prims::number", {{numbers[index]}}));
  }
}

void restore_read(ir::Node& node, const OnNumbers& row, const OperatorRegistry& operators) {
  ir::Builder builder(node);
  ir::Value* number = traced_number(builder, node.input(0));
  if (number != nullptr && !ir::is_subtype(number->type, node.output()->type)) {
    number = row.host_name.empty() ? nullptr
                                   : call_operator(builder, operators, row.host_name, {{number}});
  }
  if (number != nullptr) {
    node.output()->replace_all_uses_with(number);
    node.erase();
  }
}

}  // namespace

void restore_traced_numbers(ir::Graph& graph, const Options& options) {
  const OperatorRegistry& operators = options.environment.operators;
  std::vector<ir::Node*> nodes;
  ir::walk(graph.body(), [&](ir::Node& node) { nodes.push_back(&node); });
  for (ir::Node* node : nodes) {
    if (node->inputs().empty() || !node->input(0)->type.is(ir::TypeKind::Tensor)) {
      continue;
    }
    const auto* arithmetic =
        std::ranges::find(traced_arithmetic, symbol_of(*node), &OnNumbers::symbol);
    const auto* read = std::ranges::find(traced_reads, symbol_of(*node), &OnNumbers::symbol);
    if (arithmetic != traced_arithmetic.end()) {
      restore_arithmetic(*node, *arithmetic, operators);
    } else if (read != traced_reads.end()) {
      restore_read(*node, *read, operators);
    }
  }
}

}  // namespace taper::passes

#include "frontend/emit/expressions.h"

#include "frontend/emit/calls.h"
#include "frontend/emit/conditions.h"
#include "frontend/emit/displays.h"
#include "frontend/emit/loose.h"
#include "frontend/emit/names.h"
#include "frontend/emit/operators.h"
#include "frontend/emit/strings.h"
#include "frontend/emit/subscripts.h"

namespace taper::frontend {
namespace {

// `a + b + c` leans left, and may be long, so this side is walked without recursion.
ir::Value* emit_arithmetic(Emitter& emitter, const Expression& expression, const ir::Type& hint) {
  llvm::SmallVector<const Expression*> steps;
  const Expression* first = &expression;
  for (; first->is(ExpressionKind::Binary); first = first->operands.front()) {
    steps.push_back(first);
  }

  ir::Value* result = emit(emitter, *first, hint);
  for (const Expression* step : llvm::reverse(steps)) {
    const At at(emitter, step->span);
    ir::Value* right = emit(emitter, (*step)[1], result->type);
    result = emit_binary(emitter, step->symbol, result, right);
  }
  return result;
}

ir::Value* emit_conditional(Emitter& emitter, const Expression& expression, const ir::Type& hint) {
  return emit_choice(
      emitter, emit_condition(emitter, expression[0]),
      [&] { return emit(emitter, expression[1], hint); },
      [&] { return emit(emitter, expression[2], hint); },
      hint.is(ir::TypeKind::Any) ? std::nullopt : std::optional(hint));
}

// `stride or size` is one of the two. Of anything but containers, `or` still gives a bool.
ir::Value* emit_either(Emitter& emitter, const Expression& expression) {
  const Variable* first =
      expression[0].is(ExpressionKind::Name) ? emitter.variables.find(expression[0].text) : nullptr;
  if (expression.symbol != TokenKind::Or || expression.operands.size() != 2 || first == nullptr ||
      !is_sequence_type(ir::without_none(first->type))) {
    return emit_condition(emitter, expression).value;
  }
  return emit_choice(
      emitter, emit_condition(emitter, expression[0]), [&] { return emit(emitter, expression[0]); },
      [&] { return emit(emitter, expression[1]); });
}

SliceParts emit_slice(Emitter& emitter, const Expression& slice) {
  const auto part = [&](std::size_t index) {
    return slice.operands[index] != nullptr ? emit(emitter, slice[index]) : nullptr;
  };
  return {part(0), part(1), part(2)};
}

Meaning dispatch_expression(Emitter& emitter, const Expression& expression, const ir::Type& hint) {
  switch (expression.kind) {
    case ExpressionKind::Name:
      return look_up(emitter, expression.text);
    case ExpressionKind::Literal:
      return emitter.constant(expression.literal);
    case ExpressionKind::FormatString:
      return emit_format_string(emitter, expression);
    case ExpressionKind::Attribute:
      return attribute_of(emitter, emit_meaning(emitter, expression[0]), expression.text);
    case ExpressionKind::Subscript:
      return get_item(emitter, emit_subscript(emitter, expression));
    case ExpressionKind::Slice:
      return emit_slice(emitter, expression);
    case ExpressionKind::Call:
      return emit_call(emitter, expression, hint);
    case ExpressionKind::Unary:
      return expression.symbol == TokenKind::Not
                 ? emit_condition(emitter, expression).value
                 : emit_unary(emitter, expression.symbol,
                              present(emitter, emit(emitter, expression[0])));
    case ExpressionKind::Binary:
      return emit_arithmetic(emitter, expression, hint);
    case ExpressionKind::Logical:
      return emitter.is_loose ? emit_either(emitter, expression)
                              : emit_condition(emitter, expression).value;
    case ExpressionKind::Lambda:
      if (!emitter.is_loose) {
        emitter.fail("'lambda' is not supported");
      }
      return Closure{expression.definition, &emitter};
    case ExpressionKind::Comparisons:
      return emit_comparisons(emitter, expression);
    case ExpressionKind::Conditional:
      return emit_conditional(emitter, expression, hint);
    case ExpressionKind::List:
      return emit_list(emitter, expression.operands, hint);
    case ExpressionKind::Tuple:
      return emit_tuple(emitter, expression.operands, hint);
    case ExpressionKind::Dict:
      return emit_dict(emitter, expression.operands, hint);
    case ExpressionKind::ListFrom:
    case ExpressionKind::DictFrom:
      return emit_comprehension(emitter, expression, hint);
    case ExpressionKind::Unsupported:
      emitter.fail("{} is not supported", expression.text);
    default:
      emitter.fail("'{}' cannot be used here", emitter.tree.text(expression.span));
  }
}

}  // namespace

Meaning emit_meaning(Emitter& emitter, const Expression& expression, const ir::Type& hint) {
  const At at(emitter, expression.span);
  return dispatch_expression(emitter, expression, hint);
}

ir::Value* emit(Emitter& emitter, const Expression& expression, const ir::Type& hint) {
  const At at(emitter, expression.span);
  return value_of(emitter, dispatch_expression(emitter, expression, hint));
}

ir::Value* emit_as(Emitter& emitter, const Expression& expression, const ir::Type& type,
                   std::string_view what) {
  const At at(emitter, expression.span);
  return emitter.convert(emit(emitter, expression, type), type, what);
}

}  // namespace taper::frontend

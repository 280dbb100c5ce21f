#include "frontend/emit/conditions.h"

#include <algorithm>
#include <array>

#include "frontend/emit/expressions.h"
#include "frontend/emit/gradients.h"
#include "frontend/emit/names.h"
#include "frontend/emit/objects.h"
#include "frontend/emit/operators.h"
#include "frontend/emit/typing.h"
#include "frontend/scope/annotations.h"

namespace taper::frontend {
namespace {

Condition negated(Emitter& emitter, Condition condition) {
  return {emit_not(emitter, condition.value), std::move(condition.if_false),
          std::move(condition.if_true)};
}

// Empty unless the subject is a local variable that may have one of the types.
Refinements narrowed_to(const Emitter& emitter, const Expression& subject,
                        llvm::ArrayRef<ir::Type> types) {
  if (!subject.is(ExpressionKind::Name) || emitter.variables.find(subject.text) == nullptr ||
      emitter.variables.find(subject.text)->value() == nullptr || types.empty()) {
    return {};
  }
  return {{subject.text, either(types)}};
}

// Whether `value` fits the pattern, asking `test` only if its type does not say.
Condition emit_type_test(Emitter& emitter, const Expression& subject, ir::Value* value,
                         const TypePattern& pattern, bool is_wanted,
                         llvm::function_ref<ir::Value*(const Partition&)> test) {
  Partition parts = partition(value->type, pattern);
  const bool is_known = parts.matching.empty() || parts.others.empty();
  if (is_known) {
    return {emitter.constant(parts.others.empty() == is_wanted)};
  }
  return {test(parts), narrowed_to(emitter, subject, is_wanted ? parts.matching : parts.others),
          narrowed_to(emitter, subject, is_wanted ? parts.others : parts.matching)};
}

Condition emit_none_test(Emitter& emitter, const Expression& subject, ir::Value* value,
                         bool wants_none) {
  if (ir::Value* optional = with_optional_gradients(emitter, value);
      optional != value && value->type.is(ir::TypeKind::Tensor)) {
    return {emitter.apply(wants_none ? "aten::__is__" : "aten::__isnot__",
                          {optional, emitter.constant({})})};
  }
  return emit_type_test(emitter, subject, value, {{ir::TypeKind::None}}, wants_none,
                        [&](const Partition&) {
                          return emitter.apply(wants_none ? "aten::__is__" : "aten::__isnot__",
                                               {value, emitter.constant({})});
                        });
}

// Unlike other conditions, this may hold a value that is no bool.
Condition emit_one_comparison(Emitter& emitter, const Expression& written_left, ir::Value* left,
                              const Expression& comparison, ir::Value* right) {
  const TokenKind symbol = comparison.symbol;
  const bool wants_same = symbol == TokenKind::Is || symbol == TokenKind::Equal;
  if (wants_same || symbol == TokenKind::IsNot || symbol == TokenKind::NotEqual) {
    if (right->type.is(ir::TypeKind::None)) {
      return emit_none_test(emitter, written_left, left, wants_same);
    }
    if (left->type.is(ir::TypeKind::None)) {
      return emit_none_test(emitter, comparison[0], right, wants_same);
    }
  }
  return {emit_comparison(emitter, symbol, left, right)};
}

// What holds whichever of the two does.
Refinements common_to(const Refinements& first, const Refinements& second) {
  Refinements common;
  for (const auto& [name, type] : first) {
    const auto other =
        std::ranges::find(second.rbegin(), second.rend(), name, &Refinements::value_type::first);
    if (other != second.rend()) {
      common.emplace_back(name, either({type, other->second}));
    }
  }
  return common;
}

Refinements followed_by(Refinements first, const Refinements& second) {
  for (const auto& refinement : second) {
    std::erase_if(first, [&](const auto& earlier) { return earlier.first == refinement.first; });
    first.push_back(refinement);
  }
  return first;
}

// `left and right`, or `left or right`.
Condition emit_short_circuit(Emitter& emitter, const Condition& left, bool is_and,
                             llvm::function_ref<Condition()> emit_right) {
  if (left.known() == !is_and) {
    return left;
  }
  Condition right{nullptr};
  const auto go_on = [&] { return (right = emit_right()).value; };
  const auto stop = [&] { return emitter.constant(!is_and); };
  ir::Value* value =
      is_and ? emit_choice(emitter, left, go_on, stop) : emit_choice(emitter, left, stop, go_on);
  if (right.known() == !is_and) {
    value = stop();
  }

  const Refinements& passed = is_and ? left.if_true : left.if_false;
  Refinements both = followed_by(passed, is_and ? right.if_true : right.if_false);
  Refinements stopped_late = followed_by(passed, is_and ? right.if_false : right.if_true);
  const Refinements& stopped_early = is_and ? left.if_false : left.if_true;
  Refinements stopped = left.known()              ? stopped_late
                        : right.known() == is_and ? stopped_early
                                                  : common_to(stopped_early, stopped_late);
  return is_and ? Condition{value, std::move(both), std::move(stopped)}
                : Condition{value, std::move(stopped), std::move(both)};
}

Condition emit_logical(Emitter& emitter, const Expression& expression) {
  Condition result = emit_condition(emitter, expression[0]);
  for (const Expression* operand : expression.operands.drop_front()) {
    result = emit_short_circuit(emitter, result, expression.symbol == TokenKind::And,
                                [&] { return emit_condition(emitter, *operand); });
  }
  return result;
}

Condition as_bool(Emitter& emitter, Condition condition) {
  condition.value = emit_truth(emitter, condition.value);
  return condition;
}

Condition emit_chain(Emitter& emitter, const Expression& written_left, ir::Value* left,
                     Expressions comparisons) {
  const Expression& comparison = *comparisons.front();
  const At at(emitter, comparison.span);
  ir::Value* right = emit(emitter, comparison[0], left->type);
  Condition first = emit_one_comparison(emitter, written_left, left, comparison, right);
  if (comparisons.size() == 1) {
    return first;
  }
  return emit_short_circuit(emitter, as_bool(emitter, std::move(first)), true, [&] {
    return as_bool(emitter, emit_chain(emitter, comparison[0], right, comparisons.drop_front()));
  });
}

Condition emit_chain(Emitter& emitter, const Expression& expression) {
  return emit_chain(emitter, expression[0], emit(emitter, expression[0]),
                    expression.operands.drop_front());
}

void read_pattern(Emitter& emitter, const Expression& written, TypePattern& pattern) {
  const At at(emitter, written.span);
  if (written.is(ExpressionKind::Tuple) ||
      (written.is(ExpressionKind::Binary) && written.symbol == TokenKind::Bar)) {
    for (const Expression* alternative : written.operands) {
      read_pattern(emitter, *alternative, pattern);
    }
    return;
  }
  if (written.is(ExpressionKind::Call) && path_of(emitter, written[0]) == "type" &&
      written.operands.size() == 2) {
    pattern.types.push_back(emit(emitter, written[1])->type);
    return;
  }

  constexpr auto containers = std::to_array<std::pair<std::string_view, ir::TypeKind>>(
      {{"list", ir::TypeKind::List}, {"dict", ir::TypeKind::Dict}, {"tuple", ir::TypeKind::Tuple}});
  const std::string path = path_of(emitter, written);
  for (const auto& [name, kind] : containers) {
    if (llvm::StringRef(last_part(path)).equals_insensitive(name)) {
      return pattern.kinds.push_back(kind);
    }
  }
  const ir::Type type = read_annotation(emitter.scope, emitter.tree, written).type;
  llvm::append_range(pattern.types, ir::members_of(type));
}

}  // namespace

ir::Value* emit_not(Emitter& emitter, ir::Value* value) {
  const Value* known = ir::constant_of(value);
  return known != nullptr ? emitter.constant(!known->to_bool())
                          : emitter.apply("aten::__not__", {value});
}

ir::Value* emit_truth(Emitter& emitter, ir::Value* value) {
  const ir::Type& type = value->type;
  if (is_optional(type)) {
    return emit_choice(
        emitter, {emitter.apply("aten::__is__", {value, emitter.constant({})})},
        [&] { return emitter.constant(false); },
        [&] { return emit_truth(emitter, emitter.builder.cast(value, ir::without_none(type))); });
  }
  switch (type.kind()) {
    case ir::TypeKind::Bool:
      return value;
    case ir::TypeKind::None:
    case ir::TypeKind::Tuple:
      return emitter.constant(!type.elements().empty());
    case ir::TypeKind::List:
    case ir::TypeKind::Dict:
    case ir::TypeKind::String:
      return emitter.apply("aten::Bool", {value});
    case ir::TypeKind::Class:
      for (const std::string_view name : {"__bool__", "__len__"}) {
        if (ir::Value* answer = try_call_method(emitter, name, {value})) {
          return emit_truth(emitter, emitter.convert(answer, ir::TypeKind::Number, name));
        }
      }
      return emitter.constant(true);
    default:
      if (!type.is(ir::TypeKind::Tensor) && !is_numeric(type)) {
        emitter.fail("{} is neither true nor false{}", annotation_of(type), advice_for(type));
      }
      return emitter.apply("aten::Bool", {value});
  }
}

Condition emit_instance_test(Emitter& emitter, Expressions arguments) {
  ir::Value* value = emit(emitter, *arguments[0]);
  if (emitter.maybe_numbers.contains(value)) {
    emitter.fail("this is a number on one path and a tensor on another; test it before they join");
  }
  TypePattern pattern;
  read_pattern(emitter, *arguments[1], pattern);
  if (value->type.is(ir::TypeKind::Any) && llvm::is_contained(pattern.kinds, ir::TypeKind::Tuple)) {
    emitter.fail("a test on Any needs the tuple's types, as in Tuple[int, int]");
  }
  return emit_type_test(emitter, *arguments[0], value, pattern, true, [&](const Partition& parts) {
    return emitter.builder
        .insert({.kind = ir::NodeKind::IsInstance, .types = parts.matching}, {value},
                {ir::TypeKind::Bool})
        .output();
  });
}

ir::Value* emit_comparisons(Emitter& emitter, const Expression& expression) {
  return emit_chain(emitter, expression).value;
}

Condition emit_condition(Emitter& emitter, const Expression& expression) {
  const At at(emitter, expression.span);
  if (expression.is(ExpressionKind::Logical)) {
    return emit_logical(emitter, expression);
  }
  if (expression.is(ExpressionKind::Unary) && expression.symbol == TokenKind::Not) {
    return negated(emitter, emit_condition(emitter, expression[0]));
  }
  if (expression.is(ExpressionKind::Comparisons)) {
    return as_bool(emitter, emit_chain(emitter, expression));
  }
  if (expression.is(ExpressionKind::Call) && expression.operands.size() == 3 &&
      last_part(path_of(emitter, expression[0])) == "isinstance") {
    return emit_instance_test(emitter, expression.operands.drop_front());
  }

  ir::Value* value = emit(emitter, expression);
  return {emit_truth(emitter, value),
          is_optional(value->type) ? narrowed_to(emitter, expression, ir::without_none(value->type))
                                   : Refinements()};
}

}  // namespace taper::frontend

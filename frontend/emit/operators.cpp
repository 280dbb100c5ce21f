#include "frontend/emit/operators.h"

#include <algorithm>
#include <array>

#include "builtins/coercion.h"
#include "frontend/emit/conditions.h"
#include "frontend/emit/displays.h"
#include "frontend/emit/loose.h"
#include "frontend/emit/objects.h"
#include "frontend/emit/strings.h"
#include "frontend/emit/typing.h"
#include "frontend/scope/constants.h"

namespace taper::frontend {
namespace {

struct BinaryOperator {
  TokenKind symbol;
  std::string_view method;  // `add` for `__add__`, `__radd__` and `__iadd__`.
  std::string_view on_numbers;
  std::string_view on_tensors;
  // What gives the same result with the operands swapped, or `End`.
  TokenKind mirror = TokenKind::End;
};

constexpr auto binary_operators = std::to_array<BinaryOperator>({
    {TokenKind::Plus, "add", "aten::add", "aten::add", TokenKind::Plus},
    {TokenKind::Minus, "sub", "aten::sub", "aten::sub"},
    {TokenKind::Star, "mul", "aten::mul", "aten::mul", TokenKind::Star},
    {TokenKind::Slash, "truediv", "aten::div", "aten::div"},
    {TokenKind::DoubleSlash, "floordiv", "aten::floordiv", "aten::floor_divide"},
    {TokenKind::Percent, "mod", "aten::remainder", "aten::remainder"},
    {TokenKind::DoubleStar, "pow", "aten::pow", "aten::pow"},
    {TokenKind::At, "matmul", "aten::matmul", "aten::matmul"},
    {TokenKind::Ampersand, "and", "aten::__and__", "aten::bitwise_and", TokenKind::Ampersand},
    {TokenKind::Bar, "or", "aten::__or__", "aten::bitwise_or", TokenKind::Bar},
    {TokenKind::Caret, "xor", "aten::__xor__", "aten::bitwise_xor", TokenKind::Caret},
    {TokenKind::ShiftLeft, "lshift", "aten::__lshift__", "aten::bitwise_left_shift"},
    {TokenKind::ShiftRight, "rshift", "aten::__rshift__", "aten::bitwise_right_shift"},
    {TokenKind::Equal, "eq", "aten::eq", "aten::eq", TokenKind::Equal},
    {TokenKind::NotEqual, "ne", "aten::ne", "aten::ne", TokenKind::NotEqual},
    {TokenKind::Less, "lt", "aten::lt", "aten::lt", TokenKind::Greater},
    {TokenKind::LessEqual, "le", "aten::le", "aten::le", TokenKind::GreaterEqual},
    {TokenKind::Greater, "gt", "aten::gt", "aten::gt", TokenKind::Less},
    {TokenKind::GreaterEqual, "ge", "aten::ge", "aten::ge", TokenKind::LessEqual},
});

const BinaryOperator& binary_operator(TokenKind symbol) {
  return *std::ranges::find(binary_operators, symbol, &BinaryOperator::symbol);
}

std::string special_name(std::string_view prefix, const BinaryOperator& row) {
  return fmt::format("__{}{}__", prefix, row.method);
}

[[noreturn]] void fail_operands(const Emitter& emitter, TokenKind symbol, const ir::Value* left,
                                const ir::Value* right) {
  const std::string_view advice = advice_for(left->type);
  emitter.fail("'{}' does not take {} and {}{}", spelling_of(symbol), annotation_of(left->type),
               annotation_of(right->type), advice.empty() ? advice_for(right->type) : advice);
}

// These follow `Tensor.__rsub__` and its like, so that dtypes and rounding are eager PyTorch's.
ir::Value* number_with_tensor(Emitter& emitter, const BinaryOperator& row, ir::Value* number,
                              ir::Value* tensor) {
  if (row.mirror != TokenKind::End) {
    return emitter.try_apply(binary_operator(row.mirror).on_tensors, {tensor, number});
  }
  switch (row.symbol) {
    case TokenKind::Minus:
      return emitter.apply("aten::rsub", {tensor, number});
    case TokenKind::Slash:
      return emitter.apply("aten::mul", {emitter.apply("aten::reciprocal", {tensor}), number});
    case TokenKind::DoubleSlash:
      return emitter.apply(row.on_tensors, {emitter.apply("prims::number", {number}), tensor});
    default:
      return emitter.try_apply(row.on_tensors, {number, tensor});
  }
}

// What its decorator says for `eq` or `order`.
bool has_option(const Class& definition, std::string_view option, bool otherwise) {
  for (const Expression* decorator : definition.syntax->decorators) {
    for (const Expression* argument : decorator->operands) {
      if (argument->is(ExpressionKind::Keyword) && argument->text == option) {
        return evaluate(definition.home, (*argument)[0], argument->span.begin, ir::TypeKind::Bool)
            .value.to_bool();
      }
    }
  }
  return otherwise && definition.kind == Class::Kind::Dataclass;
}

ir::Value* compare_fields(Emitter& emitter, const Class& definition, TokenKind symbol,
                          ir::Value* left, ir::Value* right) {
  const auto fields_of = [&](ir::Value* object) {
    llvm::SmallVector<ir::Value*> fields;
    for (const ir::Parameter& field : definition.fields) {
      if (field.spelling != "InitVar") {
        fields.push_back(std::get<ir::Value*>(*object_attribute(emitter, object, field.name)));
      }
    }
    return emitter.builder.tuple(fields);
  };
  ir::Value* first = fields_of(left);
  return emit_binary(emitter, symbol, first, fields_of(right));
}

// Null unless one of the operands' classes gives the operator a meaning.
ir::Value* object_operator(Emitter& emitter, const BinaryOperator& row, ir::Value* left,
                           ir::Value* right) {
  const Class* definition = emitter.scope.class_of(left->type);
  if (definition == nullptr && emitter.scope.class_of(right->type) == nullptr) {
    return nullptr;
  }
  if (ir::Value* result = try_call_method(emitter, special_name("", row), {left, right})) {
    return result;
  }
  const std::string reflected = is_comparison(row.symbol)
                                    ? special_name("", binary_operator(row.mirror))
                                    : special_name("r", row);
  if (ir::Value* result = try_call_method(emitter, reflected, {right, left})) {
    return result;
  }

  if (!left->type.is(ir::TypeKind::Class) || left->type != right->type) {
    return nullptr;
  }
  if (row.symbol == TokenKind::NotEqual) {
    return emit_not(emitter,
                    emit_truth(emitter, emit_binary(emitter, TokenKind::Equal, left, right)));
  }
  if (row.symbol != TokenKind::Equal) {
    return is_comparison(row.symbol) && has_option(*definition, "order", false)
               ? compare_fields(emitter, *definition, row.symbol, left, right)
               : nullptr;
  }
  return has_option(*definition, "eq", true)
             ? compare_fields(emitter, *definition, row.symbol, left, right)
             : emitter.apply("aten::__is__", {left, right});
}

// A member of an `IntEnum`, a `StrEnum` or a class such as `Mode(str, Enum)` is also its value.
ir::Value* as_plain_value(Emitter& emitter, ir::Value* operand) {
  const Class* definition = emitter.scope.class_of(operand->type);
  const auto is_plain = [&](const Expression* base) {
    return llvm::is_contained({"IntEnum", "StrEnum", "int", "str", "float"},
                              last_part(definition->home.path_of(*base)));
  };
  return definition != nullptr && definition->kind == Class::Kind::Enum &&
                 llvm::any_of(definition->syntax->operands, is_plain)
             ? tuple_item(emitter, operand, 1)
             : operand;
}

// Tuples have their lengths in their types, so these are worked out here. Null for anything else.
ir::Value* tuple_operator(Emitter& emitter, TokenKind symbol, ir::Value* left, ir::Value* right) {
  if (symbol == TokenKind::Star && right->type.is(ir::TypeKind::Tuple)) {
    std::swap(left, right);
  }
  if (!left->type.is(ir::TypeKind::Tuple)) {
    return nullptr;
  }
  if (symbol == TokenKind::Plus && right->type.is(ir::TypeKind::Tuple)) {
    std::vector<ir::Value*> items = unpack_tuple(emitter, left);
    llvm::append_range(items, unpack_tuple(emitter, right));
    return make_checked_tuple(emitter, items);
  }
  if (symbol != TokenKind::Star || !right->type.is(ir::TypeKind::Int)) {
    return nullptr;
  }

  constexpr std::int64_t most_copies = 64;
  const std::vector<ir::Value*> once = unpack_tuple(emitter, left);
  const Value* count = ir::constant_of(right);
  if (count == nullptr || count->to_int() > most_copies) {
    return emitter.apply("aten::mul", {make_list(emitter, once), right});
  }
  std::vector<ir::Value*> items;
  for (std::int64_t copy = 0; copy < count->to_int(); ++copy) {
    llvm::append_range(items, once);
  }
  return make_checked_tuple(emitter, items);
}

ir::Value* builtin_operator(Emitter& emitter, const BinaryOperator& row, ir::Value* left,
                            ir::Value* right) {
  if (row.symbol == TokenKind::Percent && left->type.is(ir::TypeKind::String)) {
    return emit_percent_format(emitter, left, right);
  }
  if (left->type.is(ir::TypeKind::Tensor)) {
    const bool fits = right->type.is(ir::TypeKind::Tensor) || is_numeric(right->type);
    return fits ? emitter.try_apply(row.on_tensors, {left, right}) : nullptr;
  }
  if (right->type.is(ir::TypeKind::Tensor) && is_numeric(left->type)) {
    return number_with_tensor(emitter, row, left, right);
  }
  if (ir::Value* result = tuple_operator(emitter, row.symbol, left, right)) {
    return result;
  }
  return emitter.try_apply(row.on_numbers, {left, right});
}

ir::Value* emit_membership(Emitter& emitter, ir::Value* item, ir::Value* container) {
  if (ir::Value* answer = try_call_method(emitter, "__contains__", {container, item})) {
    return emit_truth(emitter, answer);
  }
  if (container->type.is(ir::TypeKind::Tensor)) {
    ir::Value* equal = emit_binary(emitter, TokenKind::Equal, container, item);
    return emit_truth(emitter, emitter.apply("aten::any", {equal}));
  }
  if (container->type.is(ir::TypeKind::Tuple) || container->type.is(ir::TypeKind::List)) {
    // A list that can hold the item, whose own type may be wider: `None in (1, 2)`.
    const bool is_list = container->type.is(ir::TypeKind::List);
    const ir::Type element =
        is_list ? container->type.element() : either(container->type.elements());
    const std::optional<ir::Type> common =
        is_empty_display(*container) || container->type.elements().empty()
            ? item->type
            : unify(element, item->type);
    if (common && (!is_list || *common != element)) {
      container = collect(emitter, iterable_of(emitter, container), ir::Type::list(*common));
    }
  }
  ir::Value* answer = emitter.try_apply("aten::__contains__", {container, item});
  if (answer == nullptr) {
    fail_operands(emitter, TokenKind::In, item, container);
  }
  return answer;
}

}  // namespace

ir::Value* emit_unary(Emitter& emitter, TokenKind symbol, ir::Value* operand) {
  const bool is_minus = symbol == TokenKind::Minus;
  const bool is_plus = symbol == TokenKind::Plus;
  ir::Value* result = try_call_method(emitter,
                                      is_minus  ? "__neg__"
                                      : is_plus ? "__pos__"
                                                : "__invert__",
                                      {operand});
  if (result == nullptr && is_plus && is_numeric(operand->type)) {
    result = operand->type.is(ir::TypeKind::Bool) ? emitter.apply("aten::Int", {operand}) : operand;
  }
  if (result == nullptr) {
    result = emitter.try_apply(is_minus  ? "aten::neg"
                               : is_plus ? "aten::positive"
                                         : "aten::bitwise_not",
                               {operand});
  }
  if (result == nullptr) {
    emitter.fail("'{}' does not take {}{}", spelling_of(symbol), annotation_of(operand->type),
                 advice_for(operand->type));
  }
  return result;
}

ir::Value* emit_binary(Emitter& emitter, TokenKind symbol, ir::Value* left, ir::Value* right) {
  const BinaryOperator& row = binary_operator(symbol);
  adapt_operands(emitter, symbol, left, right);
  ir::Value* result = object_operator(emitter, row, left, right);
  left = result == nullptr ? as_plain_value(emitter, left) : left;
  right = result == nullptr ? as_plain_value(emitter, right) : right;
  result = result != nullptr ? result : builtin_operator(emitter, row, left, right);
  if (result == nullptr) {
    fail_operands(emitter, symbol, left, right);
  }
  return result;
}

ir::Value* emit_in_place(Emitter& emitter, TokenKind symbol, ir::Value* left, ir::Value* right) {
  const BinaryOperator& row = binary_operator(symbol);
  left = present(emitter, left);
  right = present(emitter, right);
  if (symbol == TokenKind::Plus && is_sequence_type(right->type) &&
      !right->type.elements().empty()) {
    settle_list(emitter, left, right->type.element());
  }
  if (ir::Value* result = try_call_method(emitter, special_name("i", row), {left, right})) {
    return result;
  }
  const bool is_mutable = left->type.is(ir::TypeKind::Tensor) || left->type.is(ir::TypeKind::List);
  if (!is_mutable || symbol == TokenKind::At) {
    return emit_binary(emitter, symbol, left, right);
  }
  ir::Value* result = emitter.try_apply(fmt::format("{}_", row.on_tensors), {left, right});
  if (result == nullptr) {
    fail_operands(emitter, symbol, left, right);
  }
  return result;
}

ir::Value* emit_comparison(Emitter& emitter, TokenKind symbol, ir::Value* left, ir::Value* right) {
  switch (symbol) {
    case TokenKind::In:
      return emit_membership(emitter, left, right);
    case TokenKind::NotIn:
      return emit_not(emitter, emit_membership(emitter, left, right));
    case TokenKind::Is:
    case TokenKind::IsNot: {
      const bool is_same = symbol == TokenKind::Is;
      const Class* definition = emitter.scope.class_of(ir::without_none(left->type));
      return definition != nullptr && definition->kind == Class::Kind::Enum
                 ? emitter.apply(is_same ? "aten::eq" : "aten::ne", {left, right})
                 : emitter.apply(is_same ? "aten::__is__" : "aten::__isnot__", {left, right});
    }
    default:
      return emit_binary(emitter, symbol, left, right);
  }
}

}  // namespace taper::frontend

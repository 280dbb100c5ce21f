#include "frontend/emit/loose.h"

#include <algorithm>

#include "frontend/emit/conditions.h"
#include "frontend/emit/displays.h"
#include "frontend/emit/typing.h"

namespace taper::frontend {
namespace {

bool is_untouched_list(const ir::Value& value) {
  const ir::Node* node = value.node();
  return node != nullptr && node->kind == ir::NodeKind::ListConstruct && node->inputs().empty() &&
         value.uses().empty() && value.type.element().is(ir::TypeKind::Tensor);
}

std::optional<ir::Type> meet_sequences(const Emitter& emitter, const ir::Type& left,
                                       const ir::Type& right) {
  std::vector<ir::Type> parts;
  if (left.is(ir::TypeKind::Tuple) && right.is(ir::TypeKind::Tuple) &&
      left.elements().size() == right.elements().size()) {
    for (const auto [first, second] : llvm::zip(left.elements(), right.elements())) {
      const std::optional<ir::Type> part = meet(emitter, first, second);
      if (!part) {
        return std::nullopt;
      }
      parts.push_back(*part);
    }
    return ir::Type::tuple(std::move(parts));
  }
  std::optional<ir::Type> item = (left.elements().empty() ? right : left).element();
  for (const ir::Type& part : llvm::concat<const ir::Type>(left.elements(), right.elements())) {
    item = item ? meet(emitter, *item, part) : std::nullopt;
  }
  return item ? std::optional(ir::Type::list(*item)) : std::nullopt;
}

ir::Value* adapt_sequence(Emitter& emitter, ir::Value* value, const ir::Type& type) {
  const bool is_list = value->type.is(ir::TypeKind::List);
  if (is_list && type.is(ir::TypeKind::List)) {
    const bool is_empty = is_untouched_list(*value);
    if (!is_empty && meet(emitter, value->type, type) != type) {
      return nullptr;
    }
    ir::Value* copy = emitter.builder.list(type.element(), {});
    copy->name = "items";  // Or matching would take it for a display, which it may build anew.
    if (!is_empty) {
      for_each(emitter, iterable_of(emitter, value), [&](ir::Value* item) {
        emitter.apply("aten::append", {copy, emitter.convert(item, type.element(), "an item")});
      });
    }
    return copy;
  }

  const std::size_t count = type.elements().size();
  std::vector<ir::Value*> items = is_list ? emitter.builder
                                                .insert({ir::NodeKind::ListUnpack}, {value},
                                                        std::vector(count, value->type.element()))
                                                .outputs()
                                                .vec()
                                          : unpack_tuple(emitter, value);
  if (type.is(ir::TypeKind::Tuple) && items.size() != count) {
    return nullptr;
  }
  for (auto&& [index, item] : llvm::enumerate(items)) {
    item = adapt(emitter, item, type.element(index % count));
  }
  return llvm::is_contained(items, nullptr) ? nullptr
         : type.is(ir::TypeKind::List)      ? emitter.builder.list(type.element(), items)
                                            : emitter.builder.tuple(items);
}

const ir::Parameter* parameter_for(const ir::Schema& schema, std::size_t index,
                                   const std::string& keyword) {
  const auto found =
      keyword.empty() ? schema.parameters.begin() +
                            static_cast<std::ptrdiff_t>(std::min(index, schema.parameters.size()))
                      : std::ranges::find(schema.parameters, keyword, &ir::Parameter::name);
  const bool is_there =
      found != schema.parameters.end() && !(keyword.empty() && found->is_keyword_only);
  return is_there ? &*found : nullptr;
}

}  // namespace

ir::Value* present(Emitter& emitter, ir::Value* value) {
  if (!emitter.is_loose || !is_optional(value->type)) {
    return value;
  }
  const std::string message =
      fmt::format("{} is None", value->name.empty() ? "a value" : value->name);
  ir::Value* is_there = emitter.apply("aten::__isnot__", {value, emitter.constant({})});
  emitter.apply("aten::_assert", {is_there, emitter.constant(message)});
  ir::Value* result = emitter.builder.cast(value, ir::without_none(value->type));
  emitter.inherit_dtype_mark(value, result);
  return result;
}

std::optional<ir::Type> meet(const Emitter& emitter, const ir::Type& left, const ir::Type& right,
                             const std::optional<ir::Type>& declared) {
  std::optional<ir::Type> strict = unify(left, right, declared);
  if (strict || !emitter.is_loose) {
    return strict;
  }
  if (is_optional(left) || is_optional(right)) {
    const auto both = meet(emitter, ir::without_none(left), ir::without_none(right));
    return both ? std::optional(ir::Type::optional(*both)) : std::nullopt;
  }
  if ((left.is(ir::TypeKind::Tensor) && is_numeric(right)) ||
      (right.is(ir::TypeKind::Tensor) && is_numeric(left))) {
    return ir::TypeKind::Tensor;
  }
  return is_sequence_type(left) && is_sequence_type(right) ? meet_sequences(emitter, left, right)
                                                           : std::nullopt;
}

ir::Type open_type(const Emitter& emitter, const Variable& variable) {
  return emitter.is_loose && !variable.declared && is_untouched_list(*variable.value())
             ? ir::Type::tuple({})
             : variable.type;
}

void settle_list(Emitter& emitter, ir::Value* list, const ir::Type& item) {
  if (emitter.is_loose && is_untouched_list(*list)) {
    const bool is_index = item.is(ir::TypeKind::None);
    emitter.variables.retype(
        list, ir::Type::list(is_index ? ir::Type::optional(ir::TypeKind::Tensor) : item));
  }
}

void note_number(Emitter& emitter, const ir::Value& source, const ir::Value& joined) {
  if (emitter.maybe_numbers.contains(&source) ||
      (is_numeric(source.type) && ir::without_none(joined.type).is(ir::TypeKind::Tensor))) {
    emitter.maybe_numbers.insert(&joined);
  }
}

ir::Value* adapt(Emitter& emitter, ir::Value* value, const ir::Type& type) {
  if (ir::Value* converted = emitter.try_convert(value, type)) {
    return converted;
  }
  const ir::Type wanted = ir::without_none(type);
  if (is_optional(value->type) && is_optional(type)) {
    return emit_choice(
        emitter, {emitter.apply("aten::__is__", {value, emitter.constant({})})},
        [&] { return emitter.constant({}); },
        [&] {
          return emitter.convert(emitter.builder.cast(value, ir::without_none(value->type)), wanted,
                                 "this value");
        });
  }
  if (is_optional(value->type)) {
    return adapt(emitter, present(emitter, value), type);
  }
  if (is_numeric(value->type) && wanted.is(ir::TypeKind::Tensor)) {
    return emitter.apply("prims::number", {value});
  }
  return is_sequence_type(value->type) && is_sequence_type(wanted)
             ? adapt_sequence(emitter, value, wanted)
             : nullptr;
}

ir::Value* as_annotated(Emitter& emitter, ir::Value* value, const ir::Type& type) {
  ir::Value* converted = emitter.try_convert(value, type);
  return converted != nullptr ? converted : value;
}

void adapt_operands(Emitter& emitter, TokenKind symbol, ir::Value*& left, ir::Value*& right) {
  const bool tests_equality = symbol == TokenKind::Equal || symbol == TokenKind::NotEqual;
  if (!tests_equality) {
    left = present(emitter, left);
    right = present(emitter, right);
  }
  const bool are_tuples = left->type.is(ir::TypeKind::Tuple) && right->type.is(ir::TypeKind::Tuple);
  if (emitter.is_loose && !are_tuples && is_sequence_type(left->type) &&
      is_sequence_type(right->type)) {
    const std::optional<ir::Type> type = meet(emitter, open_type(emitter, {left, left->type}),
                                              open_type(emitter, {right, right->type}));
    if (type && type->is(ir::TypeKind::List)) {
      left = emitter.convert(left, *type, "the left operand");
      right = emitter.convert(right, *type, "the right operand");
    }
  }
}

Arguments adapt_arguments(Emitter& emitter, llvm::ArrayRef<const ir::Schema*> candidates,
                          llvm::ArrayRef<CallArgument> arguments) {
  Arguments adapted = arguments;
  for (std::size_t index = 0; emitter.is_loose && index < adapted.size(); ++index) {
    CallArgument& argument = adapted[index];
    bool takes_none = false;
    bool takes_tensor = false;
    bool takes_other = false;
    for (const ir::Schema* schema : candidates) {
      const ir::Parameter* parameter = parameter_for(*schema, index, argument.keyword);
      const ir::Type type = parameter != nullptr ? parameter->type : ir::TypeKind::None;
      const bool is_open =
          parameter != nullptr ? type.is(ir::TypeKind::Variable) : schema->is_variadic;
      takes_none |= is_open || (parameter != nullptr && ir::is_subtype(ir::TypeKind::None, type));
      (ir::without_none(type).is(ir::TypeKind::Tensor) ? takes_tensor : takes_other) |=
          parameter != nullptr || is_open;
    }
    // Eager PyTorch takes None for a list that is empty by default, as in `amin(x, dim=None)`.
    const ir::Parameter* only =
        candidates.empty() ? nullptr : parameter_for(*candidates.front(), index, argument.keyword);
    if (!takes_none && only != nullptr && only->type.is(ir::TypeKind::List) &&
        only->default_value && is_optional(argument.value->type)) {
      ir::Value* given = argument.value;
      argument.value = emit_choice(
          emitter, {emitter.apply("aten::__is__", {given, emitter.constant({})})},
          [&] { return emitter.builder.constant(*only->default_value, only->type); },
          [&] {
            ir::Value* value = present(emitter, given);
            return is_numeric(value->type) ? emitter.builder.list(value->type, value) : value;
          });
    }
    argument.value = takes_none ? argument.value : present(emitter, argument.value);
    if (takes_tensor && !takes_other && is_numeric(argument.value->type)) {
      argument.value = emitter.apply("prims::number", {argument.value});
    }
  }
  return adapted;
}

Arguments adapt_arguments(Emitter& emitter, std::string_view operator_name,
                          llvm::ArrayRef<CallArgument> arguments) {
  const OperatorRegistry& operators = emitter.environment().operators;
  const std::vector<const Operator*> overloads = operators.overloads(operator_name);
  std::vector<const ir::Schema*> candidates(overloads.begin(), overloads.end());
  if (const Operator* named = overloads.empty() ? operators.find(operator_name) : nullptr) {
    candidates.push_back(named);
  }
  return adapt_arguments(emitter, candidates, arguments);
}

}  // namespace taper::frontend

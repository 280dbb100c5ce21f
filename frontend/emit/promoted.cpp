#include "frontend/emit/promoted.h"

#include <algorithm>
#include <array>

#include "frontend/emit/branches.h"
#include "frontend/emit/calls.h"
#include "frontend/emit/displays.h"
#include "frontend/emit/expressions.h"
#include "frontend/emit/names.h"
#include "frontend/emit/typing.h"

namespace taper::frontend {
namespace {

struct PromotingDecorator {
  std::string_view name;
  std::int64_t kind = 0;  // As in `known_constants.cpp`.
  bool counts_numbers = false;
  bool converts_results = true;
};

constexpr auto promoting_decorators = std::to_array<PromotingDecorator>({
    {"pw_cast_for_opmath"},
    {.name = "pw_cast_for_opmath_non_tensor_args", .counts_numbers = true},
    {.name = "compute_only_pw_cast_for_opmath", .converts_results = false},
    {.name = "pw_cast_for_int_to_real", .kind = 2},
    {.name = "elementwise_type_promotion_wrapper", .counts_numbers = true},
});

// Rebuilds the value with each of its tensors and numbers replaced.
ir::Value* map_leaves(Emitter& emitter, ir::Value* value,
                      llvm::function_ref<ir::Value*(ir::Value*)> replace) {
  const ir::Type& type = value->type;
  if (type.is(ir::TypeKind::Tensor) || is_numeric(type)) {
    return replace(value);
  }
  if (is_optional(type)) {
    return emit_choice(
        emitter, {emitter.apply("aten::__is__", {value, emitter.constant({})})},
        [&] { return emitter.constant({}); },
        [&] {
          return map_leaves(emitter, emitter.builder.cast(value, ir::without_none(type)), replace);
        });
  }
  if (!ir::mentions(type, ir::TypeKind::Tensor)) {
    return value;
  }
  if (type.is(ir::TypeKind::Tuple)) {
    std::vector<ir::Value*> items = unpack_tuple(emitter, value);
    for (ir::Value*& item : items) {
      item = map_leaves(emitter, item, replace);
    }
    return emitter.builder.insert({ir::NodeKind::TupleConstruct}, items, {type}).output();
  }
  if (!type.is(ir::TypeKind::List)) {
    return value;
  }
  ir::Value* list = emitter.builder.list(type.element(), {});
  list->name = "items";
  for_each(emitter, iterable_of(emitter, value), [&](ir::Value* item) {
    emitter.apply("aten::append", {list, map_leaves(emitter, item, replace)});
  });
  return list;
}

ir::Value* call_promotion_script(Emitter& emitter, std::string_view name,
                                 llvm::ArrayRef<ir::Value*> arguments) {
  return call_functions(emitter, emitter.environment().scripts.functions(name),
                        positional(arguments));
}

}  // namespace

bool is_promoting_decorator(std::string_view name) {
  return std::ranges::count(promoting_decorators, name, &PromotingDecorator::name) > 0;
}

ir::Value* with_dtype(Emitter& emitter, ir::Value* value, ir::Value* dtype) {
  return map_leaves(emitter, value, [&](ir::Value* leaf) {
    return is_numeric(leaf->type)
               ? leaf
               : call_promotion_script(emitter, "taper.promotion.cast", {leaf, dtype});
  });
}

ir::Value* emit_elementwise_dtypes(Emitter& emitter, llvm::ArrayRef<ir::Value*> operands,
                                   ir::Value* kind) {
  ir::Value* tensors = emitter.builder.list(ir::TypeKind::Tensor, {});
  tensors->name = "operands";
  const auto add = [&](ir::Value* leaf) {
    ir::Value* tensor = is_numeric(leaf->type) ? emitter.apply("prims::number", {leaf}) : leaf;
    emitter.builder.insert({.kind = ir::NodeKind::Operator,
                            .schema = emitter.environment().operators.find("aten::append.t")},
                           {tensors, tensor}, {tensors->type});
    return leaf;
  };
  for (ir::Value* operand : operands) {
    map_leaves(emitter, operand, add);
  }
  return call_promotion_script(emitter, "torch._prims_common.dtypes._elementwise_dtypes",
                               {tensors, kind});
}

ir::Value* promote_parameters(Emitter& emitter, const Statement& definition) {
  for (const Expression* decorator : definition.decorators) {
    const Expression& name = decorator->is(ExpressionKind::Call) ? (*decorator)[0] : *decorator;
    const auto* row = std::ranges::find(promoting_decorators, name.text, &PromotingDecorator::name);
    if (row == promoting_decorators.end()) {
      continue;
    }

    const At at(emitter, decorator->span);
    ir::Value* kind = emitter.constant(row->kind);
    std::vector<ParameterSyntax> chosen = definition.parameters;
    for (const Expression* argument : decorator->operands) {
      if (argument->text == "type_promotion_kind") {
        kind = emit_as(emitter, (*argument)[0], ir::TypeKind::Int, "the kind of promotion");
      } else if (argument->text == "type_promoting_args") {
        const Expression& names = (*argument)[0];
        std::erase_if(chosen, [&](const ParameterSyntax& parameter) {
          return llvm::none_of(names.is_string() ? names.items() : names.operands.vec(),
                               [&](const Expression* each) {
                                 return each->is_string() &&
                                        each->literal.to_string() == parameter.name;
                               });
        });
      }
    }
    std::erase_if(chosen, [&](const ParameterSyntax& parameter) {
      const Variable& variable = *emitter.variables.find(parameter.name);
      return variable.value() == nullptr ||
             (!row->counts_numbers && !ir::mentions(variable.type, ir::TypeKind::Tensor));
    });

    const auto read = [&](const ParameterSyntax& parameter) {
      return value_of(emitter, look_up(emitter, parameter.name));
    };
    const std::vector<ir::Value*> dtypes = unpack_tuple(
        emitter,
        emit_elementwise_dtypes(emitter, llvm::to_vector(llvm::map_range(chosen, read)), kind));
    for (const ParameterSyntax& parameter : chosen) {
      ir::Value* converted = with_dtype(emitter, read(parameter), dtypes[0]);
      emitter.variables.set(parameter.name, {converted, converted->type});
    }
    return row->converts_results ? dtypes[1] : nullptr;
  }
  return nullptr;
}

}  // namespace taper::frontend

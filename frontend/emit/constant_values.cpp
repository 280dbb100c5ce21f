#include "frontend/emit/constant_values.h"

#include <algorithm>
#include <vector>

#include "core/dict.h"
#include "core/stack.h"
#include "frontend/emit/objects.h"

namespace taper::frontend {
namespace {

// A list or a dict that is better copied whole at each use than built item by item.
bool is_long_table(const TypedValue& constant) {
  constexpr std::size_t min_length = 256;
  const auto is_plain = [](const ir::Type& item) {
    return item.kind() >= ir::TypeKind::None && item.kind() <= ir::TypeKind::String;
  };
  const std::size_t length = constant.type.is(ir::TypeKind::List) ? items_of(constant.value).size()
                             : constant.type.is(ir::TypeKind::Dict) ? dict_of(constant.value).size()
                                                                    : 0;
  return length >= min_length && std::ranges::all_of(constant.type.elements(), is_plain);
}

ir::Value* emit_constant_object(Emitter& emitter, const Object& source, const ir::Type& type) {
  const Class& definition = *emitter.scope.class_of(type);
  ir::Value* object = emitter.builder.insert({ir::NodeKind::CreateObject}, {}, {type}).output();
  for (const auto& [name, value] : source.attributes) {
    store_field(emitter, object, name,
                emit_constant(emitter, value, definition.find_field(name)->type));
  }
  return object;
}

}  // namespace

ir::Value* emit_constant(Emitter& emitter, const Value& value, const ir::Type& type) {
  check_stack();
  emitter.count_step();
  if (type.is(ir::TypeKind::Union) || type.is(ir::TypeKind::Any) || type.is(ir::TypeKind::Number)) {
    const auto* member = llvm::find_if(
        type.elements(), [&](const ir::Type& candidate) { return ir::has_type(value, candidate); });
    return emit_constant(emitter, value,
                         member != type.elements().end() ? *member : ir::type_of(value));
  }
  if (type.is(ir::TypeKind::Class)) {
    return emit_constant_object(emitter, object_of(value), type);
  }

  std::vector<ir::Value*> parts;
  const auto add_part = [&](const Value& part) {
    const ir::Type& part_type = type.element(parts.size() % type.elements().size());
    parts.push_back(emit_constant(emitter, part, part_type));
  };
  if (is_sequence(value)) {
    std::ranges::for_each(items_of(value), add_part);
  } else if (type.is(ir::TypeKind::Dict)) {
    for (const auto& [key, item] : dict_of(value)) {
      add_part(key);
      add_part(item);
    }
  } else {
    ir::Value* plain = emitter.constant(value);
    return type.is(ir::TypeKind::Tensor) ? emitter.apply("aten::clone", {plain}) : plain;
  }
  const ir::NodeKind kind = type.is(ir::TypeKind::List)   ? ir::NodeKind::ListConstruct
                            : type.is(ir::TypeKind::Dict) ? ir::NodeKind::DictConstruct
                                                          : ir::NodeKind::TupleConstruct;
  return emitter.builder.insert({kind}, parts, {type}).output();
}

ir::Value* emit_module_constant(Emitter& emitter, const TypedValue& constant) {
  ir::Value* value =
      is_long_table(constant)
          ? emitter.apply("aten::copy", {emitter.builder.constant(constant.value, constant.type)})
          : emit_constant(emitter, constant.value, constant.type);
  emitter.module_constants.insert(value);
  return value;
}

}  // namespace taper::frontend

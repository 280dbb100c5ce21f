#include "frontend/emit/objects.h"

#include <algorithm>

#include "frontend/emit/calls.h"
#include "frontend/emit/constant_values.h"
#include "frontend/emit/displays.h"
#include "frontend/emit/names.h"
#include "frontend/emit/suggestions.h"
#include "frontend/scope/classes.h"
#include "frontend/scope/constants.h"
#include "frontend/scope/functions.h"

namespace taper::frontend {
namespace {

// One value for each declared field.
llvm::SmallVector<ir::Value*> match_fields(Emitter& emitter, const Class& definition,
                                           Expressions written) {
  const ir::Schema signature{.name = definition.name, .parameters = definition.fields};
  const Arguments arguments = emit_arguments(emitter, written, signature.parameters);
  return match_signatures(emitter, {&signature}, arguments).inputs;
}

ir::Value* construct_object(Emitter& emitter, const Class& definition, Expressions written) {
  ir::Value* object =
      emitter.builder.insert({ir::NodeKind::CreateObject}, {}, {definition.type}).output();
  if (const Overloads* initializer = find_method(emitter, definition.type, "__init__")) {
    call_functions(emitter, compile_callee(emitter, *initializer), object, written);
  } else if (definition.kind == Class::Kind::Dataclass) {
    const auto values = match_fields(emitter, definition, written);
    std::vector<ir::Value*> passed_on = {object};
    for (const auto [field, value] : llvm::zip(definition.fields, values)) {
      store_field(emitter, object, field.name, value);
      if (field.spelling == "InitVar") {
        passed_on.push_back(value);
      }
    }
    try_call_method(emitter, "__post_init__", passed_on);
  } else if (!written.empty()) {
    emitter.fail("{} has no __init__, so it takes no arguments", definition.name);
  }
  return object;
}

// What the field was given, if nothing else has been done with the new object. Otherwise null.
ir::Value* initial_value(const ir::Value& object, const ir::Parameter& field) {
  ir::Value* initial = nullptr;
  for (const ir::Use& use : object.uses()) {
    if (use.user->kind != ir::NodeKind::SetAttr || use.index != 0) {
      return nullptr;
    }
    initial = use.user->attribute == field.name ? use.user->input(1) : initial;
  }
  return initial != nullptr && initial->type == field.type ? initial : nullptr;
}

// `CONFIG.size` does not go through the constant's copy, which is then dead code.
ir::Value* load_field(Emitter& emitter, ir::Value* object, const ir::Parameter& field) {
  const bool is_constant = emitter.module_constants.contains(object);
  ir::Value* value = is_constant && object->name.empty() ? initial_value(*object, field) : nullptr;
  if (value == nullptr) {
    const ir::Operation read{.kind = ir::NodeKind::GetAttr, .attribute = field.name};
    value = emitter.builder.insert(read, {object}, {field.type}).output();
  }
  if (is_constant) {
    emitter.module_constants.insert(value);
  }
  return value;
}

// `Color(1)`.
ir::Value* find_member(Emitter& emitter, const Class& definition, Expressions written) {
  const Arguments arguments = emit_arguments(emitter, written);
  if (arguments.size() != 1) {
    emitter.fail("{} takes the value of one of its members", definition.name);
  }
  std::vector<ir::Value*> values;
  std::vector<ir::Value*> members;
  for (const ir::Parameter& member : llvm::reverse(definition.fields)) {
    values.push_back(emit_constant(emitter, items_of(*member.default_value)[1], {}));
    members.push_back(emit_constant(emitter, *member.default_value, definition.type));
  }
  ir::Value* by_value = make_dict(emitter, values, members, {});
  return emitter.apply("aten::__getitem__", {by_value, arguments.front().value});
}

[[noreturn]] void fail_attribute(Emitter& emitter, const ir::Type& type, std::string_view name,
                                 std::string_view advice = {}) {
  const std::string suggestion = suggestion_for(name, attribute_names(emitter, type));
  emitter.fail("{} has no attribute '{}'{}", annotation_of(type), name,
               suggestion.empty() ? advice : suggestion);
}

}  // namespace

ir::Value* construct(Emitter& emitter, Class& definition, Expressions written) {
  read_class(definition);
  switch (definition.kind) {
    case Class::Kind::NamedTuple:
      return emitter.builder
          .insert({ir::NodeKind::TupleConstruct}, match_fields(emitter, definition, written),
                  {definition.type})
          .output();
    case Class::Kind::Enum:
      return find_member(emitter, definition, written);
    default:
      return construct_object(emitter, definition, written);
  }
}

Meaning class_attribute(Emitter& emitter, Class& definition, std::string_view name) {
  read_class(definition);
  require_unpatched(emitter, fmt::format("{}.{}", definition.name, name));
  if (const ir::Parameter* member = definition.find_field(name);
      member != nullptr && definition.kind == Class::Kind::Enum) {
    return emit_constant(emitter, *member->default_value, definition.type);
  }
  if (ModuleConstant* constant = definition.constants.lookup(name)) {
    return emit_named_constant(emitter, name, *constant);
  }
  if (const Overloads* method = find_method(emitter, definition.type, name)) {
    return *method;
  }
  fail_attribute(emitter, definition.type, name);
}

std::optional<Meaning> object_attribute(Emitter& emitter, ir::Value* object,
                                        std::string_view name) {
  const llvm::ArrayRef<std::string> fields = object->type.fields();
  if (const auto* field = std::ranges::find(fields, name); field != fields.end()) {
    return tuple_item(emitter, object, field - fields.begin());
  }
  Class* definition = emitter.scope.class_of(object->type);
  if (definition == nullptr) {
    return std::nullopt;
  }

  if (const ir::Parameter* field = read_attributes(*definition).find_field(name);
      field != nullptr && object->type.is(ir::TypeKind::Class)) {
    return load_field(emitter, object, *field);
  }
  const Overloads* method = find_method(emitter, object->type, name);
  if (method == nullptr) {
    return definition->constants.contains(name)
               ? std::optional(class_attribute(emitter, *definition, name))
               : std::nullopt;
  }
  if (definition->home.is_decorated(*method->front()->header, "property")) {
    return try_call_method(emitter, name, {object});
  }
  return takes_self(*method->front()) ? Meaning(BoundMethod{object, name}) : *method;
}

void store_field(Emitter& emitter, ir::Value* object, std::string_view name, ir::Value* value) {
  emitter.builder.insert({.kind = ir::NodeKind::SetAttr, .attribute = std::string(name)},
                         {object, value}, {});
}

void set_attribute(Emitter& emitter, ir::Value* object, std::string_view name, ir::Value* value,
                   const ir::Type& declared) {
  Class* definition = emitter.scope.class_of(object->type);
  if (definition == nullptr || !object->type.is(ir::TypeKind::Class)) {
    emitter.fail("the attributes of {} cannot be assigned{}", annotation_of(object->type),
                 advice_for(object->type));
  }
  emitter.check_writable(object);
  if (try_call_method(emitter, fmt::format("{}=", name), {object, value}) != nullptr) {
    return;
  }
  if (definition->methods.contains(name)) {
    emitter.fail("'{}' is a method, or a property with no setter", name);
  }

  if (read_attributes(*definition).find_field(name) == nullptr) {
    if (object != emitter.new_object) {
      fail_attribute(emitter, object->type, name, "; assign it in __init__ first");
    }
    definition->fields.push_back({std::string(name), declared});
  }
  const std::string what = fmt::format("the attribute '{}'", name);
  store_field(emitter, object, name,
              emitter.convert(value, definition->find_field(name)->type, what));
}

const Overloads* find_method(const Emitter& emitter, const ir::Type& type, std::string_view name) {
  const Class* definition = emitter.scope.class_of(type);
  if (definition == nullptr) {
    return nullptr;
  }
  require_unpatched(emitter, fmt::format("{}.{}", definition->name, name));
  const auto found = definition->methods.find(name);
  return found != definition->methods.end() ? &found->second : nullptr;
}

ir::Value* try_call_method(Emitter& emitter, std::string_view name,
                           llvm::ArrayRef<ir::Value*> operands) {
  const Overloads* method = find_method(emitter, operands.front()->type, name);
  return method != nullptr
             ? call_functions(emitter, compile_callee(emitter, *method), positional(operands))
             : nullptr;
}

std::vector<std::string> attribute_names(Emitter& emitter, const ir::Type& type) {
  std::vector<std::string> names = type.fields();
  if (Class* definition = emitter.scope.class_of(type)) {
    for (const ir::Parameter& field : read_attributes(*definition).fields) {
      names.push_back(field.name);
    }
    for (const llvm::StringRef name : definition->constants.keys()) {
      names.push_back(name.str());
    }
    for (const llvm::StringRef name : definition->methods.keys()) {
      names.push_back(name.str());
    }
  }
  return names;
}

}  // namespace taper::frontend

#include "frontend/archive/interfaces.h"

#include "frontend/emit/emitter.h"
#include "frontend/scope/annotations.h"
#include "frontend/scope/classes.h"

namespace taper::frontend {
namespace {

using MethodTest = llvm::function_ref<bool(const Statement& own, const Statement& required)>;

bool has_methods(const Class& candidate, const Class& interface, MethodTest fits) {
  return llvm::all_of(interface.methods, [&](const auto& required) {
    const Overloads own = candidate.methods.lookup(required.first());
    return !own.empty() && fits(*own.front()->header, *required.second.front()->header);
  });
}

void resolve_each(ModuleScope& scope, const ArchiveNames& names, MethodTest fits) {
  for (const std::string& name : names.interfaces) {
    Class& interface = *scope.class_of(ir::Type::class_named(name));
    std::vector<ir::Type> members;
    for (const Class& candidate : scope.classes()) {
      if (candidate.kind == Class::Kind::Plain && !names.interfaces.contains(candidate.name) &&
          has_methods(candidate, interface, fits)) {
        members.push_back(ir::Type::class_named(candidate.name));
      }
    }
    interface.type = members.empty() ? ir::Type::class_named(name) : ir::Type::union_of(members);
    interface.state = Class::State::Read;
  }
}

}  // namespace

void resolve_interfaces(ModuleScope& scope, const ArchiveNames& names) {
  const auto has_arity = [](const Statement& own, const Statement& required) {
    return !required.parameters.empty() && own.parameters.size() >= required.parameters.size();
  };
  const auto is_within = [&](const Expression* type, const Expression* super) {
    return type != nullptr && super != nullptr &&
           ir::is_subtype(read_annotation(scope, scope.tree(), *type).type,
                          read_annotation(scope, scope.tree(), *super).type);
  };
  // A signature may name an interface, so each needs some type before signatures are compared.
  resolve_each(scope, names, has_arity);
  resolve_each(scope, names, [&](const Statement& own, const Statement& required) {
    if (!has_arity(own, required) || !is_within(own.operands[0], required.operands[0])) {
      return false;
    }
    for (std::size_t index = 1; index < own.parameters.size(); ++index) {
      const ParameterSyntax& parameter = own.parameters[index];
      if (index < required.parameters.size()
              ? !is_within(required.parameters[index].annotation, parameter.annotation)
              : parameter.default_value == nullptr) {
        return false;
      }
    }
    return true;
  });
}

ir::Value* emit_child(Emitter& emitter, ir::Value* container, ir::Value* key) {
  Class* definition = emitter.scope.class_of(container->type);
  if (definition == nullptr) {
    return emitter.apply("aten::__getitem__", {container, key});
  }

  const bool is_dict = key->type.is(ir::TypeKind::String);
  std::vector<ir::Type> types;
  std::vector<ir::Value*> items;
  for (const ir::Parameter& field : read_class(*definition).fields) {
    if (field.type.is(ir::TypeKind::Class)) {
      if (is_dict) {
        items.push_back(emitter.constant(field.name));
      }
      const ir::Operation read{.kind = ir::NodeKind::GetAttr, .attribute = field.name};
      items.push_back(emitter.builder.insert(read, {container}, {field.type}).output());
      types.push_back(field.type);
    }
  }
  if (types.empty()) {
    throw FailsWhenReached{"the container has no modules"};
  }
  const ir::Type child = ir::Type::union_of(types);
  ir::Value* children = is_dict ? emitter.builder
                                      .insert({ir::NodeKind::DictConstruct}, items,
                                              {ir::Type::dict(ir::TypeKind::String, child)})
                                      .output()
                                : emitter.builder.list(child, items);
  return emitter.apply("aten::__getitem__", {children, key});
}

}  // namespace taper::frontend

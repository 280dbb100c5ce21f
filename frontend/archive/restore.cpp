#include "frontend/archive/restore.h"

#include <map>

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>

#include "core/dict.h"
#include "frontend/archive/packed_parameters.h"
#include "frontend/scope/annotations.h"
#include "frontend/scope/classes.h"
#include "frontend/scope/functions.h"
#include "frontend/syntax/parser.h"
#include "ir/kept_types.h"

namespace taper::frontend {
namespace {

class Restorer {
 public:
  Restorer(ModuleScope& scope, ArchiveNames& names, const TypeTags& tags, RunFunction run)
      : scope_(scope), names_(names), run_(run) {
    for (const auto& [container, tag] : tags) {
      tags_[identity_of(container)] = &tag;
    }
  }

  // The parts first, as they were saved.
  void restore(Value& value) {
    if (is_sequence(value)) {
      for (Value& item : items_of(value)) {
        restore(item);
      }
    } else if (value.kind() == Value::Kind::Dict) {
      for (const auto& [key, item] : llvm::to_vector(dict_of(value))) {
        if (ir::mentions(ir::type_of(key), ir::TypeKind::Class)) {
          fail_damaged("a dict has an object for a key");
        }
        Value restored = item;
        restore(restored);
        dict_of(value).set(key, restored);
      }
    } else if (value.kind() == Value::Kind::Object) {
      restore_object(value);
    }
  }

  // The items of an empty list do not tell its type.
  ir::Type type_of(const Value& value) {
    if (value.kind() == Value::Kind::Tuple) {
      std::vector<ir::Type> types;
      for (const Value& item : items_of(value)) {
        types.push_back(type_of(item));
      }
      return ir::Type::tuple(std::move(types));
    }
    const std::string* tag = tags_.lookup(identity_of(value));
    if (tag == nullptr) {
      return ir::type_of(value);
    }
    SyntaxTree tree(std::make_shared<const Source>("a type tag", *tag));
    const Expression& written = parse_fragment(tree, {0, static_cast<std::uint32_t>(tag->size())});
    ir::Type type = read_annotation(scope_, tree, adapt_syntax(tree, written, names_)).type;
    if (!ir::has_type(value, type)) {
      fail_damaged(fmt::format("a value is not the {} that it is tagged as", *tag));
    }
    return type;
  }

  // An attribute that is declared as an interface, and never assigned, has only the classes that
  // were saved there.
  void narrow_interfaces() {
    for (const auto& [field, classes] : classes_seen_) {
      field->type = ir::Type::union_of(classes);
    }
  }

 private:
  void restore_object(Value& value) {
    Object& object = object_of(value);
    if (Class* named = scope_.class_of(ir::Type::class_named(object.class_name));
        named != nullptr && named->kind == Class::Kind::Enum) {
      value = find_member(read_class(*named), object.find(saved_state));
      return;
    }
    if (packed_type(object.class_name)) {
      Value state = object.attributes.empty() ? Value() : object.attributes.front().second;
      restore(state);
      value = packed_tuple(object.class_name, state);
      return;
    }
    if (!restored_.insert(&object).second) {
      return;
    }

    Class& definition = class_of_object(scope_, object);
    Value state = object.attributes.empty() ? Value::dict({}) : object.attributes.front().second;
    object.attributes.clear();
    restore(state);
    if (const Overloads setter = definition.methods.lookup("__setstate__"); !setter.empty()) {
      run_setter(compile(*setter.front()), value, state);
    } else if (state.kind() == Value::Kind::Dict) {
      for (const ir::Parameter& field : definition.fields) {
        if (const Value* item = dict_of(state).find(field.name)) {
          object.attributes.emplace_back(field.name, *item);
        }
      }
    }
    for (ir::Parameter& field : definition.fields) {
      check_attribute(object, field);
    }
  }

  static Value find_member(const Class& definition, const Value* saved) {
    for (const ir::Parameter& member : definition.fields) {
      if (saved != nullptr && KeyEqual()(items_of(*member.default_value)[1], *saved)) {
        return *member.default_value;
      }
    }
    fail_damaged(fmt::format("a value is no member of {}", definition.name));
  }

  void run_setter(const ir::Function& setter, const Value& object, const Value& state) {
    const std::vector<ir::Parameter>& parameters = setter.signature().parameters;
    if (parameters.size() != 2 || !ir::has_type(object, parameters[0].type) ||
        !ir::has_type(state, parameters[1].type)) {
      fail(ErrorKind::Input, "the saved state of {} is not what its __setstate__ takes",
           object_of(object).class_name);
    }
    for (const ir::Parameter& field : class_of_object(scope_, object_of(object)).fields) {
      if (ir::is_subtype(ir::TypeKind::None, field.type)) {
        object_of(object).set(field.name, {});
      }
    }
    run_(setter, {object, state});
  }

  void check_attribute(Object& object, ir::Parameter& field) {
    const Value* attribute = object.find(field.name);
    if (attribute == nullptr || !ir::has_type(*attribute, field.type)) {
      fail(ErrorKind::Input, "the attribute '{}' of {} is not the {} that its code declares",
           field.name, object.class_name, annotation_of(field.type));
    }
    if (ir::is_open(field.type)) {
      ir::keep_type(*attribute, type_of(*attribute));
    }
    const auto is_class = [](const ir::Type& member) { return member.is(ir::TypeKind::Class); };
    if (field.type.is(ir::TypeKind::Union) && llvm::all_of(field.type.elements(), is_class) &&
        !names_.assigned.contains(field.name)) {
      classes_seen_[&field].push_back(ir::type_of(*attribute));
    }
  }

  ModuleScope& scope_;
  ArchiveNames& names_;
  RunFunction run_;
  llvm::DenseMap<const void*, const std::string*> tags_;
  llvm::DenseSet<const Object*> restored_;
  std::map<ir::Parameter*, std::vector<ir::Type>> classes_seen_;
};

}  // namespace

Class& class_of_object(ModuleScope& scope, const Object& object) {
  Class* definition = scope.class_of(ir::Type::class_named(object.class_name));
  if (definition == nullptr || definition->kind != Class::Kind::Plain) {
    fail(ErrorKind::Input, "its code has no class {}", object.class_name);
  }
  return read_class(*definition);
}

void restore_objects(ModuleScope& scope, ArchiveNames& names, Archive& archive, RunFunction run) {
  Restorer restorer(scope, names, archive.tags, run);
  for (Value& constant : archive.constants) {
    restorer.restore(constant);
    archive.constant_types.push_back(restorer.type_of(constant));
  }
  class_of_object(scope, object_of(archive.root));
  restorer.restore(archive.root);
  restorer.narrow_interfaces();
  archive.tags.clear();
}

}  // namespace taper::frontend

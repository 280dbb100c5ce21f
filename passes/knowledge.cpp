#include "passes/knowledge.h"

#include <memory>
#include <utility>
#include <vector>

#include "core/dict.h"
#include "core/stack.h"
#include "passes/effects.h"
#include "trace/infer.h"

namespace taper::passes {
namespace {

using ir::NodeKind;
using ir::TypeKind;

std::optional<Value> dict_with_known_keys(llvm::ArrayRef<Value> keys_and_values) {
  Value dict = Value::dict({});
  for (std::size_t index = 0; index < keys_and_values.size(); index += 2) {
    if (referent_of(keys_and_values[index]) != nullptr) {
      return std::nullopt;
    }
    dict_of(dict).set(keys_and_values[index], keys_and_values[index + 1]);
  }
  return dict;
}

}  // namespace

Value reference_to(ir::Value* value) {
  return ValueAccess::make(Value::Kind::Opaque, {std::shared_ptr<void>(), value});
}

ir::Value* referent_of(const Value& item) {
  const bool is_reference = item.kind() == Value::Kind::Opaque;
  return is_reference ? static_cast<ir::Value*>(ValueAccess::object(item)) : nullptr;
}

bool only_reads_container(const ir::Node& node, std::size_t index) {
  if (node.kind != NodeKind::Operator) {
    return node.kind == NodeKind::ListUnpack;
  }
  if (writes_input(node, index) || observes_identity(node)) {
    return false;
  }
  const ir::Parameter* parameter = parameter_of(node, index);
  if (parameter != nullptr && (parameter->type.is(TypeKind::Dict) ||
                               ir::without_none(parameter->type).is(TypeKind::List))) {
    return !parameter->alias ||
           llvm::none_of(node.schema->results, [&](const ir::Parameter& result) {
             return result.alias.set == parameter->alias.set;
           });
  }
  return !writes_any_input(node) && llvm::none_of(node.outputs(), [](const ir::Value* output) {
    return holds_containers(output->type);
  });
}

const Value* Knowledge::constant(const ir::Value* value) const {
  const auto assumption = assumptions_.find(value);
  return assumption != assumptions_.end() ? &assumption->second : ir::constant_of(value);
}

Value Knowledge::item(ir::Value* value) const {
  const Value* known = ir::constant_of(value);
  return known != nullptr && is_simple(*known) ? *known : reference_to(value);
}

const Value* Knowledge::contents(const ir::Value* value) const {
  if (const Value* known = ir::constant_of(value)) {
    return is_sequence(*known) && items_of(*known).size() <= max_known_length ? known : nullptr;
  }
  const auto& table = value->type.is(TypeKind::Tuple) ? tuples_ : containers_;
  const auto entry = table.find(value);
  return entry != table.end() ? &entry->second : nullptr;
}

std::optional<Value> Knowledge::concrete(const ir::Value* value) const {
  std::size_t budget = max_known_length;
  return concrete(value, budget);
}

std::optional<Value> Knowledge::concrete(const ir::Value* value, std::size_t& budget) const {
  if (value->type.is(TypeKind::Tensor)) {
    return placeholder_for(type(value).facts());
  }
  if (value->type.is(TypeKind::None)) {
    return Value();
  }
  const Value* known = contents(value);
  if (known == nullptr || !is_sequence(*known)) {
    known = constant(value);
    return known != nullptr && is_simple(*known) ? std::optional(*known) : std::nullopt;
  }
  if (llvm::none_of(items_of(*known), referent_of)) {
    return *known;
  }

  std::vector<Value> items;
  for (const Value& item : items_of(*known)) {
    if (budget == 0) {
      return std::nullopt;
    }
    --budget;
    const ir::Value* referent = referent_of(item);
    std::optional<Value> whole = referent != nullptr ? concrete(referent, budget) : item;
    if (!whole) {
      return std::nullopt;
    }
    items.push_back(std::move(*whole));
  }
  return known->kind() == Value::Kind::List ? Value::list(std::move(items))
                                            : Value::tuple(std::move(items));
}

ir::Type Knowledge::type(const ir::Value* value) const {
  if (!value->type.is(TypeKind::Tensor)) {
    return ir::mentions(value->type, TypeKind::Tensor) ? ir::without_facts(value->type)
                                                       : value->type;
  }
  if (const Value* tensor = ir::constant_of(value)) {
    return ir::Type::tensor(ir::facts_of(tensor->to_tensor()));
  }
  if (current_tensors_.contains(value)) {
    return value->type;
  }
  return ir::Type::tensor({value->type.facts().dtype, value->type.facts().device});
}

void Knowledge::define(llvm::ArrayRef<ir::Value*> values) {
  for (const ir::Value* value : values) {
    if (value->type.facts().sizes) {
      current_tensors_.insert(value);
    }
  }
}

void Knowledge::define_container(const ir::Node& construct) {
  if (construct.inputs().size() > max_known_length) {
    pass_over(construct);
    return;
  }
  std::vector<Value> items;
  for (ir::Value* input : construct.inputs()) {
    items.push_back(item(input));
  }
  if (construct.kind == NodeKind::ListConstruct) {
    containers_[construct.output()] = Value::list(std::move(items));
  } else if (construct.kind == NodeKind::TupleConstruct) {
    tuples_[construct.output()] = Value::tuple(std::move(items));
  } else if (std::optional<Value> dict = dict_with_known_keys(items)) {
    containers_[construct.output()] = std::move(*dict);
  } else {
    pass_over(construct);
  }
}

void Knowledge::pass_over(const ir::Node& node) {
  for (const auto& [index, input] : llvm::enumerate(node.inputs())) {
    const Value* known = holds_containers(input->type) ? contents(input) : nullptr;
    if (known == nullptr) {
      continue;
    }
    if (only_reads_container(node, index)) {
      release_items(*known);
    } else {
      release(input);
    }
  }
  if (!current_tensors_.empty() && changes_layout(node)) {
    current_tensors_.clear();
  }
}

void Knowledge::release_items(const Value& container) {
  check_stack();
  const auto release_item = [&](const Value& item) {
    if (const ir::Value* referent = referent_of(item)) {
      release(referent);
    }
  };
  if (is_sequence(container)) {
    llvm::for_each(items_of(container), release_item);
  } else {
    llvm::for_each(llvm::make_second_range(dict_of(container)), release_item);
  }
}

void Knowledge::release(const ir::Value* value) {
  if (const auto container = containers_.find(value); container != containers_.end()) {
    const Value items = std::move(container->second);
    containers_.erase(container);
    release_items(items);
  } else if (const auto tuple = tuples_.find(value);
             tuple != tuples_.end() && released_tuples_.insert(value).second) {
    release_items(tuple->second);
  }
}

}  // namespace taper::passes

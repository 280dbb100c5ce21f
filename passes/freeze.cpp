#include "passes/freeze.h"

#include <set>
#include <string>
#include <utility>
#include <vector>

#include <llvm/ADT/DenseSet.h>

#include "builtins/effects.h"
#include "builtins/matching.h"
#include "core/dict.h"
#include "core/stack.h"
#include "core/tensor.h"
#include "passes/alias_analysis.h"
#include "passes/gradient_of_result.h"
#include "passes/passes.h"

namespace taper::passes {
namespace {

// Calls `visit(address)` for each storage and each container that a write to `value` may reach.
template <typename Visitor>
void for_each_memory(const Value& value, Visitor&& visit) {
  check_stack();
  if (value.kind() == Value::Kind::Tensor) {
    visit(tensor_of(value).storage.get());
    for_each_memory(tensor_of(value).parts, visit);
  } else if (value.kind() > Value::Kind::Tensor) {
    visit(identity_of(value));
  }
  if (is_sequence(value)) {
    for (const Value& item : items_of(value)) {
      for_each_memory(item, visit);
    }
  } else if (value.kind() == Value::Kind::Dict) {
    for (const auto& [key, item] : dict_of(value)) {
      for_each_memory(key, visit);
      for_each_memory(item, visit);
    }
  } else if (value.kind() == Value::Kind::Object) {
    for (const auto& [name, item] : object_of(value).attributes) {
      for_each_memory(item, visit);
    }
  }
}

}  // namespace

// The member of a union that the part has, so that tests for None fold.
ir::Type Freezer::KnownPart::exact_type() const {
  for (const ir::Type& member : ir::members_of(value->type)) {
    if (ir::has_type(part, member) && !member.is(ir::TypeKind::Any)) {
      return member;
    }
  }
  return ir::type_of(part);
}

void Freezer::KnownPart::replace_by_constant() const {
  ir::Builder builder(*value->node());
  ir::Value* constant = builder.constant(part, exact_type());
  constant->name = value->name;
  value->replace_all_uses_with(constant);
  value->node()->erase();
}

Freezer::Freezer(llvm::ArrayRef<const ir::Graph*> methods, const Value& module,
                 const llvm::DenseSet<const Value*>& variables, const Environment& environment)
    : module_(module),
      variables_(variables),
      options_{.environment = environment, .infers_layouts = false} {
  for (const ir::Graph* method : methods) {
    find_assignments(*method);
  }
  for (const ir::Graph* method : methods) {
    find_writes(*ir::clone(*method));
  }
}

void Freezer::find_assignments(const ir::Graph& graph) {
  ir::walk(graph.body(), [&](const ir::Node& node) {
    if (node.kind == ir::NodeKind::SetAttr) {
      assigned_.emplace(node.input(0)->type.name(), node.attribute);
    } else if (node.kind == ir::NodeKind::Call && callees_.insert(node.callee).second) {
      find_assignments(node.callee->graph());
    }
  });
}

void Freezer::mark_as_state(const Value& part) {
  for_each_memory(part, [&](const void* address) { state_.insert(address); });
}

bool Freezer::is_state(const Value& part) const {
  bool found = false;
  for_each_memory(part, [&](const void* address) { found |= state_.contains(address); });
  return found;
}

// Follows attributes down from an object. What cannot be followed counts as state.
void Freezer::follow(const KnownPart& object, std::vector<KnownPart>& leaves) {
  for (const ir::Use& use : llvm::to_vector(object.value->uses())) {
    ir::Node& user = *use.user;
    if (user.kind == ir::NodeKind::SetAttr && use.index == 0) {
      continue;
    }
    const Value* part =
        user.kind == ir::NodeKind::GetAttr ? object_of(object.part).find(user.attribute) : nullptr;
    if (part == nullptr) {
      mark_as_state(object.part);
      continue;
    }

    const bool is_assigned =
        variables_.contains(part) ||
        assigned_.contains({object_of(object.part).class_name, user.attribute});
    if (!is_assigned && part->kind() == Value::Kind::Object) {
      follow({user.output(), *part}, leaves);
      if (user.output()->uses().empty()) {
        user.erase();
      }
    } else if (is_assigned ||
               ir::mentions(KnownPart{user.output(), *part}.exact_type(), ir::TypeKind::Class)) {
      mark_as_state(*part);
    } else {
      leaves.push_back({user.output(), *part});
    }
  }
}

std::vector<Freezer::KnownPart> Freezer::known_parts(ir::Graph& method) {
  std::vector<KnownPart> parts;
  ir::walk(method.body(), [&](ir::Node& node) {
    if (node.kind == ir::NodeKind::Constant && node.constant.kind() == Value::Kind::Tensor) {
      parts.push_back({node.output(), node.constant});
    }
  });
  follow({method.body().input(0), module_}, parts);
  return parts;
}

// Folds the flags first, so that a write that only training makes does not count. Each mutable
// part is read from an object of its own, to keep it apart from the others in the analysis.
void Freezer::find_writes(ir::Graph& scratch) {
  const std::vector<KnownPart> parts = known_parts(scratch);
  for (const auto& [index, known] : llvm::enumerate(parts)) {
    const ir::Type type = known.exact_type();
    if (!is_mutable(type)) {
      known.replace_by_constant();
      continue;
    }
    ir::Builder builder(*known.value->node());
    const ir::Type holder_type = ir::Type::class_named("");
    ir::Value* holder = builder.insert({ir::NodeKind::CreateObject}, {}, {holder_type}).output();
    const ir::Operation read{.kind = ir::NodeKind::GetAttr, .attribute = std::to_string(index)};
    known.value->replace_all_uses_with(builder.insert(read, {holder}, {type}).output());
    known.value->node()->erase();
  }

  propagate_constants(scratch, options_);

  const AliasAnalysis aliases(scratch);
  ir::walk(scratch.body(), [&](const ir::Node& node) {
    if (node.kind == ir::NodeKind::GetAttr && node.input(0)->type.name().empty() &&
        aliases.may_change(node.input(0))) {
      mark_as_state(parts[std::stoul(node.attribute)].part);
    }
  });
}

void Freezer::bind_constants(ir::Graph& method) {
  for (const KnownPart& known : known_parts(method)) {
    ir::Node& node = *known.value->node();
    if (node.kind == ir::NodeKind::GetAttr && !is_state(known.part)) {
      known.replace_by_constant();
    } else if (node.kind == ir::NodeKind::Constant && is_state(known.part)) {
      // The traced code made this tensor anew on each call.
      ir::Builder builder(node);
      known.value->replace_all_uses_with(call_operator(builder, options_.environment.operators,
                                                       "aten::clone",
                                                       {{builder.constant(known.part)}}));
      node.erase();
    }
  }
  propagate_constants(method, options_);  // A branch that never runs may write to a constant.
  known_parts(method);                    // Erases the reads of submodules that are now unused.
  make_leaves_of_parameters(method, module_, options_.environment.operators);
}

void freeze(ir::Graph& graph, const Options& options) {
  if (options.freezer != nullptr) {
    options.freezer->bind_constants(graph);
  }
}

}  // namespace taper::passes

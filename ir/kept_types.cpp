#include "ir/kept_types.h"

#include <algorithm>

#include <llvm/ADT/Hashing.h>
#include <llvm/ADT/SetVector.h>

#include "core/container.h"
#include "core/dict.h"
#include "ir/builder.h"
#include "ir/function.h"

namespace taper::ir {
namespace {

constexpr std::string_view keep_type_name = "prim::KeepType";

// A value may outlive the module that typed it, so it keeps a hash, which is never 0.
std::uint64_t mark_of(const Type& type) {
  llvm::hash_code hash = llvm::hash_combine(type.kind(), type.name());
  std::uint64_t members = 0;  // In any order.
  for (const Type& element : type.elements()) {
    if (type.is(TypeKind::Union)) {
      members += mark_of(element);
    } else {
      hash = llvm::hash_combine(hash, mark_of(element));
    }
  }
  return llvm::hash_combine(hash, members) | 1;
}

// The only member of the type that is of the container's kind, or null.
const Type* member_for(const taper::Value& container, const Type& type) {
  using Kind = taper::Value::Kind;
  if (!is_sequence(container) && container.kind() != Kind::Dict) {
    return nullptr;
  }
  const TypeKind kind = container.kind() == Kind::List    ? TypeKind::List
                        : container.kind() == Kind::Tuple ? TypeKind::Tuple
                                                          : TypeKind::Dict;
  return member_of_kind(type, kind);
}

// Finds the values to mark. Marking one too many only costs a little time.
class WideningSearch {
 public:
  WideningSearch(const Graph& graph, const Type& result) {
    hand_over(graph.body().output(), result);
    walk(graph.body(), [&](const Node& node) { visit(node); });
  }

  llvm::ArrayRef<Value*> found() const { return found_.getArrayRef(); }

 private:
  void hand_over(Value* value, const Type& target) {
    if (is_open(target) && has_items(value->type) && value->type != target) {
      found_.insert(value);
    }
  }

  void hand_over(llvm::ArrayRef<Value*> values, llvm::ArrayRef<Value*> targets) {
    for (const auto [value, target] : llvm::zip(llvm::reverse(values), llvm::reverse(targets))) {
      hand_over(value, target->type);
    }
  }

  void visit(const Node& node) {
    if (node.kind == NodeKind::Loop) {
      for (const auto targets : {node.block().inputs().drop_front(), node.outputs()}) {
        hand_over(node.inputs(), targets);
        hand_over(node.block().outputs(), targets);
      }
    } else if (node.kind == NodeKind::If || node.kind == NodeKind::FusionGroup) {
      for (const Block* block : node.blocks()) {
        hand_over(block->outputs(), node.outputs());
      }
    } else if (node.kind == NodeKind::Call) {
      for (const auto [input, parameter] :
           llvm::zip(node.inputs(), node.callee->signature().parameters)) {
        hand_over(input, parameter.type);
      }
    } else {
      visit_operation(node);
    }
  }

  // It may put any operand into any other, or into a result.
  void visit_operation(const Node& node) {
    const auto has_open_type = [](const Value* value) { return is_open(value->type); };
    const auto open_inputs = std::ranges::count_if(node.inputs(), has_open_type);
    const bool has_open_output = std::ranges::any_of(node.outputs(), has_open_type);
    for (Value* input : node.inputs()) {
      if ((has_open_output || open_inputs > static_cast<int>(has_open_type(input))) &&
          has_items(input->type)) {
        found_.insert(input);
      }
    }
  }

  llvm::SetVector<Value*> found_;
};

bool needs_keeping(const Value& value) {
  const Node* node = value.node();
  const auto keeps = [](const Use& use) { return use.user->name() == keep_type_name; };
  // What comes out of an `Any` has kept its type already, or is only being viewed.
  const bool is_narrowed = node != nullptr && node->kind == NodeKind::Cast &&
                           (node->input(0)->type.is(TypeKind::Any) || is_view_of_any(value.type));
  const bool is_unread = node != nullptr && node->kind == NodeKind::Uninitialized;
  return !is_narrowed && !is_unread && std::ranges::none_of(value.uses(), keeps);
}

Node& node_after_definition(const Value& value) {
  return value.node() != nullptr ? next_node(*value.node()) : first_node(*value.block());
}

}  // namespace

bool is_open(const Type& type) {
  const auto has_twin = [&](const Type& member) {
    return has_items(member) && std::ranges::count(type.elements(), member.kind(), &Type::kind) > 1;
  };
  return type.is(TypeKind::Any) || std::ranges::any_of(type.elements(), is_open) ||
         (type.is(TypeKind::Union) && std::ranges::any_of(type.elements(), has_twin));
}

bool has_items(const Type& type) {
  return type.is(TypeKind::List) || type.is(TypeKind::Dict) ||
         std::ranges::any_of(type.elements(), has_items);
}

bool is_view_of_any(const Type& type) {
  return (type.is(TypeKind::List) || type.is(TypeKind::Dict)) &&
         std::ranges::all_of(type.elements(),
                             [](const Type& element) { return element.is(TypeKind::Any); });
}

void keep_type(const taper::Value& value, const Type& type) {
  const Type* member = member_for(value, type);
  if (member == nullptr) {
    return;
  }
  if (member->is(TypeKind::Tuple)) {
    for (const auto [item, element] : llvm::zip(items_of(value), member->elements())) {
      keep_type(item, element);
    }
    return;
  }

  std::atomic<std::uint64_t>& mark = type_mark_of(value);
  if (std::uint64_t none = 0; mark != none || mentions(*member, TypeKind::Variable) ||
                              !mark.compare_exchange_strong(none, mark_of(*member))) {
    return;
  }
  if (member->is(TypeKind::List)) {
    for (const taper::Value& item : items_of(value)) {
      keep_type(item, member->element());
    }
  } else {
    for (const auto& [key, item] : dict_of(value)) {
      keep_type(item, member->element(1));
    }
  }
}

std::optional<bool> has_kept_type(const taper::Value& container, const Type& type) {
  const std::uint64_t mark = type_mark_of(container);
  if (mark == 0 || mentions(type, TypeKind::Variable)) {
    return std::nullopt;
  }
  return mark == mark_of(type);
}

void keep_widened_types(Graph& graph, const Type& result, const FindOverloads& operators) {
  const WideningSearch search(graph, result);
  for (Value* value : search.found()) {
    if (const taper::Value* constant = constant_of(value)) {
      keep_type(*constant, value->type);
    } else if (needs_keeping(*value)) {
      Builder(node_after_definition(*value)).apply(*operators(keep_type_name).front(), {value});
    }
  }
}

}  // namespace taper::ir

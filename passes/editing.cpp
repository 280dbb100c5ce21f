#include "passes/editing.h"

#include <iterator>
#include <memory>

#include "ir/function.h"

namespace taper::passes {

Bookmark::Bookmark(ir::Node& node) : block_(node.parent()), previous_(nullptr) {
  const auto place = node.kind == ir::NodeKind::Return ? block_->end() : node.getIterator();
  if (place != block_->begin()) {
    previous_ = &*std::prev(place);
  }
}

std::size_t count_nodes(const ir::Block& block) {
  std::size_t count = 0;
  ir::walk(block, [&](const ir::Node&) { ++count; });
  return count;
}

bool is_inside(const ir::Node& node, const ir::Node& outer) {
  const ir::Node* owner = node.parent()->owner();
  while (owner != nullptr && owner != &outer) {
    owner = owner->parent()->owner();
  }
  return owner != nullptr;
}

bool any_node(const ir::Node& node, llvm::function_ref<bool(const ir::Node&)> test) {
  return test(node) || llvm::any_of(node.blocks(), [&](const ir::Block* block) {
           return llvm::any_of(*block,
                               [&](const ir::Node& inner) { return any_node(inner, test); });
         });
}

void for_each_value(ir::Graph& graph, llvm::function_ref<void(ir::Value*)> visit) {
  llvm::for_each(graph.body().inputs(), visit);
  ir::walk(graph.body(), [&](const ir::Node& node) {
    llvm::for_each(node.outputs(), visit);
    for (const ir::Block* block : node.blocks()) {
      llvm::for_each(block->inputs(), visit);
    }
  });
}

void replace_value(ir::Value* value, ir::Value* replacement) {
  if (replacement->name.empty()) {
    replacement->name = value->name;
  }
  if (!replacement->size) {
    replacement->size = value->size;
  }
  value->replace_all_uses_with(replacement);
}

void replace_node(ir::Node& node, llvm::ArrayRef<ir::Value*> replacements) {
  for (const auto& [output, replacement] : llvm::zip_equal(node.outputs(), replacements)) {
    replace_value(output, replacement);
  }
  node.erase();
}

void move_nodes(ir::Block& block, ir::Node& position) {
  while (!block.empty()) {
    block.begin()->move_before(position);
  }
}

void replace_by_block(ir::Node& node, ir::Block& block) {
  move_nodes(block, node);
  replace_node(node, block.outputs());
}

// Empty unless the call's first argument is an object that was reached from the top module.
static std::string submodule_called(const ir::Node& call) {
  if (call.inputs().empty() || !call.input(0)->type.is(ir::TypeKind::Class)) {
    return "";
  }
  std::string path;
  const ir::Value* object = call.input(0);
  for (const ir::Node* node = object->node();
       node != nullptr && (node->kind == ir::NodeKind::GetAttr || node->kind == ir::NodeKind::Cast);
       node = object->node()) {
    path.insert(0, node->kind == ir::NodeKind::GetAttr ? "." + node->attribute : "");
    object = node->input(0);
  }
  return object->name == "self" && !path.empty() ? path.substr(1) : "";
}

void replace_by_body(ir::Node& node, const ir::Function& function) {
  const bool is_call = node.kind == ir::NodeKind::Call;
  const auto site =
      std::make_shared<const CallSite>(is_call ? CallSite{node.location, "", submodule_called(node)}
                                               : CallSite{node.location, node.schema->name});

  ir::Builder builder(node);
  ir::Value* result = builder.copy_body(function.graph().body(), node.inputs(), site).front();
  if (node.outputs().size() > 1) {
    replace_node(node, builder.unpack_tuple(result));
  } else {
    replace_node(node, llvm::ArrayRef(result).take_front(node.outputs().size()));
  }
}

bool is_too_deep(const ir::Node& node) {
  constexpr int max_depth = 128;
  int depth = 0;
  for (const ir::Node* owner = &node; owner != nullptr; owner = owner->parent()->owner()) {
    ++depth;
  }
  for (const Location* place = &node.location; place->caller; place = &place->caller->location) {
    ++depth;
  }
  return depth > max_depth;
}

}  // namespace taper::passes

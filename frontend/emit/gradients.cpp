#include "frontend/emit/gradients.h"

#include <vector>

#include "frontend/emit/calls.h"
#include "frontend/emit/names.h"

namespace taper::frontend {
namespace {

bool is_defined_gradient(const ir::Value* value) {
  return value->node() != nullptr && symbol_of(*value->node()) == "prim::grad"_symbol &&
         value->type.is(ir::TypeKind::Tensor);
}

bool is_tuple_with_gradients(const ir::Value* value) {
  return value->node() != nullptr && value->node()->kind == ir::NodeKind::TupleConstruct &&
         value->type.name().empty() && llvm::any_of(value->node()->inputs(), is_defined_gradient);
}

}  // namespace

bool enter_gradient_mode(Emitter& emitter, const Expression& context) {
  const bool is_call = context.is(ExpressionKind::Call);
  const std::string path = path_of(emitter, is_call ? context[0] : context);
  const std::string_view name = last_part(path);
  ir::Value* is_enabled = nullptr;
  if (name == "no_grad" || name == "inference_mode" || name == "enable_grad") {
    is_enabled = emitter.constant(name == "enable_grad");
  } else if (name == "set_grad_enabled" && is_call && context.operands.size() == 2) {
    is_enabled = emit_arguments(emitter, context.operands.drop_front()).front().value;
  } else {
    return false;
  }
  emitter.contexts.push_back(emitter.apply("prim::EnterGradMode", {is_enabled}));
  return true;
}

ir::Value* with_optional_gradients(Emitter& emitter, ir::Value* value) {
  if (is_defined_gradient(value)) {
    const Operator& optional = *emitter.environment().operators.find("prim::grad");
    return ir::Builder(*value->node()).apply(optional, value->node()->inputs()).output();
  }
  if (!is_tuple_with_gradients(value)) {
    return value;
  }
  std::vector<ir::Value*> items = value->node()->inputs();
  for (ir::Value*& item : items) {
    item = with_optional_gradients(emitter, item);
  }
  return emitter.builder.tuple(items);
}

void erase_unused_gradients(ir::Graph& graph) {
  std::vector<ir::Value*> values;
  ir::walk(graph.body(), [&](const ir::Node& node) {
    llvm::copy_if(node.outputs(), std::back_inserter(values), [](const ir::Value* output) {
      return is_defined_gradient(output) || is_tuple_with_gradients(output);
    });
  });
  for (const ir::Value* value : llvm::reverse(values)) {
    if (value->uses().empty()) {
      value->node()->erase();
    }
  }
}

}  // namespace taper::frontend

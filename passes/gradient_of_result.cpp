#include "passes/gradient_of_result.h"

#include <unordered_map>

#include <llvm/ADT/DenseSet.h>

#include "builtins/effects.h"
#include "builtins/matching.h"
#include "core/container.h"
#include "core/error.h"
#include "core/format.h"
#include "core/stack.h"
#include "passes/alias_analysis.h"
#include "passes/editing.h"
#include "trace/gradients/tensors.h"

namespace taper::passes {
namespace {

// Null if there is no such part.
ir::Value* part_of(ir::Builder& builder, ir::Value* whole, const Value& key,
                   const OperatorRegistry& operators) {
  const ir::Type& type = whole->type;
  if (key.is_none()) {
    return whole;
  }
  if (type.is(ir::TypeKind::Tuple)) {
    const std::int64_t index =
        key.kind() == Value::Kind::String
            ? llvm::find(type.fields(), key.to_string()) - type.fields().begin()
            : key.to_int();
    const bool is_there =
        index >= 0 && index < (key.kind() == Value::Kind::String ? std::ssize(type.fields())
                                                                 : std::ssize(type.elements()));
    return is_there ? builder.unpack_tuple(whole)[index] : nullptr;
  }
  const bool fits = type.is(ir::TypeKind::List)
                        ? key.kind() == Value::Kind::Int
                        : type.is(ir::TypeKind::Dict) && ir::has_type(key, type.element(0));
  return fits ? call_operator(builder, operators, "aten::__getitem__",
                              {{whole}, {builder.constant(key)}})
              : nullptr;
}

struct ModelPart {
  ir::Value* value;
  Value part;
};

// The constants and the attributes that hold tensors.
std::vector<ModelPart> model_parts(ir::Graph& graph, const Value& state) {
  std::unordered_map<const ir::Value*, Value> objects;
  if (!state.is_none()) {
    objects[graph.body().input(0)] = state;
  }
  std::vector<ModelPart> parts;
  ir::walk(graph.body(), [&](ir::Node& node) {
    const Value* part = node.kind == ir::NodeKind::Constant ? &node.constant : nullptr;
    if (node.kind == ir::NodeKind::GetAttr && objects.contains(node.input(0))) {
      part = object_of(objects.at(node.input(0))).find(node.attribute);
    }
    if (part != nullptr && part->kind() == Value::Kind::Object) {
      objects[node.output()] = *part;
    } else if (part != nullptr && holds_tensors(node.output()->type)) {
      parts.push_back({node.output(), *part});
    }
  });
  return parts;
}

bool holds_tensor(const Value& value, const Value& tensor) {
  bool found = identity_of(value) == identity_of(tensor);
  if (is_container(value)) {
    check_stack();
    for_each_part(value, [&](const Value& part) { found |= holds_tensor(part, tensor); });
  }
  return found;
}

// The same constant, or the same chain of attributes, once more.
ir::Value* read_again(ir::Builder& builder, ir::Value* value) {
  const ir::Node* node = value->node();
  if (node == nullptr) {
    return value;
  }
  llvm::SmallVector<ir::Value*, 1> inputs;
  for (ir::Value* input : node->inputs()) {
    inputs.push_back(read_again(builder, input));
  }
  return builder.insert(*node, inputs, value->type).output();
}

// A constant that holds the tensor, built anew around its leaf.
ir::Value* with_leaf(ir::Builder& builder, const Value& constant, const ir::Type& type,
                     const Value& tensor, ir::Value* leaf) {
  if (!is_container(constant) || !holds_tensor(constant, tensor)) {
    return identity_of(constant) == identity_of(tensor) ? leaf : builder.constant(constant, type);
  }
  const bool is_tuple = constant.kind() == Value::Kind::Tuple;
  const ir::Type own = ir::without_none(type);
  llvm::SmallVector<ir::Value*> items;
  for_each_part(constant, [&](const Value& part) {
    const ir::Type& element = own.element(items.size() % own.elements().size());
    items.push_back(with_leaf(builder, part, element, tensor, leaf));
  });
  const ir::NodeKind kind = is_tuple                               ? ir::NodeKind::TupleConstruct
                            : constant.kind() == Value::Kind::List ? ir::NodeKind::ListConstruct
                                                                   : ir::NodeKind::DictConstruct;
  return builder.insert({kind}, items, own).output();
}

}  // namespace

ir::Value* make_leaf_of_weight(ir::Graph& graph, const Value& state, const Value& tensor,
                               const OperatorRegistry& operators) {
  std::vector<ModelPart> parts = model_parts(graph, state);
  std::erase_if(parts, [&](const ModelPart& each) { return !holds_tensor(each.part, tensor); });
  const auto is_state = [](const ModelPart& each) {
    return ir::constant_of(each.value) == nullptr;
  };
  if (llvm::any_of(parts, [&](const ModelPart& each) {
        return is_state(each) && is_container(each.part);
      })) {
    fail(ErrorKind::Unsupported,
         "a tensor in a container that the model changes can have no gradient");
  }

  ir::Builder builder(first_node(graph.body()));
  const auto attribute = llvm::find_if(parts, is_state);
  ir::Value* const leaf =
      make_leaf(attribute != parts.end()
                    ? builder.cast(read_again(builder, attribute->value), ir::TypeKind::Tensor)
                    : builder.constant(tensor),
                operators);
  for (const ModelPart& each : parts) {
    ir::Builder there(*each.value->node());
    each.value->replace_all_uses_with(with_leaf(there, each.part, each.value->type, tensor, leaf));
    each.value->node()->erase();
  }
  return leaf;
}

void make_leaves_of_parameters(ir::Graph& graph, const Value& state,
                               const OperatorRegistry& operators) {
  std::vector<const ir::Value*> asked;
  ir::walk(graph.body(), [&](const ir::Node& node) {
    if (symbol_of(node) == "aten::grad"_symbol || symbol_of(node) == "prim::grad"_symbol) {
      asked.push_back(node.input(symbol_of(node) == "aten::grad"_symbol ? 1 : 0));
    }
  });
  if (asked.empty()) {
    return;
  }

  const AliasAnalysis aliases(graph);
  std::vector<Value> parameters;
  llvm::DenseSet<const void*> seen;
  for (const ModelPart& each : model_parts(graph, state)) {
    const auto is_it = [&](const ir::Value* value) { return aliases.may_share(value, each.value); };
    for_each_tensor_in(llvm::any_of(asked, is_it) ? each.part : Value(), [&](const Value& tensor) {
      if (tensor_of(tensor).is_parameter && seen.insert(identity_of(tensor)).second) {
        parameters.push_back(tensor);
      }
    });
  }
  for (const Value& parameter : parameters) {
    make_leaf_of_weight(graph, state, parameter, operators);
  }
}

ir::Value* make_leaf(ir::Value* tensor, const OperatorRegistry& operators) {
  ir::Builder builder(tensor->node() != nullptr ? next_node(*tensor->node())
                                                : first_node(*tensor->block()));
  const std::vector<ir::Use> uses = tensor->uses();
  ir::Value* detached = builder.apply(*operators.find("aten::detach"), tensor).output();
  ir::Value* leaf =
      builder.apply(*operators.find("aten::requires_grad_"), {detached, builder.constant(true)})
          .output();
  leaf->name = tensor->name;
  for (const ir::Use& use : uses) {
    use.user->set_input(use.index, leaf);
  }
  return leaf;
}

void add_gradient_outputs(ir::Graph& graph, llvm::ArrayRef<ir::Value*> leaves, const Value& output,
                          const Environment& environment) {
  ir::Block& body = graph.body();
  ir::Builder builder(body);
  ir::Value* const result = body.output();
  ir::Value* const part = part_of(builder, result, output, environment.operators);
  if (part == nullptr || !part->type.is(ir::TypeKind::Tensor)) {
    fail(ErrorKind::Input, "the function returns {}, {}", ir::annotation_of(result->type),
         output.is_none() ? "so name the tensor in it to take the gradient of"
                          : "which has no tensor at " + repr(output));
  }

  const ir::Function& take = *environment.scripts.functions("taper.autograd.of_sum").front();
  ir::Value* gradients = builder.call(take, {part, builder.list(ir::TypeKind::Tensor, leaves)});
  llvm::SmallVector<ir::Value*> items = {result};
  const std::vector<ir::Type> types(leaves.size(), ir::TypeKind::Tensor);
  llvm::append_range(items, builder.insert({ir::NodeKind::ListUnpack}, gradients, types).outputs());
  body.return_node().set_input(0, builder.tuple(items));
  replace_by_body(*gradients->node(), take);
}

}  // namespace taper::passes

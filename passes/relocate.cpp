#include "passes/relocate.h"

#include <utility>

#include "core/device.h"
#include "core/dict.h"
#include "core/format.h"
#include "core/value.h"
#include "passes/editing.h"
#include "passes/passes.h"

namespace taper::passes {
namespace {

void relocate_type(ir::Value* value) {
  if (!value->type.is(ir::TypeKind::Tensor)) {
    value->type = ir::without_facts(value->type);
  } else if (ir::TensorFacts facts = value->type.facts(); facts.device) {
    facts.device = Device::CUDA;
    value->type = ir::Type::tensor(std::move(facts));
  }
}

}  // namespace

void keep_moves_to_cpu(ir::Graph& graph, const OperatorRegistry& operators) {
  const auto names_cpu = [](const ir::Value* value) {
    const bool is_parsed =
        value->node() != nullptr && symbol_of(*value->node()) == "aten::device"_symbol;
    const Value* constant = ir::constant_of(is_parsed ? value->node()->input(0) : value);
    return constant != nullptr && (is_parsed || constant->kind() == Value::Kind::Device) &&
           str(*constant) == "cpu";
  };
  const auto asks_nothing = [](const ir::Value* value) {
    const Value* constant = ir::constant_of(value);
    return constant != nullptr &&
           (constant->is_none() || (constant->kind() == Value::Kind::Bool && !constant->to_bool()));
  };
  std::vector<ir::Node*> moves;
  ir::walk(graph.body(), [&](ir::Node& node) {
    if (symbol_of(node) == "aten::to"_symbol && llvm::any_of(node.inputs(), names_cpu) &&
        llvm::count_if(node.inputs(), asks_nothing) + 2 == std::ssize(node.inputs())) {
      moves.push_back(&node);
    }
  });
  for (ir::Node* node : moves) {
    replace_node(*node,
                 ir::Builder(*node).apply(*operators.find("aten::cpu"), node->input(0)).output());
  }
}

void relocate(ir::Graph& graph, const Options& options) {
  if (options.relocation == nullptr) {
    return;
  }
  ir::walk(graph.body(), [&](ir::Node& node) { options.relocation->move(node.constant); });
  for_each_value(graph, relocate_type);
}

void Relocation::move(Value& value) {
  if (value.kind() == Value::Kind::Device) {
    value = Device::CUDA;
  }
  if (identity_of(value) == nullptr || !visited_.insert(identity_of(value)).second) {
    return;
  }

  if (value.kind() == Value::Kind::Tensor && tensor_of(value).kind != TensorKind::Dense) {
    move(tensor_of(value).parts);
    tensor_of(value).device = tensor_of(value).storage->device = Device::CUDA;
  } else if (value.kind() == Value::Kind::Tensor && tensor_of(value).device == Device::CPU) {
    TensorImpl& tensor = tensor_of(value);
    std::shared_ptr<Storage>& copy = copies_[tensor.storage];
    if (!copy) {
      copy = allocate_storage(tensor.storage->bytes, Device::CUDA);
      transfer_bytes(copy->data, Device::CUDA, tensor.storage->data, copy->bytes);
    }
    tensor.storage = copy;
    tensor.device = Device::CUDA;
  } else if (is_sequence(value)) {
    llvm::for_each(items_of(value), [&](Value& item) { move(item); });
  } else if (value.kind() == Value::Kind::Object) {
    llvm::for_each(object_of(value).attributes, [&](auto& attribute) { move(attribute.second); });
  } else if (value.kind() == Value::Kind::Dict) {
    for (const auto& [key, item] : dict_of(value)) {
      // No search finds a key that is NaN, but the item's tensors move through any handle to them.
      Value handle = item;
      Value* slot = dict_of(value).find(key);
      move(slot != nullptr ? *slot : handle);
    }
  }
}

}  // namespace taper::passes

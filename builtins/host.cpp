#include "builtins/host.h"

#include <algorithm>

#include "builtins/host/dicts.h"
#include "builtins/host/elements.h"
#include "builtins/host/narrowing.h"
#include "builtins/host/sequence.h"
#include "builtins/operator.h"
#include "core/dict.h"
#include "core/error.h"
#include "core/recycling.h"
#include "core/tensor.h"
#include "ir/kept_types.h"

namespace taper {
namespace {

template <Value (*Make)(std::vector<Value>)>
void construct_sequence(const HostCall& call) {
  std::vector<Value> items = take_items(call.arguments.size());
  for (const std::uint32_t argument : call.arguments) {
    items.push_back(call.registers[argument]);
  }
  call.result() = Make(std::move(items));
}

void unpack_sequence(const HostCall& call) {
  const std::vector<Value>& items = items_of(require_known(call[0]));
  if (items.size() != call.results.size()) {
    fail("ValueError: expected {} values to unpack, but got {}", call.results.size(), items.size());
  }
  for (std::size_t index = 0; index < items.size(); ++index) {
    call.result(index) = items[index];
  }
}

void index_tuple(const HostCall& call) {
  const std::vector<Value>& items = items_of(require_known(call[0]));
  call.result() = items[host::position_of(require_known(call[1]).to_int(), items.size(), "tuple")];
}

void construct_dict(const HostCall& call) {
  Value dict = Value::dict({});
  for (std::size_t index = 0; index < call.arguments.size(); index += 2) {
    host::check_key(call[index]);
    dict_of(dict).set(call[index], call[index + 1]);
  }
  call.result() = std::move(dict);
}

void create_object(const HostCall& call) {
  call.result() = make_object(call.node->output()->type.name());
}

void get_attribute(const HostCall& call) {
  Object& object = object_of(require_known(call[0]));
  const Value* value = object.find(call.node->attribute);
  if (value == nullptr) {
    fail("AttributeError: '{}' of this {} has not been set", call.node->attribute,
         object.class_name);
  }
  call.result() = *value;
}

// No node says what type the attribute has, and it may be `Any`.
void set_attribute(const HostCall& call) {
  ir::keep_type(call[1], call.node->input(1)->type);
  object_of(require_known(call[0])).set(call.node->attribute, call[1]);
}

/// Some value of the type, so that IR which does read an uninitialized one is still safe.
Value empty_value(const ir::Type& type) {
  switch (type.kind()) {
    case ir::TypeKind::Bool:
      return false;
    case ir::TypeKind::Int:
    case ir::TypeKind::Number:
      return 0;
    case ir::TypeKind::Float:
      return 0.0;
    case ir::TypeKind::Complex:
      return std::complex<double>();
    case ir::TypeKind::String:
      return "";
    case ir::TypeKind::Device:
      return Device::CPU;
    case ir::TypeKind::Tensor:
      return Tensor::empty({0}, DType::Float32);
    case ir::TypeKind::List:
      return Value::list({});
    case ir::TypeKind::Tuple: {
      const auto items = llvm::map_range(type.elements(), empty_value);
      return Value::tuple({items.begin(), items.end()});
    }
    case ir::TypeKind::Dict:
      return Value::dict({});
    case ir::TypeKind::Union:
      return empty_value(type.elements().back());
    case ir::TypeKind::Class:
      return make_object(type.name());
    default:
      return {};
  }
}

void leave_uninitialized(const HostCall& call) {
  call.result() = empty_value(call.node->output()->type);
}

void convert_to_list(const HostCall& call) {
  call.result() = host::elements_as(call[0], call.node->output()->type);
}

bool may_hold_tensor(const ir::Value* value) {
  return mentions(value->type, ir::TypeKind::Tensor) || mentions(value->type, ir::TypeKind::Any) ||
         mentions(value->type, ir::TypeKind::Class);
}

/// A generic operator, such as `==` on lists, reads elements only where it meets tensors.
HostOperator specialized(HostOperator host, const ir::Node& node) {
  if (host.kind == HostKind::Reads && std::ranges::none_of(node.inputs(), may_hold_tensor) &&
      std::ranges::none_of(node.outputs(), may_hold_tensor)) {
    host.kind = HostKind::Computes;
  }
  if (host && host::may_fill_view(node)) {
    host.run = host::fill_unless_view;
  }
  return host;
}

}  // namespace

HostOperator host_operator_of(const ir::Node& node) {
  using enum ir::NodeKind;
  switch (node.kind) {
    case Operator:
      return specialized(operator_of(node).host, node);
    case ListConstruct:
      return {construct_sequence<Value::list>, HostKind::Moves};
    case TupleConstruct:
      return {construct_sequence<Value::tuple>, HostKind::Moves};
    case ListUnpack:
    case TupleUnpack:
      return {unpack_sequence, HostKind::Moves};
    case TupleIndex:
      return {index_tuple, HostKind::Moves};
    case DictConstruct:
      return {construct_dict, HostKind::Moves};
    case CreateObject:
      return {create_object, HostKind::Moves};
    case GetAttr:
      return {get_attribute, HostKind::Moves};
    case SetAttr:
      return {set_attribute, HostKind::Moves};
    case Cast:
      return host::cast_between(node.input(0)->type, node.output()->type);
    case Uninitialized:
      return {leave_uninitialized, HostKind::Moves};
    case IsInstance:
      return {host::test_instance, HostKind::Computes};
    case ToList:
      return {convert_to_list, HostKind::Reads};
    default:
      return {};
  }
}

}  // namespace taper

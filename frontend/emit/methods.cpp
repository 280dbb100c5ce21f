#include "frontend/emit/methods.h"

#include <algorithm>
#include <array>

#include "frontend/emit/calls.h"
#include "frontend/emit/dispatch.h"
#include "frontend/emit/generics.h"
#include "frontend/emit/loose.h"
#include "frontend/emit/objects.h"
#include "frontend/emit/strings.h"
#include "frontend/emit/subscripts.h"
#include "frontend/emit/suggestions.h"

namespace taper::frontend {
namespace {

struct Member {
  ir::TypeKind owner;
  std::string_view name;
  std::string_view operator_name;
};

constexpr auto builtin_properties = std::to_array<Member>({
    {ir::TypeKind::Tensor, "shape", "aten::size"},
    {ir::TypeKind::Tensor, "ndim", "aten::dim"},
    {ir::TypeKind::Tensor, "dtype", "prim::dtype"},
    {ir::TypeKind::Tensor, "device", "prim::device"},
    {ir::TypeKind::Tensor, "layout", "prim::layout"},
    {ir::TypeKind::Tensor, "T", "aten::numpy_T"},
    {ir::TypeKind::Tensor, "H", "aten::matrix_H"},
    {ir::TypeKind::Tensor, "mT", "aten::mT"},
    {ir::TypeKind::Tensor, "mH", "aten::mH"},
    {ir::TypeKind::Tensor, "real", "aten::real"},
    {ir::TypeKind::Tensor, "imag", "aten::imag"},
    {ir::TypeKind::Tensor, "data", "prim::data"},

    {ir::TypeKind::Tensor, "grad", "prim::grad"},
    {ir::TypeKind::Tensor, "itemsize", "aten::element_size"},
    {ir::TypeKind::Tensor, "nbytes", "prim::nbytes"},
    {ir::TypeKind::Tensor, "requires_grad", "prim::requires_grad"},
    {ir::TypeKind::Tensor, "is_leaf", "aten::is_leaf"},
    {ir::TypeKind::Tensor, "is_cpu", "prim::is_cpu"},
    {ir::TypeKind::Tensor, "is_cuda", "prim::is_cuda"},
    {ir::TypeKind::Tensor, "is_meta", "prim::is_meta"},
    {ir::TypeKind::Tensor, "is_mkldnn", "prim::is_mkldnn"},
    {ir::TypeKind::Tensor, "is_mps", "prim::is_mps"},
    {ir::TypeKind::Tensor, "is_nested", "prim::is_nested"},
    {ir::TypeKind::Tensor, "is_quantized", "prim::is_quantized"},
    {ir::TypeKind::Tensor, "is_sparse", "prim::is_sparse"},
    {ir::TypeKind::Tensor, "is_sparse_csr", "prim::is_sparse_csr"},
    {ir::TypeKind::Tensor, "is_ipu", "prim::is_ipu"},
    {ir::TypeKind::Tensor, "is_maia", "prim::is_maia"},
    {ir::TypeKind::Tensor, "is_mtia", "prim::is_mtia"},
    {ir::TypeKind::Tensor, "is_xla", "prim::is_xla"},
    {ir::TypeKind::Tensor, "is_xpu", "prim::is_xpu"},
    {ir::TypeKind::Tensor, "retains_grad", "aten::retains_grad"},
    {ir::TypeKind::Device, "type", "prim::type"},
    {ir::TypeKind::Device, "index", "prim::index"},
    {ir::TypeKind::Complex, "real", "aten::real"},
    {ir::TypeKind::Complex, "imag", "aten::imag"},
});

constexpr auto renamed_methods = std::to_array<Member>({
    {ir::TypeKind::Tensor, "type", "aten::to"},
    {ir::TypeKind::Tuple, "count", "aten::count"},
    {ir::TypeKind::Tuple, "index", "aten::index"},
});

// `x.where(condition, y)` is `torch.where(condition, x, y)`.
constexpr auto methods_with_self_second = std::to_array<std::string_view>({"where", "polygamma"});

template <typename Table>
const Member* find_member_row(const Table& table, const ir::Type& owner, std::string_view name) {
  const auto* row = std::ranges::find_if(
      table, [&](const Member& member) { return owner.is(member.owner) && member.name == name; });
  return row != table.end() ? row : nullptr;
}

std::vector<const ir::Function*> scripted_method(const Emitter& emitter,
                                                 const BoundMethod& method) {
  return method.object->type.is(ir::TypeKind::Tensor)
             ? emitter.environment().scripts.functions(fmt::format("torch.Tensor.{}", method.name))
             : std::vector<const ir::Function*>();
}

// Empty if no operator of the method's name takes such an object.
std::string operator_for(const Emitter& emitter, const ir::Type& owner, std::string_view name) {
  if (const Member* row = find_member_row(renamed_methods, owner, name)) {
    return std::string(row->operator_name);
  }
  std::string operator_name = fmt::format("aten::{}", name);
  const std::size_t place = llvm::is_contained(methods_with_self_second, name) ? 1 : 0;
  for (const Operator* op : emitter.environment().operators.overloads(operator_name)) {
    if (op->parameters.size() > place &&
        member_of_kind(op->parameters[place].type, owner.kind()) != nullptr) {
      return operator_name;
    }
  }
  return "";
}

[[noreturn]] void fail_method(Emitter& emitter, const BoundMethod& method) {
  const ir::Type& type = method.object->type;
  std::vector<std::string> known = attribute_names(emitter, type);
  for (const Member& property : builtin_properties) {
    if (type.is(property.owner)) {
      known.emplace_back(property.name);
    }
  }
  for (const std::string& name : emitter.environment().operators.names()) {
    const std::string bare = name.substr(name.find("::") + 2);
    // Only near names have their schemas looked at.
    if (!suggestion_for(method.name, {bare}).empty() &&
        !operator_for(emitter, type, bare).empty()) {
      known.push_back(bare);
    }
  }
  emitter.fail("{} has no attribute '{}'{}{}", annotation_of(type), method.name,
               suggestion_for(method.name, known), advice_for(type));
}

ir::Value* emit_to_list(Emitter& emitter, ir::Value* tensor, const ir::Type& hint) {
  const ir::Type result = ir::without_none(hint);
  const auto [rank, element] = ir::nested_lists_of(result);
  const auto* kind = std::ranges::find(ir::to_list_kinds, element.kind());
  if (kind == ir::to_list_kinds.end()) {
    emitter.fail("tolist needs to be told its type, as in: rows: List[float] = x.tolist()");
  }
  return emitter.builder
      .insert({ir::NodeKind::ToList},
              {tensor, emitter.constant(rank), emitter.constant(kind - ir::to_list_kinds.begin())},
              {result})
      .output();
}

bool is_to_list(const BoundMethod& method) {
  return method.name == "tolist" && method.object->type.is(ir::TypeKind::Tensor);
}

bool is_new_tensor(const BoundMethod& method) {
  return method.name == "new_tensor" && method.object->type.is(ir::TypeKind::Tensor);
}

// `torch.tensor`, with the dtype and the device of `model` unless others are given.
ir::Value* emit_new_tensor(Emitter& emitter, ir::Value* model, Arguments arguments) {
  std::erase_if(arguments, [](const CallArgument& argument) {
    return !argument.keyword.empty() && argument.value->type.is(ir::TypeKind::None);
  });
  for (const char* property : {"dtype", "device"}) {
    if (std::ranges::count(arguments, property, &CallArgument::keyword) == 0) {
      arguments.push_back({emit_builtin_property(emitter, model, property), property});
    }
  }
  return emitter.call("aten::tensor", arguments);
}

// The hints for the arguments of a list's method.
std::vector<ir::Parameter> parameter_hints(const BoundMethod& method) {
  const ir::Type& type = method.object->type;
  if (!type.is(ir::TypeKind::List)) {
    return {};
  }
  return {{.type = method.name == "extend" ? type : type.element()}, {.type = type.element()}};
}

}  // namespace

ir::Value* emit_builtin_property(Emitter& emitter, ir::Value* object, std::string_view name) {
  if (emitter.dtypes.contains(object) && (name == "is_floating_point" || name == "is_complex")) {
    const std::string function = name == "is_complex" ? "is_complex_dtype" : "is_floating_dtype";
    return emitter.builder.call(
        *emitter.environment().scripts.functions("taper.promotion." + function).front(), object);
  }
  const Member* row = find_member_row(builtin_properties, object->type, name);
  ir::Value* value = row != nullptr ? emitter.apply(row->operator_name, {object}) : nullptr;
  if (value != nullptr && name == "dtype") {
    emitter.dtypes.insert(value);
  }
  return value;
}

bool has_builtin_attribute(const Emitter& emitter, const ir::Type& type, std::string_view name) {
  if (type.is(ir::TypeKind::Any) || type.is(ir::TypeKind::Union)) {
    emitter.fail("the attributes of {} are not known{}", annotation_of(type), advice_for(type));
  }
  const bool is_scripted =
      type.is(ir::TypeKind::Tensor) &&
      (name == "tolist" || name == "new_tensor" ||
       !emitter.environment().scripts.functions(fmt::format("torch.Tensor.{}", name)).empty());
  return is_scripted || find_member_row(builtin_properties, type, name) != nullptr ||
         !operator_for(emitter, type, name).empty();
}

void check_method(Emitter& emitter, const BoundMethod& method) {
  const ir::Type& type = method.object->type;
  if (find_method(emitter, type, method.name) == nullptr && !is_to_list(method) &&
      !is_new_tensor(method) && !needs_dispatch(emitter, method) &&
      scripted_method(emitter, method).empty() &&
      operator_for(emitter, type, method.name).empty()) {
    fail_method(emitter, method);
  }
}

ir::Value* call_method(Emitter& emitter, const BoundMethod& method, Expressions written,
                       const ir::Type& hint) {
  const auto [object, name] = method;
  if (const Overloads* defined = find_method(emitter, object->type, name)) {
    return call_functions(emitter, compile_callee(emitter, *defined), object, written);
  }
  if (needs_dispatch(emitter, method)) {
    return call_on_union(emitter, method, written);
  }
  if (const auto functions = scripted_method(emitter, method); !functions.empty()) {
    return call_functions(emitter, functions, object, written);
  }
  if (name == "__getitem__" && written.size() == 1 && object->type.is(ir::TypeKind::Tensor)) {
    return get_item(emitter, emit_subscript(emitter, object, *written.front()));
  }
  if (is_to_list(method) && written.empty()) {
    return emit_to_list(emitter, object, hint);
  }
  if (is_new_tensor(method)) {
    return emit_new_tensor(emitter, object, emit_arguments(emitter, written));
  }

  const std::string operator_name = operator_for(emitter, object->type, name);
  if (operator_name.empty()) {
    fail_method(emitter, method);
  }
  Arguments arguments = emit_arguments(emitter, written, parameter_hints(method));
  if (const ir::Type* added = arguments.empty() ? nullptr : &arguments.back().value->type) {
    if (name == "append" || name == "insert") {
      settle_list(emitter, object, *added);
    } else if (name == "extend" && !added->elements().empty()) {
      settle_list(emitter, object, added->element());
    }
  }
  if (name == "sort" && object->type.is(ir::TypeKind::List)) {
    return emit_sort(emitter, object, std::move(arguments));
  }
  if (name == "view" && arguments.size() == 1 && arguments[0].keyword.empty() &&
      !emitter.dtypes.contains(arguments[0].value)) {
    return emitter.apply("aten::view.default", {object, present(emitter, arguments[0].value)});
  }
  if (name == "format") {
    for (CallArgument& argument : arguments) {
      argument.value = printable(emitter, argument.value);
    }
  }

  if (!llvm::is_contained(methods_with_self_second, name)) {
    arguments.insert(arguments.begin(), {object});
  } else if (!arguments.empty() && arguments.front().keyword.empty()) {
    arguments.insert(arguments.begin() + 1, {object});
  } else {
    arguments.push_back({object, "self"});
  }
  return emitter.call(operator_name, arguments);
}

}  // namespace taper::frontend

#include "builtins/builtin_table.h"

#include <algorithm>
#include <array>
#include <map>

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/ADT/Twine.h>

namespace taper {
namespace {

struct Builtin {
  std::string_view dotted_name;
  std::string_view operator_name;
};

constexpr auto builtins = std::to_array<Builtin>({
    // Python's own.
    {"abs", "prim::abs"},
    {"all", "aten::all"},
    {"any", "aten::any"},
    {"bin", "aten::bin"},
    {"bool", "aten::Bool"},
    {"chr", "aten::chr"},
    {"complex", "aten::Complex"},
    {"dict", "aten::dict"},
    {"divmod", "aten::divmod"},
    {"float", "aten::Float"},
    {"format", "aten::format_value"},
    {"hash", "aten::hash"},
    {"hex", "aten::hex"},
    {"id", "prim::id"},
    {"int", "aten::Int"},
    {"len", "aten::len"},
    {"list", "aten::list"},
    {"max", "prim::max"},
    {"min", "prim::min"},
    {"oct", "aten::oct"},
    {"ord", "aten::ord"},
    {"pow", "aten::pow"},
    {"print", "prim::Print"},
    {"repr", "aten::repr"},
    {"round", "aten::round"},
    {"sorted", "aten::sorted"},
    {"str", "aten::str"},
    {"sum", "aten::sum"},
    {"collections.OrderedDict", "aten::dict"},
    {"warnings.warn", "aten::warn"},

    // One operator serves numbers and tensors, by overload.
    {"math.acos", "aten::acos"},
    {"math.acosh", "aten::acosh"},
    {"math.asin", "aten::asin"},
    {"math.asinh", "aten::asinh"},
    {"math.atan", "aten::atan"},
    {"math.atan2", "aten::atan2"},
    {"math.atanh", "aten::atanh"},
    {"math.ceil", "aten::ceil"},
    {"math.comb", "aten::comb"},
    {"math.copysign", "aten::copysign"},
    {"math.cos", "aten::cos"},
    {"math.cosh", "aten::cosh"},
    {"math.degrees", "aten::degrees"},
    {"math.erf", "aten::erf"},
    {"math.erfc", "aten::erfc"},
    {"math.exp", "aten::exp"},
    {"math.expm1", "aten::expm1"},
    {"math.fabs", "aten::fabs"},
    {"math.factorial", "aten::factorial"},
    {"math.floor", "aten::floor"},
    {"math.fmod", "aten::fmod"},
    {"math.frexp", "aten::frexp"},
    {"math.fsum", "aten::fsum"},
    {"math.gamma", "aten::gamma"},
    {"math.gcd", "aten::gcd"},
    {"math.hypot", "aten::hypot"},
    {"math.isclose", "aten::isclose"},
    {"math.isfinite", "aten::isfinite"},
    {"math.isinf", "aten::isinf"},
    {"math.isnan", "aten::isnan"},
    {"math.isqrt", "aten::isqrt"},
    {"math.lcm", "aten::lcm"},
    {"math.ldexp", "aten::ldexp"},
    {"math.lgamma", "aten::lgamma"},
    {"math.log", "aten::log"},
    {"math.log10", "aten::log10"},
    {"math.log1p", "aten::log1p"},
    {"math.log2", "aten::log2"},
    {"math.modf", "aten::modf"},
    {"math.pow", "aten::pow"},
    {"math.prod", "aten::mathprod"},
    {"math.radians", "aten::radians"},
    {"math.remainder", "aten::mathremainder"},
    {"math.sin", "aten::sin"},
    {"math.sinh", "aten::sinh"},
    {"math.sqrt", "aten::sqrt"},
    {"math.tan", "aten::tan"},
    {"math.tanh", "aten::tanh"},
    {"math.trunc", "aten::trunc"},
    {"cmath.acos", "aten::acos"},
    {"cmath.acosh", "aten::acosh"},
    {"cmath.asin", "aten::asin"},
    {"cmath.asinh", "aten::asinh"},
    {"cmath.atan", "aten::atan"},
    {"cmath.atanh", "aten::atanh"},
    {"cmath.cos", "aten::cos"},
    {"cmath.cosh", "aten::cosh"},
    {"cmath.exp", "aten::exp"},
    {"cmath.isfinite", "aten::isfinite"},
    {"cmath.isinf", "aten::isinf"},
    {"cmath.isnan", "aten::isnan"},
    {"cmath.log", "aten::log"},
    {"cmath.log10", "aten::log10"},
    {"cmath.phase", "aten::angle"},
    {"cmath.rect", "aten::polar"},
    {"cmath.sin", "aten::sin"},
    {"cmath.sinh", "aten::sinh"},
    {"cmath.sqrt", "aten::sqrt"},
    {"cmath.tan", "aten::tan"},
    {"cmath.tanh", "aten::tanh"},

    // PyTorch's, where no module's rule gives the operator.
    {"torch._C._get_cpu_capability", "aten::_get_cpu_capability"},
    {"torch._C._get_tracing_state", "aten::_get_tracing_state"},
    {"torch._C._infer_size", "aten::_infer_size"},
    {"torch._jit_internal.is_scripting", "aten::is_scripting"},
    {"torch._segment_reduce", "aten::segment_reduce"},
    {"torch.autograd.backward", "aten::backward"},
    {"torch.autograd.grad", "aten::grad"},
    {"torch.backends.cudnn.is_acceptable", "aten::cudnn_is_acceptable"},
    {"torch.distributed.autograd.backward", "aten::dist_backward"},
    {"torch.distributed.autograd.get_gradients", "aten::get_gradients"},
    {"torch.jit._unwrap_optional", "aten::_unwrap_optional"},
    {"torch.jit.is_scripting", "aten::is_scripting"},
    {"torch.jit.is_tracing", "aten::_get_tracing_state"},
    {"torch.nested.as_nested_tensor", "aten::_nested_tensor_from_tensor_list"},
    {"torch.nested.nested_tensor", "aten::_nested_tensor_from_tensor_list"},
    {"torch.nn.functional._no_grad_embedding_renorm_", "aten::_no_grad_embedding_renorm_"},
    {"torch.nn.functional.assert_int_or_pair", "aten::_assert_int_or_pair"},
    {"torch.nn.functional.bilinear", "aten::bilinear"},
    {"torch.nn.functional.conv1d", "aten::conv1d"},
    {"torch.nn.functional.conv2d", "aten::conv2d"},
    {"torch.nn.functional.conv3d", "aten::conv3d"},
    {"torch.nn.functional.conv_tbc", "aten::conv_tbc"},
    {"torch.nn.functional.conv_transpose1d", "aten::conv_transpose1d"},
    {"torch.nn.functional.conv_transpose2d", "aten::conv_transpose2d"},
    {"torch.nn.functional.conv_transpose3d", "aten::conv_transpose3d"},
    {"torch.nn.functional.linear", "aten::linear"},
    {"torch.nn.functional.native_channel_shuffle", "aten::native_channel_shuffle"},
    {"torch.nn.functional.scaled_dot_product_attention", "aten::scaled_dot_product_attention"},
    {"torch.nn.init._no_grad_fill_", "aten::_no_grad_fill_"},
    {"torch.nn.init._no_grad_normal_", "aten::_no_grad_normal_"},
    {"torch.nn.init._no_grad_uniform_", "aten::_no_grad_uniform_"},
    {"torch.nn.init._no_grad_zero_", "aten::_no_grad_zero_"},
    {"torch.nn.modules.utils._list_with_default", "aten::list_with_default"},
    {"torch.nn.modules.utils._pair", "aten::_pair"},
    {"torch.nn.modules.utils._quadruple", "aten::_quadruple"},
    {"torch.nn.modules.utils._single", "aten::_single"},
    {"torch.nn.modules.utils._triple", "aten::_triple"},
    {"torch.overrides.has_torch_function", "aten::has_torch_function"},
    {"torch.overrides.has_torch_function_unary", "aten::has_torch_function"},
    {"torch.overrides.has_torch_function_variadic", "aten::has_torch_function"},
    {"torch.sparse.spdiags", "aten::_spdiags"},
    {"torch.sparse.spsolve", "aten::_spsolve"},
});

/// The function `module.f` is the operator whose name is `prefix` and then `f`.
struct ModuleRule {
  std::string_view module;
  std::string_view prefix;
  /// What the name of `f` must hold.
  std::string_view marker{};
};

constexpr auto module_rules = std::to_array<ModuleRule>({
    {"torch", "aten::"},
    {"torch._VF", "aten::"},
    {"torch._C._nn", "aten::"},
    {"torch.fft", "aten::fft_"},
    {"torch.linalg", "aten::linalg_"},
    {"torch.special", "aten::special_"},
    {"torch.sparse", "aten::_sparse_"},
    {"torch.sparse", "aten::sparse_"},
    {"torch.nested", "aten::nested_"},
    {"torch._C._fft", "aten::", "fft_"},
    {"torch._C._linalg", "aten::", "linalg_"},
    {"torch._C._special", "aten::", "special_"},
    {"torch._C._sparse", "aten::", "sparse_"},
    {"torch._C._nested", "aten::", "nested_"},
});

/// Names that a rule would cover, but that are modules, or wrappers with signatures of their own.
constexpr auto exceptions = std::to_array<std::string_view>({
    "torch.cdist",
    "torch.cuda",
    "torch.lu",
    "torch.norm",
    "torch.random",
    "torch.stft",
    "torch.tensordot",
    "torch.unique",
    "torch.unique_consecutive",
});

/// For `namespace.name` or `namespace.name.overload`.
std::optional<std::string> find_in_ops(llvm::StringRef path, const OperatorRegistry& operators) {
  const auto [space, rest] = path.split('.');
  std::string name = (space + "::" + rest).str();
  const bool exists =
      rest.contains('.') ? operators.find(name) != nullptr : !operators.overloads(name).empty();
  return exists ? std::optional(std::move(name)) : std::nullopt;
}

std::optional<std::string> find_by_rule(llvm::StringRef dotted_name,
                                        const OperatorRegistry& operators) {
  if (llvm::is_contained(exceptions, std::string_view(dotted_name))) {
    return std::nullopt;
  }
  if (dotted_name.consume_front("torch.ops.")) {
    return find_in_ops(dotted_name, operators);
  }
  const auto [module, function] = dotted_name.rsplit('.');
  for (const ModuleRule& rule : module_rules) {
    if (std::string_view(module) == rule.module && function.contains(rule.marker)) {
      std::string name = std::string(rule.prefix).append(function);
      if (!operators.overloads(name).empty()) {
        return name;
      }
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> BuiltinTable::find(std::string_view dotted_name,
                                              const OperatorRegistry& operators) const {
  for (const auto& [name, operator_name] : llvm::reverse(added_)) {
    if (name == dotted_name) {
      return operator_name;
    }
  }
  const auto* row = std::ranges::find(builtins, dotted_name, &Builtin::dotted_name);
  if (row != builtins.end()) {
    return std::string(row->operator_name);
  }
  return find_by_rule(dotted_name, operators);
}

std::vector<std::pair<std::string, std::string>> BuiltinTable::rows(
    const OperatorRegistry& operators) const {
  // The first row of a name wins, so they go in as `find` tries them.
  std::map<std::string, std::string> rows(added_.rbegin(), added_.rend());
  for (const Builtin& builtin : builtins) {
    rows.emplace(builtin.dotted_name, builtin.operator_name);
  }
  for (const std::string& name : operators.names()) {
    for (const ModuleRule& rule : module_rules) {
      llvm::StringRef function = name;
      if (function.consume_front(rule.prefix) && function.contains(rule.marker)) {
        std::string dotted_name = std::string(rule.module).append(".").append(function);
        if (!llvm::is_contained(exceptions, dotted_name)) {
          rows.emplace(std::move(dotted_name), name);
        }
      }
    }
    const auto [space, function] = llvm::StringRef(name).split("::");
    rows.emplace(("torch.ops." + space + "." + function).str(), name);
  }
  return {rows.begin(), rows.end()};
}

void BuiltinTable::add(std::string dotted_name, std::string operator_name) {
  added_.emplace_back(std::move(dotted_name), std::move(operator_name));
}

bool BuiltinTable::has_added(std::string_view dotted_name) const {
  return llvm::is_contained(llvm::make_first_range(added_), dotted_name);
}

}  // namespace taper

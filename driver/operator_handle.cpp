// The public `OperatorHandle`.

#include <algorithm>

#include "core/tensor.h"
#include "decompositions/generated.h"
#include "decompositions/meta.h"
#include "driver/handles.h"
#include "runtime/arguments.h"
#include "trace/size_history.h"
#include "trace/specialize.h"

namespace taper {
namespace {

// A module whose one function applies the operator.
Function function_of(const std::shared_ptr<Scope>& scope, const Operator& op) {
  const auto is_generic = [](const ir::Parameter& parameter) {
    return ir::mentions(parameter.type, ir::TypeKind::Variable);
  };
  if (op.is_variadic || llvm::any_of(op.parameters, is_generic)) {
    fail(ErrorKind::Unsupported, "only a script can call {}", ir::to_string(op));
  }

  const auto module = RuntimeAccess::make<Module, CompiledModule>(
      scope, passes::Options{scope->environment()}, Options{.threads = 1});
  std::vector<std::unique_ptr<ir::Function>> functions;
  functions.push_back(applying(op));
  compiled(module).contents = contents_of(std::move(functions), op.name);
  return module.function();
}

void add_specs(const ir::Value* value, std::vector<TensorSpec>& specs) {
  if (const std::optional<SizedLayout> layout = value->type.facts().layout()) {
    const Shape sizes = examples_of(layout->sizes);
    specs.emplace_back(layout->dtype, std::vector(sizes.begin(), sizes.end()));
  } else if (value->node() != nullptr && !is_tensor_operator(*value->node())) {
    for (const ir::Value* item : value->node()->inputs()) {
      add_specs(item, specs);
    }
  }
}

// Empty if the operator would fail, or if its results depend on data.
std::optional<std::vector<TensorSpec>> specialized_specs(const Operator& op,
                                                         llvm::ArrayRef<Value> arguments,
                                                         const Environment& environment) {
  Signature signature;
  signature.set_device(environment.device);
  llvm::for_each(arguments, [&](const Value& argument) { signature.add(argument); });
  std::optional<Assumptions> assumptions;
  const auto assume = [&]() -> const Assumptions& {
    return assumptions.emplace(SizeHistory().assume(signature));
  };
  try {
    const Specialization code = specialize(applying(op)->graph(), environment, assume);
    std::vector<TensorSpec> specs;
    add_specs(code.graph->body().output(), specs);
    return code.node_count > 0 ? std::optional(specs) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::vector<TensorSpec> infer_specs(const Scope& scope, const Operator& op,
                                    llvm::ArrayRef<Value> arguments) {
  if (const std::vector<CallProfile>* calls = scope.custom_operators().profiles_of(op)) {
    std::vector<TensorSpec> specs;
    for (const TensorProfile& result :
         require_profile(*calls, profile_tensors(arguments)).results) {
      specs.emplace_back(result.dtype, std::vector(result.rank, TensorSpec::unknown));
    }
    return specs;
  }
  if (const NativeFunction* meta = scope.custom_operators().meta_of(op)) {
    return run_meta(*meta, arguments);
  }

  const auto results =
      op.host ? std::nullopt : specialized_specs(op, arguments, scope.environment());
  if (!results) {
    fail(
        "the results cannot be inferred: the call would fail, they depend on data, or the operator "
        "has no meta function");
  }
  return *results;
}

}  // namespace

struct OperatorHandle::Impl {
  Impl(std::shared_ptr<Scope> own_scope, const Operator& own_op)
      : scope(std::move(own_scope)), op(own_op) {}

  std::shared_ptr<Scope> scope;
  const Operator& op;

  std::mutex mutex;
  std::optional<Function> function;

  const Function& compiled() {
    const std::scoped_lock lock(mutex);
    return function ? *function : function.emplace(function_of(scope, op));
  }
};

std::optional<OperatorHandle> Library::find_operator(std::string_view name) const {
  return throwing_only_errors([&]() -> std::optional<OperatorHandle> {
    const std::shared_ptr<Scope> scope = impl_->scope();
    const Operator* op = scope->environment().operators.find(Target::parse(name).qualified_name());
    return op != nullptr ? std::optional(RuntimeAccess::make<OperatorHandle>(scope, *op))
                         : std::nullopt;
  });
}

std::string OperatorHandle::name() const {
  return throwing_only_errors([&] { return impl_->op.name; });
}

std::string OperatorHandle::overload() const {
  return throwing_only_errors(
      [&] { return impl_->op.overload.empty() ? "default" : impl_->op.overload; });
}

std::string OperatorHandle::schema() const {
  return throwing_only_errors([&] { return ir::to_string(impl_->op); });
}

bool OperatorHandle::is_built_in() const {
  return taper::is_built_in(impl_->op.name);
}

bool OperatorHandle::is_functional() const {
  const Operator& op = impl_->op;
  const auto is_view = [](const ir::Parameter& result) {
    return result.alias || result.element_alias;
  };
  return !op.results.empty() && std::ranges::none_of(op.parameters, &ir::Parameter::is_written) &&
         std::ranges::none_of(op.results, is_view);
}

bool OperatorHandle::is_in_place() const {
  const Operator& op = impl_->op;
  return op.name.starts_with("aten::") && op.results.size() == 1 &&
         std::ranges::count_if(op.parameters, &ir::Parameter::is_written) == 1 &&
         op.parameters[0].alias.is_written && op.parameters[0].alias.set == op.results[0].alias.set;
}

std::vector<OperatorHandle::Argument> OperatorHandle::pair_arguments(
    const std::vector<Value>& arguments, const Keywords& keywords) const {
  return throwing_only_errors([&] {
    const Operator& op = impl_->op;
    const GivenArguments given = match_arguments(op, arguments, keywords);
    std::vector<Argument> pairs;
    for (const auto& [parameter, value] : llvm::zip(op.parameters, given)) {
      if (value != nullptr) {
        pairs.push_back({parameter.name, parameter.spelling, parameter.is_written(), *value});
      }
    }
    return pairs;
  });
}

Value OperatorHandle::call(const std::vector<Value>& arguments, const Keywords& keywords) const {
  return throwing_only_errors([&] { return impl_->compiled().call(arguments, keywords); });
}

std::vector<TensorSpec> OperatorHandle::infer(const std::vector<Value>& arguments,
                                              const Keywords& keywords) const {
  return throwing_only_errors([&] {
    const Operator& op = impl_->op;
    const BoundArguments bound = op.is_variadic ? BoundArguments(arguments.begin(), arguments.end())
                                                : bind_arguments(op, arguments, keywords);
    try {
      return infer_specs(*impl_->scope, op, bound);
    } catch (const Error& error) {
      throw unwound_through(error, {}, op.name);
    }
  });
}

}  // namespace taper

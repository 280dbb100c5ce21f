// The public `Library`'s ways to register things.

#include <dlfcn.h>
#include <llvm/ADT/StringExtras.h>

#include "core/tensor.h"
#include "decompositions/cycles.h"
#include "decompositions/native_operator.h"
#include "decompositions/registration_checks.h"
#include "decompositions/schema_inference.h"
#include "driver/graph_access.h"
#include "driver/handles.h"

namespace taper {
namespace {

std::string describe_place(const Library::Place& place) {
  return fmt::format("{}:{}", place.file_name(), place.line());
}

std::shared_ptr<const Source> source_at(const Library::Place& place, std::string_view text) {
  return std::make_shared<const Source>(fmt::format("<source at {}>", describe_place(place)),
                                        std::string(text));
}

Extensions added_to(Scope& scope, Extensions extensions) {
  scope.add_all(extensions);
  return extensions;
}

Extensions one_decomposition(Scope& scope, std::string_view name,
                             const std::shared_ptr<const Source>& source) {
  UserScript script(source, scope);
  script.register_for(Target::parse(name));
  return script.extensions();
}

Extensions all_decorated(Scope& scope, const std::shared_ptr<const Source>& source) {
  UserScript script(source, scope, import_folders(*source));
  script.define_operators(UserScript::Bodies::Now);
  script.register_decorated();
  return script.extensions();
}

NativeFunction checked_kernel(const Kernel& kernel, const ir::Schema& schema,
                              const std::string& role) {
  KernelAccess::require_fit(kernel, schema, role);
  return distrusted(KernelAccess::function(kernel), schema, role);
}

Extensions operator_definition(const ir::Schema& schema, const std::optional<Kernel>& kernel,
                               const Library::Place& place) {
  Extensions extensions = {OperatorDefinition{
      std::make_shared<const Operator>(Operator{schema}),
      kernel ? fmt::format("{}", KernelAccess::identity(*kernel)) : "", describe_place(place)}};
  if (kernel) {
    extensions.emplace_back(DeviceKernel{ir::to_string(schema), Device::CPU,
                                         checked_kernel(*kernel, schema, "kernel")});
  }
  return extensions;
}

const Operator& custom_operator(const Scope& scope, std::string_view name) {
  Target target = Target::parse(name);
  if (target.overload.empty()) {
    target.overload = "default";
  }
  const Operator& op = *require_overloads(target, scope.environment().operators).front();
  if (scope.custom_operators().place_of(op).empty() &&
      scope.environment().operators.built_in_form(op) == nullptr) {
    fail(ErrorKind::Compile, "{} cannot have a kernel; {}", name,
         is_built_in(name) ? "only a tensor operator of aten can be replaced" : "define it first");
  }
  return op;
}

}  // namespace

DType detail::unbox_dtype(const Value& code) {
  return dtype_from_code(code.to_int());
}

// The placeholder only carries the spec back to Taper, so it has no strides.
Value detail::box_spec(const TensorSpec& spec) {
  auto placeholder = std::make_shared<TensorImpl>();
  placeholder->dtype = spec.dtype;
  placeholder->sizes.assign(spec.sizes.begin(), spec.sizes.end());
  return Tensor(std::move(placeholder));
}

DecompositionTable::DecompositionTable()
    : impl_(throwing_only_errors([] { return std::make_shared<Impl>(); })) {}

Registration Library::Impl::commit(llvm::function_ref<Extensions(Scope&)> prepare,
                                   const std::optional<DecompositionTable>& separate) {
  return throwing_only_errors([&] {
    const std::scoped_lock lock(registering);
    const std::shared_ptr<Scope> trial = scope({.decompositions = separate});
    Extensions extensions = prepare(*trial);
    check_for_cycles(*trial);
    ExtensionTable& target = separate ? *RuntimeAccess::impl(*separate) : *table;
    return RuntimeAccess::registration(target.insert(std::move(extensions)));
  });
}

Registration Library::register_decomposition(std::string_view name, std::string_view source,
                                             Place place) {
  return impl_->commit(
      [&](Scope& scope) { return one_decomposition(scope, name, source_at(place, source)); });
}

Registration Library::register_decomposition(std::string_view name, std::string_view source,
                                             DecompositionTable& table, Place place) {
  return impl_->commit(
      [&](Scope& scope) { return one_decomposition(scope, name, source_at(place, source)); },
      table);
}

Registration Library::register_derivative(std::string_view name, std::string_view source,
                                          Place place) {
  return impl_->commit([&](Scope& scope) {
    UserScript script(source_at(place, source), scope);
    script.register_derivative_for(Target::parse(name));
    return script.extensions();
  });
}

Registration Library::register_decompositions(std::string_view source, Place place) {
  return impl_->commit(
      [&](Scope& scope) { return all_decorated(scope, source_at(place, source)); });
}

Registration Library::register_decompositions(std::string_view source, DecompositionTable& table,
                                              Place place) {
  return impl_->commit([&](Scope& scope) { return all_decorated(scope, source_at(place, source)); },
                       table);
}

Registration Driver::register_decompositions(Library& library,
                                             const std::shared_ptr<const Source>& source) {
  return RuntimeAccess::impl(library)->commit(
      [&](Scope& scope) { return all_decorated(scope, source); });
}

Registration Library::define(std::string_view name, const std::vector<std::string>& parameters,
                             Kernel kernel, Place place) {
  return impl_->commit([&](Scope& scope) {
    const ir::Schema schema = KernelAccess::schema(kernel, Target::parse(name), parameters);
    return added_to(scope, operator_definition(schema, std::move(kernel), place));
  });
}

Registration Library::define(std::string_view schema, std::optional<Kernel> kernel, Place place) {
  return impl_->commit([&](Scope& scope) {
    return added_to(scope, operator_definition(parse_custom_schema(schema), kernel, place));
  });
}

Registration Library::register_kernel(std::string_view name, Device device, Kernel kernel) {
  return impl_->commit([&](Scope& scope) -> Extensions {
    const Operator& op = custom_operator(scope, name);
    return {DeviceKernel{ir::to_string(op), device, checked_kernel(kernel, op, "kernel")}};
  });
}

Registration Library::register_meta(std::string_view name, Kernel meta) {
  return impl_->commit([&](Scope& scope) -> Extensions {
    const Operator& op = custom_operator(scope, name);
    return {MetaFunction{ir::to_string(op), checked_kernel(meta, op, "meta function")}};
  });
}

Registration Library::register_profiles(const Profiles& profiles) {
  return impl_->commit(
      [&](Scope& /*scope*/) -> Extensions { return {RuntimeAccess::impl(profiles)->snapshot()}; });
}

Registration Library::register_pass(std::string_view name, PassStage stage,
                                    std::function<void(const Graph&)> pass) {
  return impl_->commit([&](Scope& /*scope*/) -> Extensions {
    const auto is_allowed = [](char next) {
      return llvm::isAlnum(next) || next == '-' || next == '_';
    };
    if (name.empty() || !llvm::isAlpha(name.front()) || !llvm::all_of(name, is_allowed) ||
        passes::find_pass(name) != nullptr || !pass) {
      fail(ErrorKind::Compile,
           "cannot register the pass '{}': it needs a function, and a name of its own such as "
           "fuse-silu",
           name);
    }
    return {UserPass{std::string(name), "A registered pass", stage,
                     [pass = std::move(pass)](ir::Graph& graph, const Environment& environment) {
                       return GraphAccess::lend(graph, environment, pass);
                     }}};
  });
}

void Library::load_plugin(const std::filesystem::path& path) {
  throwing_only_errors([&] {
    void* const plugin = dlopen(std::filesystem::absolute(path).c_str(), RTLD_NOW | RTLD_LOCAL);
    void* const entry = plugin != nullptr ? dlsym(plugin, "taper_plugin") : nullptr;
    if (entry == nullptr) {
      fail(ErrorKind::Input, "cannot load the plugin '{}': {}", path.string(), dlerror());
    }
    reinterpret_cast<decltype(&taper_plugin)>(entry)(*this);
  });
}

Registration Library::register_builtin(std::string_view dotted_name, std::string_view name) {
  return impl_->commit([&](Scope& scope) -> Extensions {
    if (!llvm::all_of(llvm::split(dotted_name, '.'), is_identifier)) {
      fail(ErrorKind::Compile, "'{}' is not a dotted name, such as mymath.soft", dotted_name);
    }
    require_overloads(Target::parse(name), scope.environment().operators);
    return {BuiltinRow{std::string(dotted_name), std::string(name)}};
  });
}

}  // namespace taper

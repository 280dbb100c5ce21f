// The public `Module` and `Function`: from a name to a loaded program, and calls to it.

#include <set>

#include <llvm/ADT/StringExtras.h>

#include "core/cuda/stream.h"
#include "core/format.h"
#include "ir/builder.h"
#include "runtime/arguments.h"
#include "runtime/deep_copy.h"
#include "runtime/handles.h"

namespace taper {
namespace {

// The functions that a caller may have meant. Decompositions and kernels count only if the file has
// nothing else.
std::set<std::string> entry_points(const frontend::Script& script) {
  std::set<std::string> plain;
  std::set<std::string> registered;
  for (const frontend::Definition& definition : script.definitions()) {
    (is_registered(definition) ? registered : plain).insert(definition.name);
  }
  return plain.empty() ? registered : plain;
}

std::string list_functions(const std::set<std::string>& names) {
  constexpr std::size_t most = 12;
  const auto end = std::next(names.begin(), std::min(names.size(), most));
  return llvm::join(names.begin(), end, ", ") + (end == names.end() ? "" : ", ...");
}

std::string default_function(const frontend::Script& script) {
  const std::set<std::string> names = entry_points(script);
  if (names.empty()) {
    fail(ErrorKind::Input, "{} has no function", script.source().name());
  }
  if (names.size() > 1 && !names.contains("forward")) {
    fail(ErrorKind::Input, "{} has no function 'forward', so name one of its functions: {}",
         script.source().name(), list_functions(names));
  }
  return names.size() == 1 ? *names.begin() : "forward";
}

const ir::Function& script_function(const frontend::Script& script, std::string_view name) {
  const std::vector<const ir::Function*> functions = script.functions(name);
  if (functions.empty()) {
    const std::set<std::string> names = entry_points(script);
    fail(ErrorKind::Input, "{} has no function '{}'{}", script.source().name(), name,
         names.empty() ? "" : "; it has " + list_functions(names));
  }
  if (functions.size() > 1) {
    fail_at(functions.back()->location(), "'{}' is overloaded, so only a script can call it", name);
  }
  return *functions.front();
}

const Program& load_program(const Module& module, const ir::Function& definition,
                            const passes::Options& options) {
  auto& parts = *RuntimeAccess::impl(module);
  std::unique_ptr<ir::Graph> graph = ir::clone(definition.graph());
  if (parts.optimizes) {
    passes::optimize(*graph, options);
  }
  return parts.executor.load(std::move(graph));
}

Function cached_function(const Module& module, std::optional<std::string_view> name) {
  return throwing_only_errors([&] {
    auto& parts = *RuntimeAccess::impl(module);
    const std::optional<std::string> key(name);
    const auto handle_to = [&](const ir::Function* definition) {
      return RuntimeAccess::make<Function>(module, *definition, *parts.programs.at(definition));
    };
    if (const std::scoped_lock lock(parts.mutex); !parts.model && parts.definitions.contains(key)) {
      return handle_to(parts.definitions.at(key));
    }

    const ir::Function* definition = &RuntimeAccess::definition(module, name);
    std::unique_lock lock(parts.mutex);
    if (!parts.programs.contains(definition)) {
      lock.unlock();
      const Program& program = load_program(module, *definition, {parts.scope->environment()});
      lock.lock();
      parts.programs.try_emplace(definition, &program);  // Unless another thread was quicker.
    }
    parts.definitions.try_emplace(key, definition);
    return handle_to(definition);
  });
}

Model& model_for_attribute(const Module& module, std::string_view name) {
  Model* model = RuntimeAccess::model(module);
  if (model == nullptr) {
    fail(ErrorKind::Input, "there is no attribute '{}': only a saved model has any", name);
  }
  return *model;
}

}  // namespace

Function Module::function(std::string_view name) const {
  return cached_function(*this, name);
}

Function Module::function() const {
  return cached_function(*this, std::nullopt);
}

std::vector<std::string> Module::function_names() const {
  return throwing_only_errors([&] {
    if (impl_->model) {
      return impl_->model->method_names();
    }
    std::set<std::string> names;
    for (const frontend::Definition& definition : impl_->script->script().definitions()) {
      names.insert(definition.name);
    }
    for (const std::unique_ptr<ir::Function>& function : impl_->graphs) {
      names.insert(function->name());
    }
    return std::vector(names.begin(), names.end());
  });
}

std::vector<std::string> Module::attribute_names() const {
  return throwing_only_errors(
      [&] { return impl_->model ? impl_->model->attribute_names() : std::vector<std::string>(); });
}

Value Module::attribute(std::string_view name) const {
  return throwing_only_errors([&] { return model_for_attribute(*this, name).attribute(name); });
}

void Module::set_attribute(std::string_view name, const Value& value) const {
  throwing_only_errors([&] { model_for_attribute(*this, name).set_attribute(name, value); });
}

std::map<std::string, std::string> Module::extra_files() const {
  return throwing_only_errors(
      [&] { return impl_->model ? impl_->model->extra_files() : frontend::ExtraFiles(); });
}

Module::Stats Module::stats() const noexcept {
  return impl_->executor.stats();
}

Value Function::call(std::span<const Value> arguments, const Keywords& keywords,
                     const CallOptions& options) const {
  if (impl_->is_stale != nullptr && *impl_->is_stale) {
    return impl_->module.function(impl_->signature.name).call(arguments, keywords, options);
  }
  return throwing_only_errors([&] {
    auto& parts = *RuntimeAccess::impl(impl_->module);
    if (impl_->state != nullptr) {
      auto inputs = bind_arguments(impl_->signature, arguments, keywords);
      inputs.insert(inputs.begin(), *impl_->state);
      Value result;
      parts.model->turns().take(
          options, [&] { result = parts.executor.run(impl_->program, inputs, options); });
      return result;
    }
    if (keywords.empty() && fit_as_they_are(impl_->signature, arguments)) {
      return parts.executor.run(impl_->program, {arguments.data(), arguments.size()}, options);
    }
    return parts.executor.run(impl_->program, bind_arguments(impl_->signature, arguments, keywords),
                              options);
  });
}

void Function::prepare(std::span<const Value> examples, const Keywords& keywords,
                       const CallOptions& options) const {
  if (impl_->is_stale != nullptr && *impl_->is_stale) {
    return impl_->module.function(impl_->signature.name).prepare(examples, keywords, options);
  }
  throwing_only_errors([&] {
    auto& parts = *RuntimeAccess::impl(impl_->module);
    const cuda::StreamScope stream(options.stream);  // For the copies.
    auto inputs = bind_arguments(impl_->signature, examples, keywords);
    if (impl_->state != nullptr) {
      inputs.insert(inputs.begin(), *impl_->state);
      parts.model->turns().take(options, [&] { replace_with_copies(inputs); });
    } else {
      replace_with_copies(inputs);
    }
    parts.executor.run(impl_->program, inputs, options, CallMode::Rehearsal);
  });
}

std::string Function::signature() const {
  return throwing_only_errors([&] {
    const ir::Schema& schema = impl_->signature;
    std::vector<std::string> parts;
    for (const ir::Parameter& parameter : schema.parameters) {
      if (parameter.is_keyword_only && !llvm::is_contained(parts, "*")) {
        parts.emplace_back("*");
      }
      parts.push_back(
          fmt::format("{}: {}{}", parameter.name, ir::annotation_of(parameter.type),
                      parameter.default_value ? " = " + repr(*parameter.default_value) : ""));
    }
    return fmt::format("{}({}) -> {}", schema.name, llvm::join(parts, ", "),
                       ir::annotation_of(schema.results.front().type));
  });
}

const Environment& RuntimeAccess::environment(const Module& module) {
  return module.impl_->scope->environment();
}

const ir::Function& RuntimeAccess::definition(const Module& module,
                                              std::optional<std::string_view> name) {
  Module::Impl& parts = *module.impl_;
  if (parts.model) {
    return parts.model->method(name.value_or("forward"));
  }
  if (parts.graphs.empty()) {
    const frontend::Script& script = parts.script->script();
    return script_function(script, name ? std::string(*name) : default_function(script));
  }
  for (const std::unique_ptr<ir::Function>& function : parts.graphs) {
    if (!name || function->name() == *name) {
      return *function;
    }
  }
  fail(ErrorKind::Input, "{} has no function '{}'; its graph is named '{}'", parts.source->name(),
       *name, parts.graphs.front()->name());
}

Function RuntimeAccess::compile(const Module& module, const ir::Function& definition,
                                const passes::Options& options) {
  return make<Function>(module, definition, load_program(module, definition, options));
}

Value RuntimeAccess::evaluate(const Module& module, const std::shared_ptr<const Source>& expression,
                              const ir::Type& type, const CallOptions& options) {
  return throwing_only_errors([&] {
    Module::Impl& parts = *module.impl_;
    const Program& program =
        parts.executor.load(parts.script->script().compile_expression(expression, type));
    return parts.executor.run(program, {}, options);
  });
}

Model* RuntimeAccess::model(const Module& module) {
  return module.impl_->model ? &*module.impl_->model : nullptr;
}

Planner& RuntimeAccess::planner(const Module& module) {
  return module.impl_->executor.planner();
}

std::string RuntimeAccess::provenance(const Module& module, const Operator& op) {
  return module.impl_->scope->provenance(op);
}

}  // namespace taper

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

Function cached_function(const Module& module, std::optional<std::string_view> name) {
  return throwing_only_errors([&] {
    auto& parts = *RuntimeAccess::impl(module);
    const std::optional<std::string> key(name);
    const auto handle_to = [&](const ir::Function* definition) {
      return RuntimeAccess::make<Function>(module, *definition, *parts.programs.at(definition));
    };
    if (const std::scoped_lock lock(parts.mutex);
        !parts.contents.attributes && parts.definitions.contains(key)) {
      return handle_to(parts.definitions.at(key));
    }

    const ir::Function* definition = &RuntimeAccess::definition(module, name);
    std::unique_lock lock(parts.mutex);
    if (!parts.programs.contains(definition)) {
      lock.unlock();
      const Program& program = parts.load(*definition);
      lock.lock();
      parts.programs.try_emplace(definition, &program);  // Unless another thread was quicker.
    }
    parts.definitions.try_emplace(key, definition);
    return handle_to(definition);
  });
}

Model& model_for_attribute(const Module& module, std::string_view name) {
  Model* model = RuntimeAccess::contents(module).attributes.get();
  if (model == nullptr) {
    fail(ErrorKind::Input, "there is no attribute '{}': only a saved model has any", name);
  }
  return *model;
}

}  // namespace

const Program& Module::Impl::load(const ir::Function& definition) {
  std::unique_ptr<ir::Graph> graph = ir::clone(definition.graph());
  if (optimizes) {
    passes::optimize(*graph, executor.passes());
  }
  return executor.load(std::move(graph));
}

Function Module::function(std::string_view name) const {
  return cached_function(*this, name);
}

Function Module::function() const {
  return cached_function(*this, std::nullopt);
}

std::vector<std::string> Module::function_names() const {
  return throwing_only_errors([&] { return impl_->contents.names; });
}

std::vector<std::string> Module::attribute_names() const {
  Model* model = impl_->contents.attributes.get();
  return throwing_only_errors(
      [&] { return model != nullptr ? model->attribute_names() : std::vector<std::string>(); });
}

Value Module::attribute(std::string_view name) const {
  return throwing_only_errors([&] { return model_for_attribute(*this, name).attribute(name); });
}

void Module::set_attribute(std::string_view name, const Value& value) const {
  throwing_only_errors([&] { model_for_attribute(*this, name).set_attribute(name, value); });
}

std::map<std::string, std::string> Module::extra_files() const {
  return throwing_only_errors([&] { return impl_->contents.extra_files; });
}

Module::Stats Module::stats() const noexcept {
  return impl_->executor.stats();
}

Value Function::call(std::span<const Value> arguments, const Keywords& keywords,
                     const CallOptions& options) const {
  if (impl_->is_stale != nullptr && *impl_->is_stale) {
    return impl_->renewed().call(arguments, keywords, options);
  }
  return throwing_only_errors([&] {
    auto& parts = *RuntimeAccess::impl(impl_->module);
    if (impl_->state != nullptr) {
      auto inputs = bind_arguments(impl_->signature, arguments, keywords);
      inputs.insert(inputs.begin(), *impl_->state);
      Value result;
      parts.turns.take(options,
                       [&] { result = parts.executor.run(impl_->program, inputs, options); });
      return result;
    }
    if (keywords.empty() && fit_as_they_are(impl_->signature, arguments)) {
      return parts.executor.run(impl_->program, {arguments.data(), arguments.size()}, options);
    }
    return parts.executor.run(impl_->program, bind_arguments(impl_->signature, arguments, keywords),
                              options);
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
  return module.impl_->contents.find(name);
}

const Value* RuntimeAccess::state_for(const Module& module, const ir::Function& definition) {
  const bool takes_state =
      definition.graph().body().inputs().size() > definition.signature().parameters.size();
  return takes_state ? &module.impl_->contents.state : nullptr;
}

Function RuntimeAccess::compile(const Module& module, const ir::Function& definition) {
  return make<Function>(module, definition, module.impl_->load(definition));
}

RuntimeAccess::Expression RuntimeAccess::expression(const Module& module,
                                                    const std::shared_ptr<const Source>& text,
                                                    const ir::Type& type,
                                                    llvm::ArrayRef<SizeRange> sizes) {
  std::vector<std::string> names;
  std::ranges::transform(sizes, std::back_inserter(names), &SizeRange::name);
  const Program& program = throwing_only_errors([&] {
    return std::cref(module.impl_->executor.load(
        module.impl_->script->script().compile_expression(text, type, names)));
  });
  return [module, &program](ShapeRef values, const CallOptions& options) {
    return throwing_only_errors([&] {
      return module.impl_->executor.run(program, std::vector<Value>(values.begin(), values.end()),
                                        options);
    });
  };
}

const ModuleContents& RuntimeAccess::contents(const Module& module) {
  return module.impl_->contents;
}

const passes::Options& RuntimeAccess::pass_options(const Module& module) {
  return module.impl_->executor.passes();
}

Planner& RuntimeAccess::planner(const Module& module) {
  return module.impl_->executor.planner();
}

std::string RuntimeAccess::provenance(const Module& module, const Operator& op) {
  return module.impl_->scope->provenance(op);
}

}  // namespace taper

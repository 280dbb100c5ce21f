// A module that is compiled here: from a name to a loaded program.

#include "driver/handles.h"
#include "ir/builder.h"

namespace taper {

CompiledModule& compiled(const Module& module) {
  auto* found = dynamic_cast<CompiledModule*>(&impl_of(module));
  if (found == nullptr) {
    fail(ErrorKind::Unsupported, "this takes a script or a model, and not a bundle");
  }
  return *found;
}

const CompiledFunction& compiled(const Function& function) {
  compiled(impl_of(function).module);
  return static_cast<const CompiledFunction&>(impl_of(function));
}

const Program& CompiledModule::load(const ir::Function& definition) {
  std::unique_ptr<ir::Graph> graph = ir::clone(definition.graph());
  if (options.optimize) {
    passes::optimize(*graph, jit.passes());
  }
  return jit.load(std::move(graph));
}

Function CompiledModule::function(const Module& self, std::optional<std::string_view> name) {
  const std::optional<std::string> key(name);
  const auto handle_to = [&](const ir::Function* definition) {
    return RuntimeAccess::make<Function, CompiledFunction>(self, *definition,
                                                           *programs.at(definition));
  };
  if (const std::scoped_lock lock(mutex); !contents.attributes && definitions.contains(key)) {
    return handle_to(definitions.at(key));
  }

  const ir::Function* definition = &contents.find(name);
  std::unique_lock lock(mutex);
  if (!programs.contains(definition)) {
    lock.unlock();
    const Program& program = load(*definition);
    lock.lock();
    programs.try_emplace(definition, &program);  // Unless another thread was quicker.
  }
  definitions.try_emplace(key, definition);
  return handle_to(definition);
}

CompiledFunction::CompiledFunction(const Module& owner, const ir::Function& source,
                                   const Program& own_program, const ir::Function* differentiated,
                                   std::optional<GradientChoice> choice)
    : RuntimeAccess::FunctionImpl(
          owner, compiled(owner).jit.executor(),
          (differentiated != nullptr ? *differentiated : source).signature(), own_program,
          Driver::state_for(owner, source)),
      definition(source),
      whole(differentiated != nullptr ? *differentiated : source),
      gradients(std::move(choice)) {
  if (Model* model = compiled(owner).contents.attributes.get()) {
    staleness = &model->staleness_of(definition);
  }
}

Function CompiledFunction::renewed() const {
  const Function plain = module.function(signature.name);
  return gradients ? plain.with_gradients(gradients->names, gradients->output) : plain;
}

const Environment& Driver::environment(const Module& module) {
  return compiled(module).scope->environment();
}

const ir::Function& Driver::definition(const Module& module, std::optional<std::string_view> name) {
  return compiled(module).contents.find(name);
}

const Value* Driver::state_for(const Module& module, const ir::Function& definition) {
  const bool takes_state =
      definition.graph().body().inputs().size() > definition.signature().parameters.size();
  return takes_state ? &compiled(module).contents.state : nullptr;
}

Function Driver::compile(const Module& module, const ir::Function& definition) {
  return RuntimeAccess::make<Function, CompiledFunction>(module, definition,
                                                         compiled(module).load(definition));
}

Driver::Expression Driver::expression(const Module& module,
                                      const std::shared_ptr<const Source>& text,
                                      const ir::Type& type, llvm::ArrayRef<SizeRange> sizes) {
  std::vector<std::string> names;
  std::ranges::transform(sizes, std::back_inserter(names), &SizeRange::name);
  const Program& program = throwing_only_errors([&] {
    return std::cref(compiled(module).jit.load(
        compiled(module).script->script().compile_expression(text, type, names)));
  });
  return [module, &program](ShapeRef values, const CallOptions& options) {
    return throwing_only_errors([&] {
      return compiled(module).jit.run(program, std::vector<Value>(values.begin(), values.end()),
                                      options);
    });
  };
}

const ModuleContents& Driver::contents(const Module& module) {
  return compiled(module).contents;
}

const passes::Options& Driver::pass_options(const Module& module) {
  return compiled(module).jit.passes();
}

Planner& Driver::planner(const Module& module) {
  return compiled(module).jit.planner();
}

std::string Driver::provenance(const Module& module, const Operator& op) {
  return compiled(module).scope->provenance(op);
}

}  // namespace taper

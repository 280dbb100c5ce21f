#include "frontend/archive/hooks.h"

#include "frontend/emit/branches.h"
#include "frontend/emit/calls.h"
#include "frontend/emit/objects.h"
#include "frontend/scope/constants.h"

namespace taper::frontend {
namespace {

constexpr std::string_view hooks_before = "__forward_pre_hooks__";
constexpr std::string_view hooks_after = "__forward_hooks__";

std::vector<std::string> listed_hooks(const Class& module, std::string_view list) {
  std::vector<std::string> names;
  if (ModuleConstant* constant = module.constants.lookup(list)) {
    for (const Value& name : evaluate(*constant).value.to_list()) {
      names.push_back(name.to_string());
    }
  }
  return names;
}

// What the hook gives in place of the last of its arguments, which None leaves as it is.
ir::Value* run_hook(Emitter& emitter, const std::string& name,
                    llvm::ArrayRef<ir::Value*> arguments) {
  ir::Value* given = try_call_method(emitter, name, arguments);
  if (given == nullptr) {
    emitter.fail("the hook '{}' has no code", name);
  }
  if (!ir::is_optional(given->type)) {
    return given->type.is(ir::TypeKind::None) ? arguments.back() : given;
  }
  const ir::Type present = ir::without_none(given->type);
  return emit_choice(
      emitter, {emitter.apply("aten::__is__", {given, emitter.constant({})})},
      [&] { return arguments.back(); }, [&] { return emitter.builder.cast(given, present); },
      ir::join(present, arguments.back()->type));
}

}  // namespace

std::vector<std::string> hook_names(const Class& module) {
  std::vector<std::string> names = listed_hooks(module, hooks_before);
  llvm::append_range(names, listed_hooks(module, hooks_after));
  return names;
}

std::unique_ptr<ir::Function> with_hooks(ModuleScope& scope, const Class& module,
                                         const ir::Function& forward) {
  if (hook_names(module).empty()) {
    return nullptr;
  }
  auto graph = std::make_unique<ir::Graph>();
  Emitter emitter(scope, scope.tree(), *graph);
  emitter.builder.location = forward.location();
  ir::Schema signature = forward.signature();
  for (const ir::Parameter& parameter : signature.parameters) {
    graph->body().add_input(parameter.type)->name = parameter.name;
  }

  ir::Value* self = graph->body().input(0);
  ir::Value* inputs = emitter.builder.tuple(graph->body().inputs().drop_front());
  for (const std::string& name : listed_hooks(module, hooks_before)) {
    ir::Value* given = run_hook(emitter, name, {self, inputs});
    inputs = given->type.is(ir::TypeKind::Tuple) ? given : emitter.builder.tuple(given);
  }
  Arguments arguments = positional(emitter.builder.unpack_tuple(inputs));
  arguments.insert(arguments.begin(), {self});
  ir::Value* result = call_functions(emitter, &forward, arguments);
  for (const std::string& name : listed_hooks(module, hooks_after)) {
    result = run_hook(emitter, name, {self, inputs, result});
  }

  graph->body().add_output(result);
  signature.results = {{.type = result->type}};
  return std::make_unique<ir::Function>(std::move(signature), forward.location(), std::move(graph));
}

}  // namespace taper::frontend

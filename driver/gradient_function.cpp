// `Function::with_gradients`.

#include "core/format.h"
#include "driver/handles.h"
#include "ir/builder.h"
#include "passes/gradient_of_result.h"

namespace taper {
namespace {

ir::Value* leaf_named(const std::string& name, ir::Graph& graph, const CompiledFunction& function) {
  const OperatorRegistry& operators = Driver::environment(function.module).operators;
  const std::vector<ir::Parameter>& parameters = function.signature.parameters;
  const auto found = std::ranges::find(parameters, name, &ir::Parameter::name);
  if (found != parameters.end()) {
    if (!found->type.is(ir::TypeKind::Tensor)) {
      fail(ErrorKind::Input, "'{}' is {}, and only a tensor has a gradient", name,
           ir::annotation_of(found->type));
    }
    return passes::make_leaf(graph.body().inputs().take_back(parameters.end() - found).front(),
                             operators);
  }

  Model* model = Driver::contents(function.module).attributes.get();
  if (model == nullptr) {
    fail(ErrorKind::Input, "{} has no parameter '{}'", function.signature.name, name);
  }
  const Value tensor = model->shared_attribute(name);
  if (tensor.kind() != Value::Kind::Tensor) {
    fail(ErrorKind::Input, "'{}' is no tensor, and so has no gradient", name);
  }
  return passes::make_leaf_of_weight(graph, function.state != nullptr ? *function.state : Value(),
                                     tensor, operators);
}

std::unique_ptr<ir::Function> differentiated(const CompiledFunction& function,
                                             const GradientChoice& choice) {
  std::unique_ptr<ir::Graph> graph = ir::clone(function.definition.graph());
  std::vector<ir::Value*> leaves;
  for (const std::string& name : choice.names) {
    if (llvm::count(choice.names, name) > 1) {
      fail(ErrorKind::Input, "'{}' is named twice", name);
    }
    leaves.push_back(leaf_named(name, *graph, function));
  }
  passes::add_gradient_outputs(*graph, leaves, choice.output, Driver::environment(function.module));

  ir::Schema signature = function.definition.signature();
  signature.results = {{.type = graph->body().output()->type}};
  return std::make_unique<ir::Function>(signature, function.definition.location(),
                                        std::move(graph));
}

}  // namespace

Function CompiledFunction::with_gradients(const std::vector<std::string>& names,
                                          const Value& output) const {
  auto& parts = compiled(module);
  const GradientChoice choice{names, output};
  const auto key = std::tuple(&definition, names, repr(output));
  std::unique_lock lock(parts.mutex);
  if (!parts.gradients.contains(key)) {
    lock.unlock();
    std::unique_ptr<ir::Function> function = differentiated(*this, choice);
    const Program& loaded = parts.load(*function);
    lock.lock();
    parts.gradients.try_emplace(key, std::move(function), &loaded);
  }
  const auto& [function, loaded] = parts.gradients.at(key);
  lock.unlock();
  return RuntimeAccess::make<Function, CompiledFunction>(module, definition, *loaded,
                                                         function.get(), choice);
}

}  // namespace taper

#include "decompositions/user_script.h"

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "decompositions/generated.h"
#include "decompositions/registration_checks.h"
#include "decompositions/schema_inference.h"
#include "decompositions/signature_fit.h"
#include "passes/pipeline.h"
#include "passes/rewrite.h"

namespace taper {
namespace {

using frontend::Decorator;
using frontend::DecoratorArgument;
using frontend::Definition;

const Decorator* find_decorator(const Definition& definition, std::string_view name) {
  const auto found = std::ranges::find_if(
      definition.decorators, [&](const Decorator& decorator) { return is_named(decorator, name); });
  return found == definition.decorators.end() ? nullptr : &*found;
}

const std::string& string_of(const DecoratorArgument& argument) {
  if (argument.constant.kind() != Value::Kind::String) {
    fail_at(argument.location, "expected a string literal");
  }
  return argument.constant.to_string();
}

llvm::ArrayRef<DecoratorArgument> one_or_several(const DecoratorArgument& argument) {
  return argument.kind == DecoratorArgument::Kind::List ? llvm::ArrayRef(argument.items) : argument;
}

// Keyword-only arguments have no position.
constexpr std::size_t by_keyword = -1;

std::vector<std::string> mutated_parameters(const Decorator& decorator,
                                            const ir::Schema& signature) {
  const DecoratorArgument* argument = find_argument(decorator, by_keyword, "mutates_args");
  if (argument == nullptr) {
    return {};
  }
  std::vector<std::string> tensors;
  for (const ir::Parameter& parameter : signature.parameters) {
    if (ir::mentions(parameter.type, ir::TypeKind::Tensor)) {
      tensors.push_back(parameter.name);
    }
  }
  if (argument->kind == DecoratorArgument::Kind::Constant && string_of(*argument) == "unknown") {
    return tensors;
  }

  std::vector<std::string> names;
  for (const DecoratorArgument& item : one_or_several(*argument)) {
    if (!llvm::is_contained(tensors, names.emplace_back(string_of(item)))) {
      fail_at(item.location, "'{}' has no tensor parameter '{}'", signature.name, names.back());
    }
  }
  return names;
}

// Devices that Taper lacks are left out, and None means all the others.
std::vector<Device> devices_of(const Decorator& decorator, std::size_t position) {
  std::vector<Device> devices = {Device::CPU, Device::CUDA};
  if (const DecoratorArgument* types = find_argument(decorator, position, "device_types")) {
    std::erase_if(devices, [&](Device device) {
      return !llvm::is_contained(llvm::map_range(one_or_several(*types), string_of),
                                 name_of(device));
    });
  }
  return devices;
}

ir::Schema schema_of_custom_op(const frontend::Script& script, const Definition& definition,
                               const Decorator& decorator) {
  const DecoratorArgument* name = find_argument(decorator, 0, "name");
  if (name == nullptr) {
    fail_at(decorator.location, "name the operator, as in @custom_op(\"demo::scale\", ...)");
  }
  const Target target = Target::parse(string_of(*name), name->location);

  const DecoratorArgument* text = find_argument(decorator, by_keyword, "schema");
  if (text == nullptr) {
    require_annotations(definition);
    const ir::Schema signature = script.signature(definition);
    return infer_schema(definition, signature, target, mutated_parameters(decorator, signature));
  }
  const std::string& given = string_of(*text);
  try {
    return parse_custom_schema(target.qualified_name() +
                               given.substr(std::min(given.find('('), given.size())));
  } catch (const Error& error) {
    throw unwound_through(error, text->location);
  }
}

bool has_calls(const ir::Graph& graph) {
  bool found = false;
  ir::walk(graph.body(), [&](const ir::Node& node) { found |= node.kind == ir::NodeKind::Call; });
  return found;
}

}  // namespace

frontend::ImportFolders import_folders(const Source& source, frontend::ImportFolders others) {
  std::error_code absent;
  if (!source.name().starts_with('<') && std::filesystem::is_regular_file(source.name(), absent)) {
    others.insert(others.begin(), std::filesystem::canonical(source.name()).parent_path());
  }
  return others;
}

bool is_registered(const Definition& definition) {
  return llvm::any_of(
      std::array{"register_decomposition", "register_derivative", "register_rewrite", "custom_op",
                 "register_kernel", "register_fake"},
      [&](std::string_view name) { return find_decorator(definition, name) != nullptr; });
}

UserScript::UserScript(std::shared_ptr<const Source> source, Scope& scope,
                       const frontend::ImportFolders& folders)
    : scope_(scope), script_(std::move(source), scope_.environment(), folders) {}

void UserScript::add(Extension extension) {
  scope_.add(extension);
  extensions_.push_back(std::move(extension));
}

void UserScript::define_operators(Bodies bodies) {
  // All are declared before any body is compiled, so that they can call each other.
  std::vector<std::pair<const Definition*, std::shared_ptr<const Operator>>> declared;
  for (const Definition& definition : script_.definitions()) {
    if (const Decorator* decorator = find_decorator(definition, "custom_op")) {
      const auto op = std::make_shared<const Operator>(
          Operator{schema_of_custom_op(script_, definition, *decorator)});
      const std::string identity =
          fmt::format("{}@{}", script_.source().text(), definition.location.begin);
      try {
        add(OperatorDefinition{op, identity, file_and_line(definition.location)});
      } catch (const Error& error) {
        throw unwound_through(error, definition.location);
      }
      declared.emplace_back(&definition, op);
    }
  }

  for (const auto& [owner, op] : declared) {
    add_kernel(*owner, *op, devices_of(*find_decorator(*owner, "custom_op"), by_keyword), bodies);
    for (const Definition& definition : script_.definitions()) {
      const Decorator* decorator = find_decorator(definition, "register_kernel");
      if (decorator != nullptr && decorator->name == owner->name + ".register_kernel") {
        add_kernel(definition, *op, devices_of(*decorator, 0), bodies);
      }
    }
  }
}

void UserScript::add_kernel(const Definition& definition, const Operator& op,
                            llvm::ArrayRef<Device> devices, Bodies bodies) {
  DeviceKernel kernel{ir::to_string(op), Device::CPU};
  try {
    const ir::Function& function = script_.function(definition);
    if (const auto misfit = compare_types(function.signature(), op)) {
      fail_at(definition.location, "'{}' does not fit {}: {}", definition.name, kernel.schema,
              misfit->reason);
    }
    kernel.script = simplified(function);
  } catch (const Error& error) {
    if (bodies == Bodies::Now || error.kind() == ErrorKind::Resource) {
      throw;
    }
    kernel.native = [error](std::span<const Value>) -> Value { throw error; };
  }

  for (const Device device : devices) {
    kernel.device = device;
    add(kernel);
  }
}

void UserScript::register_decorated() {
  for (const Definition& definition : script_.definitions()) {
    for (const Decorator& decorator : definition.decorators) {
      if (is_named(decorator, "register_decomposition")) {
        // As in PyTorch, a second argument is another table, which nothing here consults.
        register_function(definition, targets_of(decorator),
                          find_argument(decorator, 1, "registry") == nullptr);
      } else if (is_named(decorator, "register_derivative")) {
        register_derivative(definition, targets_of(decorator));
      } else if (is_named(decorator, "register_rewrite")) {
        register_rewrite(definition, decorator);
      }
    }
  }
}

const Definition& UserScript::definition_for(const Target& target) const {
  const std::vector<Definition>& definitions = script_.definitions();
  if (definitions.empty()) {
    fail(ErrorKind::Compile, "the source for {} has no function", target.qualified_name());
  }
  const auto named =
      std::ranges::find(definitions.rbegin(), definitions.rend(),
                        target.name.substr(target.name.rfind(':') + 1), &Definition::name);
  return named != definitions.rend() ? *named : definitions.back();
}

void UserScript::register_derivative_for(const Target& target) {
  const Definition& definition = definition_for(target);
  register_derivative(definition, Target{target.name, target.overload, definition.location});
}

void UserScript::register_derivative(const Definition& definition, llvm::ArrayRef<Target> targets) {
  const std::shared_ptr<const ir::Function> stored = simplified(script_.function(definition));
  for (const Target& target : targets) {
    for (auto& [op, derivative] :
         require_fitting_derivatives(stored, target, scope_.environment().operators)) {
      add(UserDerivative{ir::to_string(*op), std::move(derivative)});
    }
  }
}

void UserScript::register_for(const Target& target) {
  const Definition& definition = definition_for(target);
  register_function(definition, Target{target.name, target.overload, definition.location}, true);
}

void UserScript::register_rewrite(const Definition& definition, const Decorator& decorator) {
  const DecoratorArgument* named = find_argument(decorator, 0, "pattern");
  const std::vector<const ir::Function*> patterns =
      named != nullptr && named->kind == DecoratorArgument::Kind::Function
          ? script_.functions(named->name)
          : std::vector<const ir::Function*>();
  if (patterns.size() != 1) {
    fail_at(decorator.location,
            "name the function that is the pattern, as in @register_rewrite(gated)");
  }
  const std::shared_ptr<const ir::Function> pattern = simplified(*patterns.front());
  const std::shared_ptr<const ir::Function> replacement = simplified(script_.function(definition));
  if (const auto misfit = compare_types(replacement->signature(), pattern->signature())) {
    fail_at(definition.location, "'{}' does not fit '{}': {}", definition.name, pattern->name(),
            misfit->reason);
  }
  passes::check_pattern(*pattern, scope_.environment());
  add(UserPass{definition.name,
               fmt::format("Rewrite '{}' as '{}'", pattern->name(), definition.name),
               PassStage::BeforeSpecializing,
               [pattern, replacement](ir::Graph& graph, const Environment& /*environment*/) {
                 return passes::rewrite(graph, *pattern, *replacement);
               },
               pattern, replacement});
}

void UserScript::register_function(const Definition& definition, llvm::ArrayRef<Target> targets,
                                   bool applies) {
  std::optional<Error> first_error;
  Extensions found;
  for (const FittingOverload& overload :
       require_fitting_overloads(script_, definition, targets, scope_.environment().operators)) {
    try {
      found.emplace_back(
          UserDecomposition{ir::to_string(*overload.op), decomposition_of(definition, overload)});
    } catch (const Error& error) {
      if (!overload.is_tentative || error.kind() != ErrorKind::Compile) {
        throw;
      }
      first_error = first_error.value_or(error);
    }
  }
  if (found.empty()) {
    throw Error(*first_error);
  }
  for (Extension& extension : applies ? std::move(found) : Extensions()) {
    add(std::move(extension));
  }
}

// In its own decomposition an operator is the built-in one, as is a product that would lead to it.
std::shared_ptr<const ir::Function> UserScript::decomposition_of(
    const Definition& definition, const FittingOverload& overload) const {
  const Operator& op = *overload.op;
  const OperatorRegistry& operators = scope_.environment().operators;
  const Operator* built_in = operators.built_in_form(op);
  built_in = built_in != nullptr && scope_.environment().implements(*built_in) ? built_in : nullptr;

  const ir::Function written(
      {definition.name, "", op.parameters, {{.type = return_type_of(op)}}}, definition.location,
      script_.decomposition(definition, op, overload.fit.keywords, built_in));
  std::shared_ptr<const ir::Function> function = simplified(written);
  ir::walk(const_cast<ir::Graph&>(function->graph()).body(),
           [&](ir::Node& node) {  // It is still ours alone.
             if (built_in != nullptr && is_tensor_operator(node) &&
                 scope_.leads_to(operator_of(node), op)) {
               node.schema = operators.built_in_form(operator_of(node));
             }
           });
  return function;
}

// With its calls inlined, the copy needs only the operators, so it keeps no other registration and
// no syntax tree alive.
std::shared_ptr<const ir::Function> UserScript::simplified(const ir::Function& function) const {
  std::unique_ptr<ir::Graph> graph = ir::clone(function.graph());
  for (const std::string_view name : {"inline", "peephole", "constant-propagation", "dce"}) {
    passes::run_pass(name, *graph, {scope_.environment()});
  }

  if (has_calls(*graph)) {
    fail_at(function.location(), "'{}' is too large, or its calls nest too deeply, to be inlined",
            function.name());
  }
  return keeping_alive(
      std::make_unique<ir::Function>(function.signature(), function.location(), std::move(graph)),
      {std::make_shared<const OperatorRegistry>(scope_.environment().operators)});
}

}  // namespace taper

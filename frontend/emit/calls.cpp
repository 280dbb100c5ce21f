#include "frontend/emit/calls.h"

#include <algorithm>
#include <utility>

#include "core/same_constant.h"
#include "frontend/emit/constant_values.h"
#include "frontend/emit/displays.h"
#include "frontend/emit/expressions.h"
#include "frontend/emit/intrinsics.h"
#include "frontend/emit/loose.h"
#include "frontend/emit/methods.h"
#include "frontend/emit/names.h"
#include "frontend/emit/objects.h"
#include "frontend/emit/specialized.h"
#include "frontend/scope/annotations.h"
#include "frontend/scope/functions.h"

namespace taper::frontend {
namespace {

bool is_keyword(const Expression* argument) {
  return argument->is(ExpressionKind::Keyword);
}

void emit_positional(Emitter& emitter, Expressions written,
                     llvm::ArrayRef<ir::Parameter> parameters, Arguments& arguments) {
  const auto is_starred = [](const Expression* next) { return next->is(ExpressionKind::Starred); };
  if (std::ranges::any_of(written, is_starred)) {
    ir::Value* all = emit_tuple(emitter, written, {});
    arguments = positional(all->type.is(ir::TypeKind::Tuple) ? unpack_tuple(emitter, all)
                                                             : std::vector{all});
    return;
  }
  for (const auto [index, argument] : llvm::enumerate(written)) {
    arguments.push_back({emit(emitter, *argument,
                              index < parameters.size() ? parameters[index].type : ir::Type())});
  }
}

// Whether each parameter annotated `Literal[...]` gets its constant.
bool fits_literals(const ir::Schema& signature, const Arguments& arguments) {
  for (const auto [index, parameter] : llvm::enumerate(signature.parameters)) {
    const std::optional<bool> required = required_literal(parameter);
    if (!required) {
      continue;
    }
    const auto given = index < arguments.size() && arguments[index].keyword.empty()
                           ? arguments.begin() + static_cast<std::ptrdiff_t>(index)
                           : std::ranges::find(arguments, parameter.name, &CallArgument::keyword);
    const Value* constant = given != arguments.end()  ? ir::constant_of(given->value)
                            : parameter.default_value ? &*parameter.default_value
                                                      : nullptr;
    if (constant == nullptr || constant->kind() != Value::Kind::Bool ||
        constant->to_bool() != *required) {
      return false;
    }
  }
  return true;
}

// Operators take `f(2, 3)` for `f([2, 3])`, and so do the functions that stand in for them.
void refuse_spread(const Emitter& emitter, const ir::Schema& signature,
                   const Arguments& arguments) {
  for (const auto [parameter, argument] : llvm::zip(signature.parameters, arguments)) {
    const ir::Type& given = argument.value->type;
    if (argument.keyword.empty() && parameter.type.is(ir::TypeKind::List) &&
        parameter.list_size == 0 && !given.is(ir::TypeKind::List) &&
        !given.is(ir::TypeKind::Tuple)) {
      emitter.fail("cannot call {}: argument '{}' must be {}, not {}", signature.name,
                   parameter.name, annotation_of(parameter.type), annotation_of(given));
    }
  }
}

// Eager PyTorch's factories take `requires_grad`, which most of their schemas lack.
ir::Value* call_builtin(Emitter& emitter, std::string_view name, Arguments arguments) {
  const auto found = std::ranges::find(arguments, "requires_grad", &CallArgument::keyword);
  if (found == arguments.end() || name == "aten::requires_grad_") {
    return emitter.call(name, arguments);
  }
  ir::Value* const flag = found->value;
  arguments.erase(found);
  ir::Value* const result = emitter.call(name, arguments);
  const Value* constant = ir::constant_of(flag);
  const bool declines = constant != nullptr && is_same_constant(*constant, false);
  return declines ? result : emitter.apply("aten::requires_grad_", {result, flag});
}

ir::Value* call_path(Emitter& emitter, const Path& path, Expressions written,
                     const ir::Type& hint) {
  const Dialect& dialect = emitter.scope.dialect();
  if (ir::Value* result = dialect.call ? dialect.call(emitter, path.name, written) : nullptr) {
    return result;
  }
  if (ir::Value* result = try_call_intrinsic(emitter, path.name, written, hint)) {
    return result;
  }
  const Environment& environment = emitter.environment();
  if (const auto functions = environment.scripts.functions(path.name); !functions.empty()) {
    return call_functions(emitter, functions, nullptr, written);
  }
  if (const auto name = environment.builtins.find(path.name, environment.operators)) {
    return call_builtin(emitter, *name, emit_arguments(emitter, written));
  }

  // `torch.Tensor.add(x, y)` is `x.add(y)`.
  if (path.name.starts_with("torch.Tensor.") && !written.empty()) {
    ir::Value* self =
        emit_as(emitter, *written.front(), ir::TypeKind::Tensor, "the first argument");
    return call_method(emitter, {self, last_part(path.name)}, written.drop_front(), hint);
  }
  fail_unknown(emitter, path);
}

SliceParts emit_slice_object(Emitter& emitter, Expressions written) {
  if (written.empty() || written.size() > 3) {
    emitter.fail("slice takes 1 to 3 arguments, but got {}", written.size());
  }
  const auto part = [&](std::size_t index) {
    return index < written.size() ? emit(emitter, *written[index]) : nullptr;
  };
  return written.size() == 1 ? SliceParts{.stop = part(0)} : SliceParts{part(0), part(1), part(2)};
}

}  // namespace

Arguments emit_arguments(Emitter& emitter, Expressions written,
                         llvm::ArrayRef<ir::Parameter> parameters) {
  Arguments arguments;
  const Expressions leading = written.take_until(is_keyword);
  emit_positional(emitter, leading, parameters, arguments);
  for (const Expression* argument : written.drop_front(leading.size())) {
    if (!is_keyword(argument)) {
      emit(emitter, *argument);  // Throws, since it is starred.
    }
    const auto* parameter = std::ranges::find(parameters, argument->text, &ir::Parameter::name);
    const ir::Type hint = parameter != parameters.end() ? parameter->type : ir::Type();
    arguments.push_back({emit(emitter, (*argument)[0], hint), std::string(argument->text)});
  }
  return arguments;
}

Match match_signatures(Emitter& emitter, llvm::ArrayRef<const ir::Schema*> signatures,
                       const Arguments& arguments) {
  Match match = match_call(emitter.builder, emitter.environment().operators,
                           signatures.front()->name, signatures, arguments);
  // A default that is a container is a constant, which the callee must not be able to change.
  for (ir::Value*& input : match.inputs) {
    const Value* constant = ir::constant_of(input);
    if (constant != nullptr && constant->kind() >= Value::Kind::Tensor) {
      ir::Value* original = std::exchange(input, emit_constant(emitter, *constant, input->type));
      if (ir::mentions(ir::type_of(*constant), ir::TypeKind::Class)) {
        original->node()->erase();  // IR text has no literal for it.
      }
    }
  }
  return match;
}

std::vector<const ir::Function*> compile_callee(Emitter& emitter, const Overloads& overloads) {
  for (const ScriptFunction* function : overloads) {
    if (function->is_compiling) {
      emitter.fail("recursion is not supported: '{}' is called while it is running",
                   function->header->name);
    }
  }
  try {
    return compile(overloads);
  } catch (const Error& error) {
    throw unwound_through(error, emitter.builder.location);
  }
}

ir::Value* call_functions(Emitter& emitter, llvm::ArrayRef<const ir::Function*> functions,
                          const Arguments& arguments) {
  std::vector<const ir::Function*> candidates;
  std::vector<const ir::Schema*> signatures;
  for (const ir::Function* function : functions) {
    if (fits_literals(function->signature(), arguments)) {
      candidates.push_back(function);
      signatures.push_back(&function->signature());
    }
  }
  if (candidates.empty()) {
    emitter.fail("the type that '{}' returns depends on its flags, so they must be True or False",
                 functions.front()->name());
  }
  const Match match =
      match_signatures(emitter, signatures, adapt_arguments(emitter, signatures, arguments));
  const ir::Function& callee = *candidates[match.candidate];
  if (callee.location() && !callee.location().source->is_built_in()) {
    refuse_spread(emitter, callee.signature(), arguments);
  }
  return emitter.builder.call(callee, match.inputs);
}

ir::Value* call_functions(Emitter& emitter, llvm::ArrayRef<const ir::Function*> functions,
                          ir::Value* self, Expressions written) {
  llvm::ArrayRef<ir::Parameter> parameters;
  if (functions.size() == 1) {
    parameters = functions.front()->signature().parameters;
    parameters = parameters.drop_front(self != nullptr && !parameters.empty() ? 1 : 0);
  }
  Arguments arguments = emit_arguments(emitter, written, parameters);
  if (self != nullptr) {
    arguments.insert(arguments.begin(), {self});
  }
  return call_functions(emitter, functions, arguments);
}

ir::Value* call_meaning(Emitter& emitter, const Meaning& callee, Expressions written,
                        const ir::Type& hint) {
  if (const auto* path = std::get_if<Path>(&callee)) {
    return call_path(emitter, *path, written, hint);
  }
  if (const std::optional<Specializable> function = as_specializable(emitter, callee)) {
    return call_specialized(emitter, *function, written);
  }
  if (const auto* overloads = std::get_if<Overloads>(&callee)) {
    return call_functions(emitter, compile_callee(emitter, *overloads), nullptr, written);
  }
  if (Class* const* definition = std::get_if<Class*>(&callee)) {
    return construct(emitter, **definition, written);
  }
  if (const auto* method = std::get_if<BoundMethod>(&callee)) {
    return call_method(emitter, *method, written, hint);
  }

  ir::Value* object = value_of(emitter, callee);
  if (find_method(emitter, object->type, "__call__") == nullptr) {
    emitter.fail("{} cannot be called", annotation_of(object->type));
  }
  return call_method(emitter, {object, "__call__"}, written, hint);
}

Meaning emit_call(Emitter& emitter, const Expression& call, const ir::Type& hint) {
  const Meaning callee = emit_meaning(emitter, call[0]);
  const Expressions written = call.operands.drop_front();
  if (const auto* path = std::get_if<Path>(&callee)) {
    if (path->name == "slice") {
      return emit_slice_object(emitter, written);
    }
    if (path->name == "getattr") {
      return emit_getattr(emitter, written);
    }
    if (makes_iterable(path->name)) {
      return collect(emitter, emit_iterable(emitter, call), hint);
    }
  }
  return call_meaning(emitter, callee, written, hint);
}

}  // namespace taper::frontend

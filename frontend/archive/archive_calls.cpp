#include "frontend/archive/archive_calls.h"

#include <algorithm>
#include <array>

#include <llvm/ADT/StringExtras.h>

#include "core/format.h"
#include "frontend/archive/interfaces.h"
#include "frontend/emit/calls.h"
#include "frontend/emit/constant_values.h"
#include "frontend/emit/expressions.h"
#include "frontend/emit/intrinsics.h"
#include "frontend/scope/annotations.h"

namespace taper::frontend {
namespace {

ir::Type type_written(Emitter& emitter, const Expression& written) {
  return read_annotation(emitter.scope, emitter.tree, written).type;
}

ir::Value* emit_saved_constant(Emitter& emitter, Expressions written, ArchiveCode& code) {
  const auto index = static_cast<std::size_t>(written[0]->literal.to_int());
  const std::vector<ir::Type>& types = code.archive.constant_types;
  if (index >= types.size()) {
    emitter.fail("the archive has only {} constants", types.size());
  }
  const Value& constant = code.archive.constants[index];
  return ir::mentions(types[index], ir::TypeKind::Class)
             ? emit_module_constant(emitter, {constant, types[index]})
             : emitter.builder.constant(constant, types[index]);
}

ir::Value* emit_unsupported(Emitter& /*emitter*/, Expressions written, ArchiveCode& code) {
  const std::string problem = str(written[0]->literal);
  code.missing.insert(problem);
  throw FailsWhenReached{problem};
}

ir::Value* emit_selection(Emitter& emitter, Expressions written, ArchiveCode& /*code*/) {
  ir::Value* container = emit(emitter, *written[0]);
  return emit_child(emitter, container, emit(emitter, *written[1]));
}

ir::Value* emit_deferred(Emitter& emitter, Expressions written, ArchiveCode& code) {
  const Value& number = written[0]->literal;
  if (number.kind() != Value::Kind::Int ||
      static_cast<std::size_t>(number.to_int()) >= code.names.deferred.size()) {
    emitter.fail("awaitable takes a nested function");
  }
  const Nesting nesting = emitter.scope.nest(emitter.builder.location);
  return code.awaits.defer(emitter, *code.names.deferred[number.to_int()]);
}

ir::Value* emit_ready(Emitter& emitter, Expressions written, ArchiveCode& /*code*/) {
  return Awaits::ready(emitter, emit(emitter, *written[0]));
}

ir::Value* emit_wait(Emitter& emitter, Expressions written, ArchiveCode& code) {
  return code.awaits.wait(emitter, emit(emitter, *written[0]));
}

ir::Value* emit_new(Emitter& emitter, Expressions written, ArchiveCode& /*code*/) {
  const ir::Type type = type_written(emitter, *written[0]);
  if (!type.is(ir::TypeKind::Class)) {
    emitter.fail("{} is not a class", annotation_of(type));
  }
  return emitter.builder.insert({ir::NodeKind::CreateObject}, {}, {type}).output();
}

ir::Value* emit_annotate(Emitter& emitter, Expressions written, ArchiveCode& /*code*/) {
  return try_call_intrinsic(emitter, "torch.jit.annotate", written, {});
}

ir::Value* emit_unchecked_cast(Emitter& emitter, Expressions written, ArchiveCode& /*code*/) {
  return emitter.builder.cast(emit(emitter, *written[1]), type_written(emitter, *written[0]));
}

ir::Value* emit_unwrap(Emitter& emitter, Expressions written, ArchiveCode& /*code*/) {
  ir::Value* value = emit(emitter, *written[0]);
  return emitter.builder.cast(value, ir::without_none(value->type));
}

ir::Value* emit_uninitialized(Emitter& emitter, Expressions written, ArchiveCode& /*code*/) {
  return emitter.builder
      .insert({ir::NodeKind::Uninitialized}, {}, {type_written(emitter, *written[0])})
      .output();
}

// A future is its result.
ir::Value* emit_future(Emitter& emitter, Expressions written, ArchiveCode& /*code*/) {
  return emit(emitter, *written[0]);
}

// There is no profiler to tell of a `record_function`. Its handle is an int, or in older archives a
// tensor.
ir::Value* emit_profiler_handle(Emitter& emitter, Expressions /*written*/, ArchiveCode& /*code*/) {
  return emitter.builder.constant(0);
}

ir::Value* emit_old_profiler_handle(Emitter& emitter, Expressions written, ArchiveCode& code) {
  return emitter.apply("prim::NumToTensor", {emit_profiler_handle(emitter, written, code)});
}

ir::Value* emit_profiled_future(Emitter& emitter, Expressions written, ArchiveCode& /*code*/) {
  return emit(emitter, *written[1]);
}

struct SpecialForm {
  std::string_view name;
  std::size_t fewest_arguments;
  ir::Value* (*emit)(Emitter&, Expressions, ArchiveCode&);
};

constexpr auto special_forms = std::to_array<SpecialForm>({
    {"CONSTANTS", 1, emit_saved_constant},
    {"__child__", 2, emit_selection},
    {"__new__", 1, emit_new},
    {"__unsupported__", 1, emit_unsupported},
    {"annotate", 2, emit_annotate},
    {"aten::wait", 1, emit_future},
    {"awaitable", 1, emit_deferred},
    {"fork", 1, emit_future},
    {"prim::awaitable_nowait", 1, emit_ready},
    {"prim::awaitable_wait", 1, emit_wait},
    {"prim::unchecked_unwrap_optional", 1, emit_unwrap},
    {"profiler::_call_end_callbacks_on_jit_fut", 2, emit_profiled_future},
    {"profiler::_record_function_enter", 1, emit_old_profiler_handle},
    {"profiler::_record_function_enter_new", 1, emit_profiler_handle},
    {"profiler::_record_function_exit", 1, emit_profiler_handle},
    {"unchecked_cast", 2, emit_unchecked_cast},
    {"uninitialized", 1, emit_uninitialized},
});

// An operator that meant something else in archives older than `version`.
struct OldMeaning {
  std::string_view name;
  int version;
  std::string_view function;
};

constexpr auto old_meanings = std::to_array<OldMeaning>({
    {"aten::div", 4, "taper.old_meanings.div"},
    {"aten::div_", 4, "taper.old_meanings.div_"},
    {"aten::full", 5, "taper.old_meanings.full"},
    {"aten::linspace", 8, "taper.old_meanings.linspace"},
    {"aten::logspace", 9, "taper.old_meanings.logspace"},
});

// Null if the call means what it does today.
ir::Value* try_old_meaning(Emitter& emitter, std::string_view name, const Arguments& arguments,
                           int version) {
  const auto* row = std::ranges::find(old_meanings, name, &OldMeaning::name);
  const bool divides_numbers = name == "aten::div" && !arguments.empty() &&
                               !arguments.front().value->type.is(ir::TypeKind::Tensor);
  if (row == old_meanings.end() || version >= row->version || divides_numbers ||
      std::ranges::count(arguments, "rounding_mode", &CallArgument::keyword) > 0) {
    return nullptr;
  }
  try {
    return call_functions(emitter, emitter.environment().scripts.functions(row->function),
                          arguments);
  } catch (const Error&) {
    throw FailsWhenReached{
        fmt::format("this form of {} meant something else in version {} archives, which is not "
                    "supported; load and save the model with PyTorch 2",
                    name, version)};
  }
}

std::string describe_call(std::string_view name, const Arguments& arguments) {
  std::vector<std::string> types;
  for (const CallArgument& argument : arguments) {
    types.push_back(annotation_of(argument.value->type));
  }
  return fmt::format("{}({})", name, llvm::join(types, ", "));
}

ir::Value* emit_named_operator(Emitter& emitter, std::string_view name, const Arguments& arguments,
                               std::set<std::string>& missing) {
  const Environment& environment = emitter.environment();
  std::string lacking(name);
  if (!overloads_named(environment.operators, name).empty()) {
    ir::Value* result = try_call_operator(emitter.builder, environment.operators, name, arguments);
    if (result == nullptr) {
      lacking = describe_call(name, arguments);
    } else {
      const Operator& op = operator_of(emitter.last_operator());
      if (environment.implements(op)) {
        return result;
      }
      lacking = op.qualified_name();
    }
  }
  missing.insert(lacking);
  throw FailsWhenReached{fmt::format("Taper does not implement the operator {}", lacking)};
}

}  // namespace

std::vector<const Operator*> overloads_named(const OperatorRegistry& operators,
                                             llvm::StringRef name) {
  if (!name.contains('.')) {
    return operators.overloads(name);
  }
  name.consume_back(".default");
  const Operator* op = operators.find(name);
  return std::vector(op != nullptr ? 1 : 0, op);
}

std::vector<const ir::Function*> functions_for_operator(const Scripts& scripts,
                                                        llvm::StringRef name) {
  const auto [space, rest] = name.split("::");
  return scripts.functions(
      fmt::format("taper.saved.{}.{}", space.str(), rest.split('.').first.str()));
}

bool is_special_form(std::string_view path) {
  return std::ranges::count(special_forms, path, &SpecialForm::name) > 0;
}

ir::Value* emit_archive_call(Emitter& emitter, std::string_view path, Expressions written,
                             ArchiveCode& code) {
  if (const auto* form = std::ranges::find(special_forms, path, &SpecialForm::name);
      form != special_forms.end()) {
    if (written.size() < form->fewest_arguments) {
      emitter.fail("{} takes {} arguments, but got {}", path, form->fewest_arguments,
                   written.size());
    }
    return form->emit(emitter, written, code);
  }
  if (path.find("::") == std::string_view::npos) {
    return nullptr;
  }
  // A few operators are saved under their Python names.
  const Environment& environment = emitter.environment();
  std::optional<std::string> renamed;
  if (llvm::StringRef name = path; name.consume_front("aten::") && name.contains("autograd.")) {
    renamed = environment.builtins.find("torch." + name.str(), environment.operators);
  }
  path = renamed ? std::string_view(*renamed) : path;
  const Arguments arguments = emit_arguments(emitter, written);
  if (const auto functions = functions_for_operator(environment.scripts, path);
      !functions.empty()) {
    return call_functions(emitter, functions, arguments);
  }
  ir::Value* old = try_old_meaning(emitter, path, arguments, code.archive.version);
  return old != nullptr ? old : emit_named_operator(emitter, path, arguments, code.missing);
}

}  // namespace taper::frontend

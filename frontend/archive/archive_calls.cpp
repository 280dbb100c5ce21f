#include "frontend/archive/archive_calls.h"

#include <algorithm>
#include <array>

#include <llvm/ADT/StringExtras.h>

#include "frontend/emit/calls.h"
#include "frontend/emit/expressions.h"
#include "frontend/emit/intrinsics.h"
#include "frontend/scope/annotations.h"

namespace taper::frontend {
namespace {

ir::Type type_written(Emitter& emitter, const Expression& written) {
  return read_annotation(emitter.scope, emitter.tree, written).type;
}

ir::Value* emit_saved_constant(Emitter& emitter, Expressions written, const Archive& archive) {
  const auto index = static_cast<std::size_t>(written[0]->literal.to_int());
  if (index >= archive.constants.size()) {
    emitter.fail("the archive has only {} constants", archive.constants.size());
  }
  const Value& constant = archive.constants[index];
  if (ir::mentions(ir::type_of(constant), ir::TypeKind::Class)) {
    throw FailsWhenReached{"a constant that holds an object is not supported"};
  }
  return emitter.builder.constant(constant, ir::type_of(constant));
}

ir::Value* emit_new(Emitter& emitter, Expressions written, const Archive& /*archive*/) {
  const ir::Type type = type_written(emitter, *written[0]);
  if (!type.is(ir::TypeKind::Class)) {
    emitter.fail("{} is not a class", annotation_of(type));
  }
  return emitter.builder.insert({ir::NodeKind::CreateObject}, {}, {type}).output();
}

ir::Value* emit_annotate(Emitter& emitter, Expressions written, const Archive& /*archive*/) {
  return try_call_intrinsic(emitter, "torch.jit.annotate", written, {});
}

ir::Value* emit_unchecked_cast(Emitter& emitter, Expressions written, const Archive& /*archive*/) {
  return emitter.builder.cast(emit(emitter, *written[1]), type_written(emitter, *written[0]));
}

ir::Value* emit_unwrap(Emitter& emitter, Expressions written, const Archive& /*archive*/) {
  ir::Value* value = emit(emitter, *written[0]);
  return emitter.builder.cast(value, ir::without_none(value->type));
}

ir::Value* emit_uninitialized(Emitter& emitter, Expressions written, const Archive& /*archive*/) {
  return emitter.builder
      .insert({ir::NodeKind::Uninitialized}, {}, {type_written(emitter, *written[0])})
      .output();
}

// A future is its result.
ir::Value* emit_future(Emitter& emitter, Expressions written, const Archive& /*archive*/) {
  return emit(emitter, *written[0]);
}

// There is no profiler to tell of a `record_function`. Its handle is an int, or in older archives a
// tensor.
ir::Value* emit_profiler_handle(Emitter& emitter, Expressions /*written*/,
                                const Archive& /*archive*/) {
  return emitter.builder.constant(0);
}

ir::Value* emit_old_profiler_handle(Emitter& emitter, Expressions written, const Archive& archive) {
  return emitter.apply("prim::NumToTensor", {emit_profiler_handle(emitter, written, archive)});
}

ir::Value* emit_profiled_future(Emitter& emitter, Expressions written, const Archive& /*archive*/) {
  return emit(emitter, *written[1]);
}

struct SpecialForm {
  std::string_view name;
  std::size_t fewest_arguments;
  ir::Value* (*emit)(Emitter&, Expressions, const Archive&);
};

constexpr auto special_forms = std::to_array<SpecialForm>({
    {"CONSTANTS", 1, emit_saved_constant},
    {"__new__", 1, emit_new},
    {"annotate", 2, emit_annotate},
    {"aten::wait", 1, emit_future},
    {"fork", 1, emit_future},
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
  if (row == old_meanings.end() || version >= row->version ||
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
  if (!environment.operators.overloads(name).empty()) {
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

bool is_special_form(std::string_view path) {
  return std::ranges::count(special_forms, path, &SpecialForm::name) > 0;
}

ir::Value* emit_archive_call(Emitter& emitter, std::string_view path, Expressions written,
                             const Archive& archive, std::set<std::string>& missing) {
  if (const auto* form = std::ranges::find(special_forms, path, &SpecialForm::name);
      form != special_forms.end()) {
    if (written.size() < form->fewest_arguments) {
      emitter.fail("{} takes {} arguments, but got {}", path, form->fewest_arguments,
                   written.size());
    }
    return form->emit(emitter, written, archive);
  }
  if (path.find("::") == std::string_view::npos) {
    return nullptr;
  }
  const Arguments arguments = emit_arguments(emitter, written);
  ir::Value* old = try_old_meaning(emitter, path, arguments, archive.version);
  return old != nullptr ? old : emit_named_operator(emitter, path, arguments, missing);
}

}  // namespace taper::frontend

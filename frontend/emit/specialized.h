// Emits a function's body at the place of a call, for the very arguments of that call.
//
// So its parameters need no types and may be functions, and a constant decides its branches.
#pragma once

#include <memory>

#include "frontend/emit/emitter.h"

namespace taper::frontend {

struct Specializable {
  const Statement& definition;
  ModuleScope& scope;
  SyntaxTree& tree;
  std::uint32_t position = ModuleScope::end_of_file;
  /// For a closure.
  const Emitter* definer = nullptr;
  /// For a top-level function, which must not call itself.
  ScriptFunction* function = nullptr;
};

struct GivenArgument {
  Meaning meaning;
  std::string_view keyword{};
};

/// Empty where types are strict, and for a method or a function with overloads.
std::optional<Specializable> as_specializable(const Emitter& emitter, const Meaning& callee);

ir::Value* call_specialized(Emitter& emitter, const Specializable& callee, Expressions written);
ir::Value* call_specialized(Emitter& emitter, const Specializable& callee,
                            llvm::ArrayRef<GivenArgument> arguments);

/// The parameter's type, or with an index past the last the result's. Empty if it has no
/// annotation, or one that TorchScript lacks.
std::optional<ir::Type> annotated_type(const Specializable& function, std::size_t index);

/// The function as a definition of the operator. Each of the operator's parameters goes to the
/// keyword, or else to the next position; the function does without those that have no entry. Where
/// such an argument is not its default, or the function returns `NotImplemented`, `otherwise` is
/// applied, if it is not null.
std::unique_ptr<ir::Graph> emit_decomposition(ScriptFunction& function, const Operator& op,
                                              llvm::ArrayRef<std::optional<std::string>> keywords,
                                              const Operator* otherwise);

}  // namespace taper::frontend

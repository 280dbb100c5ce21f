// Types as they come, for code that was written to be run by Python: decompositions.
//
// There a tuple may stand for a list, a number for a tensor, and an optional for its value. Where
// types are strict, each function here does what TorchScript does, or nothing.
#pragma once

#include "frontend/emit/emitter.h"

namespace taper::frontend {

inline bool is_sequence_type(const ir::Type& type) {
  return type.is(ir::TypeKind::List) || (type.is(ir::TypeKind::Tuple) && type.name().empty());
}

/// An optional's value, which is checked when the program runs.
ir::Value* present(Emitter& emitter, ir::Value* value);

/// The type that values of both can be adapted to.
std::optional<ir::Type> meet(const Emitter& emitter, const ir::Type& left, const ir::Type& right,
                             const std::optional<ir::Type>& declared = std::nullopt);

/// The variable's type, which for an empty list that nothing has used is that of an empty tuple.
ir::Type open_type(const Emitter& emitter, const Variable& variable);
/// Gives such a list the type of the first item that it gets.
void settle_list(Emitter& emitter, ir::Value* list, const ir::Type& item);

/// Call it where `source` becomes `joined`, so that `isinstance` cannot take a number for a tensor.
void note_number(Emitter& emitter, const ir::Value& source, const ir::Value& joined);

/// The value as a `type`, or null.
ir::Value* adapt(Emitter& emitter, ir::Value* value, const ir::Type& type);
/// The value converted as an argument would be, or else as it is.
ir::Value* as_annotated(Emitter& emitter, ir::Value* value, const ir::Type& type);

void adapt_operands(Emitter& emitter, TokenKind symbol, ir::Value*& left, ir::Value*& right);

/// Unwraps each optional for which no candidate takes None, and wraps each number for which all
/// take a tensor.
Arguments adapt_arguments(Emitter& emitter, llvm::ArrayRef<const ir::Schema*> candidates,
                          llvm::ArrayRef<CallArgument> arguments);
Arguments adapt_arguments(Emitter& emitter, std::string_view operator_name,
                          llvm::ArrayRef<CallArgument> arguments);

}  // namespace taper::frontend

// Overload matching: which candidate a call means, and the inputs that it gets.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/SmallVector.h>

#include "builtins/registry.h"
#include "ir/builder.h"

namespace taper {

/// An argument of a call. Positional ones come first; a method's object is the first of them.
struct CallArgument {
  ir::Value* value;
  std::string keyword{};  ///< Empty for a positional argument.
};

struct Match {
  std::size_t candidate = 0;  ///< The winner's index.
  /// One for each parameter, converted to its type, and then any variadic arguments.
  llvm::SmallVector<ir::Value*> inputs{};
  /// One for each result, with the type variables bound.
  llvm::SmallVector<ir::Type, 1> results{};
};

/// Picks the first of the candidates that the arguments `Fit` best. Adds the winner's defaults and
/// conversions at the builder, and nothing else. Throws a compile error at the builder's location
/// that says why each candidate failed. `callee` is the name that the user wrote.
Match match_call(ir::Builder& builder, const OperatorRegistry& operators, std::string_view callee,
                 llvm::ArrayRef<const ir::Schema*> candidates,
                 llvm::ArrayRef<CallArgument> arguments);

/// Matches the overloads of `aten::add`, or the one overload `aten::add.Tensor` or
/// `aten::sqrt.default`, and applies the winner. Gives its result, None if it has none, or a tuple
/// if it has several, with fields if they are named. Throws as `match_call` does.
ir::Value* call_operator(ir::Builder& builder, const OperatorRegistry& operators,
                         std::string_view name, llvm::ArrayRef<CallArgument> arguments);

/// As `call_operator`, but gives null, and adds nothing, if no overload matches.
ir::Value* try_call_operator(ir::Builder& builder, const OperatorRegistry& operators,
                             std::string_view name, llvm::ArrayRef<CallArgument> arguments);

/// The value as a `type`, by the conversions that an argument gets; null if there is none.
/// A list or dict display that has no name and no uses yet may be rebuilt with other item types.
ir::Value* try_convert(ir::Builder& builder, const OperatorRegistry& operators, ir::Value* value,
                       const ir::Type& type);

}  // namespace taper

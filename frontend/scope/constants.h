// Evaluates what must be known before anything runs: module constants and default arguments.
#pragma once

#include <optional>

#include "frontend/scope/module_scope.h"

namespace taper::frontend {

/// The value of an expression of the scope's file, as code at `position` would see it, converted to
/// `type` if there is one. Throws if it takes more than host operators to compute, or fails.
TypedValue evaluate(ModuleScope& scope, const Expression& expression, std::uint32_t position,
                    const std::optional<ir::Type>& type);

/// Evaluates the constant once.
const TypedValue& evaluate(ModuleConstant& constant);

}  // namespace taper::frontend

// The reasons to refuse a user's decomposition, each with its line and its fix.
#pragma once

#include <vector>

#include "builtins/derivative.h"
#include "builtins/registry.h"
#include "decompositions/decorators.h"

namespace taper {

/// Throws unless each parameter and the return is annotated.
void require_annotations(const frontend::Definition& definition);

/// The overloads that the target stands for: one, or all. Throws if there are none.
std::vector<const Operator*> require_overloads(const Target& target,
                                               const OperatorRegistry& operators);

/// Those of the targets' overloads that the function can be the decomposition of. Throws if there
/// are none, naming any overload that it would fit.
std::vector<const Operator*> require_fitting_overloads(const frontend::Definition& definition,
                                                       const ir::Schema& signature,
                                                       llvm::ArrayRef<Target> targets,
                                                       const OperatorRegistry& operators);

/// Those of the target's overloads that the function can be the derivative of. Throws if there are
/// none.
std::vector<std::pair<const Operator*, Derivative>> require_fitting_derivatives(
    const std::shared_ptr<const ir::Function>& function, const Target& target,
    const OperatorRegistry& operators);

}  // namespace taper

// The reasons to refuse a user's decomposition, each with its line and its fix.
#pragma once

#include <vector>

#include "builtins/derivative.h"
#include "builtins/registry.h"
#include "decompositions/decorators.h"
#include "decompositions/signature_fit.h"

namespace taper {

/// Throws unless each parameter and the return is annotated.
void require_annotations(const frontend::Definition& definition);

/// The overloads that the target stands for: one, or all. Throws if there are none.
std::vector<const Operator*> require_overloads(const Target& target,
                                               const OperatorRegistry& operators);

struct FittingOverload {
  const Operator* op;
  DecompositionFit fit;
  /// Whether only its body can tell if the function is meant for this overload.
  bool is_tentative;
};

/// Those of the targets' overloads that the function can be the decomposition of: of each target,
/// those that it fits exactly, or else all that it fits. Throws if there are none, naming any
/// overload that it would fit.
std::vector<FittingOverload> require_fitting_overloads(const frontend::Script& script,
                                                       const frontend::Definition& definition,
                                                       llvm::ArrayRef<Target> targets,
                                                       const OperatorRegistry& operators);

/// Those of the target's overloads that the function can be the derivative of. Throws if there are
/// none.
std::vector<std::pair<const Operator*, Derivative>> require_fitting_derivatives(
    const std::shared_ptr<const ir::Function>& function, const Target& target,
    const OperatorRegistry& operators);

}  // namespace taper

// Compares an operator's gradients with finite differences of its results.
#pragma once

#include "tools/sample_runner.h"

namespace taper::tools {

/// Tries each tensor parameter on the float64 samples, away from kinks and poles.
Verdict check_derivative(const Operator& op, const Scope& scope);

}  // namespace taper::tools

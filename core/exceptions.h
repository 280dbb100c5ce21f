// Turns every way of failing into an `Error`. That includes LLVM's, which would end the process:
// once this file is loaded, they throw standard exceptions.
#pragma once

#include "core/float_mode.h"
#include "taper/error.h"

namespace taper {

/// The exception that is being handled. It needs no memory to report that there is none.
Error current_error();

/// Runs the body of a public function, which promises to throw nothing but `Error`, and neither to
/// heed nor to change the host's floating-point mode.
template <typename Body>
decltype(auto) throwing_only_errors(Body body) {
  const DefaultFloatMode mode;
  try {
    return body();
  } catch (...) {
    throw current_error();
  }
}

}  // namespace taper

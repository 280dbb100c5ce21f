// Keeps the process alive when memory runs out around LLVM, which is not written for exceptions.
#pragma once

#include <memory>
#include <tuple>

#include "core/headroom.h"
#include "taper/error.h"

namespace taper::cpu {

/// Gives `work(*state)`. If LLVM throws, its objects are half built and cannot be destroyed, so
/// `state` must own them all, and it is leaked.
template <typename State, typename Work>
auto with_llvm(std::unique_ptr<State> state, Work work) {
  require_headroom();
  try {
    return work(*state);
  } catch (const Error&) {
    throw;
  } catch (...) {
    std::ignore = state.release();
    throw;
  }
}

}  // namespace taper::cpu

// What every backend's compiler passes before it compiles a kernel.
#pragma once

#include <atomic>
#include <cstdint>

#include "core/budget.h"

namespace taper {

/// One for each module. Safe to use from many threads.
class CompileGate {
 public:
  /// Counts one compile. Throws instead if the call may not compile, or is out of time.
  void enter() {
    if (const Budget* budget = Budget::current()) {
      budget->check_compile();
    }
    ++count_;
  }

  std::uint64_t count() const { return count_; }

 private:
  std::atomic<std::uint64_t> count_ = 0;
};

}  // namespace taper

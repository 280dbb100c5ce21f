// What every backend's compiler passes through to compile a kernel.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <string>

#include <llvm/ADT/STLFunctionalExtras.h>

#include "core/budget.h"

namespace taper {

/// One for each module. Safe to use from many threads.
class CompileGate {
 public:
  explicit CompileGate(std::size_t max_kernels) : max_kernels(max_kernels) {}

  /// Past this many in its cache, a compiler drops those that no plan uses.
  const std::size_t max_kernels;

  /// Gives the code that `compile` makes, and counts it. Throws instead if the call may not
  /// compile, or is out of time.
  std::string pass(llvm::function_ref<std::string()> compile) {
    if (const Budget* budget = Budget::current()) {
      budget->check_compile();
    }
    ++count_;
    const auto start = std::chrono::steady_clock::now();
    std::string code = compile();
    nanoseconds_ += std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count();
    bytes_ += code.size();
    return code;
  }

  std::uint64_t count() const { return count_; }
  std::uint64_t bytes() const { return bytes_; }
  std::chrono::nanoseconds time() const { return std::chrono::nanoseconds(nanoseconds_); }

 private:
  std::atomic<std::uint64_t> count_ = 0;
  std::atomic<std::uint64_t> bytes_ = 0;
  std::atomic<std::int64_t> nanoseconds_ = 0;
};

}  // namespace taper

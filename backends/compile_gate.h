// What every backend's compiler passes through to compile a kernel.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <string>

#include <llvm/ADT/STLFunctionalExtras.h>

#include "backends/disk_cache.h"
#include "core/budget.h"
#include "taper/options.h"

namespace taper {

/// One for each module. Safe to use from many threads.
class CompileGate {
 public:
  explicit CompileGate(const Options& options) : max_kernels(options.max_kernels) {
    if (!options.cache_directory.empty()) {
      disk_.emplace(options.cache_directory, options.max_cache_bytes);
    }
  }

  /// Past this many in its cache, a compiler drops those that no plan uses.
  const std::size_t max_kernels;

  /// Gives the code that the disk has for the key. Otherwise gives what `compile` makes, and counts
  /// it, or throws if the call may not compile or is out of time.
  std::string pass(std::string_view key, llvm::function_ref<std::string()> compile) {
    if (std::optional<std::string> kept = disk_ ? disk_->find(key) : std::nullopt) {
      return std::move(*kept);
    }
    if (const Budget* budget = Budget::current()) {
      budget->check_compile();
    }
    ++count_;
    const auto start = std::chrono::steady_clock::now();
    std::string code = compile();
    nanoseconds_ += std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count();
    bytes_ += code.size();
    if (disk_) {
      disk_->insert(key, code);
    }
    return code;
  }

  std::uint64_t count() const { return count_; }
  std::uint64_t bytes() const { return bytes_; }
  std::chrono::nanoseconds time() const { return std::chrono::nanoseconds(nanoseconds_); }

 private:
  std::optional<DiskCache> disk_;
  std::atomic<std::uint64_t> count_ = 0;
  std::atomic<std::uint64_t> bytes_ = 0;
  std::atomic<std::int64_t> nanoseconds_ = 0;
};

}  // namespace taper

// Compiles scheduled kernels with LLVM, and loads them into this process.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "backends/compile_gate.h"
#include "backends/cpu/image.h"
#include "backends/cpu/schedule.h"

namespace llvm {
class TargetMachine;
}

namespace taper::cpu {

struct ScheduledKernel {
  const kernel::Kernel& kernel;
  Schedule schedule;
};

/// Loaded kernels, which several compilers may share. Safe to use from many threads.
class KernelCache {
 public:
  /// Empty if there is none.
  LoadedCode find(const std::string& key);
  /// Past `most`, it first drops those that no plan uses.
  LoadedCode insert(const std::string& key, const LoadedCode& code, std::size_t most);

 private:
  std::mutex mutex_;
  std::unordered_map<std::string, LoadedCode> codes_;
};

/// Safe to use from many threads; no lock is held while compiling.
class Compiler {
 public:
  enum class Output { LLVM, Assembly, Object };

  Compiler(Target target, CompileGate& gate, std::shared_ptr<KernelCache> cache);
  ~Compiler();

  const Target& target() const { return target_; }

  /// The code of each kernel. It comes from a bounded cache if one that differs only in its sizes
  /// has been compiled. The others pass the gate, which may throw, and share the threads.
  std::vector<LoadedCode> load(llvm::ArrayRef<ScheduledKernel> kernels, int threads);

  /// One module, in which the functions are `kernel0`, `kernel1` and so on.
  std::string compile(llvm::ArrayRef<ScheduledKernel> kernels, Output output);

 private:
  std::unique_ptr<llvm::TargetMachine> borrow_machine();

  Target target_;
  std::string key_start_;  // Stands for the target.
  CompileGate& gate_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<llvm::TargetMachine>> idle_machines_;
  std::shared_ptr<KernelCache> cache_;
};

}  // namespace taper::cpu

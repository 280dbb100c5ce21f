// Compiles CUDA C++ for the GPU, and keeps what it has loaded.
#pragma once

#include <mutex>
#include <string>
#include <unordered_map>

#include "backends/compile_gate.h"
#include "core/cuda/gpu.h"

namespace taper::cuda {

/// Safe to use from many threads; no lock is held while compiling. It needs no GPU until `load`.
class Compiler {
 public:
  explicit Compiler(CompileGate& gate) : gate_(gate) {}

  /// The function `extern "C" __global__ void kernel(...)` of `source`, which follows the text of
  /// `prelude.cuh`. It comes from a bounded cache, or else passes the gate, which may throw.
  LoadedKernel load(const std::string& source);

 private:
  CompileGate& gate_;
  std::mutex mutex_;
  std::unordered_map<std::string, LoadedKernel> cache_;
};

/// The text of a `.cuh` file in this folder or below it, such as `prelude.cuh`.
std::string_view source_file(std::string_view name);

}  // namespace taper::cuda

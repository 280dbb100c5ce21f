// The small kernels around NVIDIA's libraries, each of which works on one element at a time.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include <llvm/ADT/SmallVector.h>

#include "backends/cuda/compiler.h"

namespace taper::cuda {

/// The members of a struct that holds only pointers and 64-bit integers.
using Words = llvm::SmallVector<std::int64_t, 48>;

inline std::int64_t word_of(const std::byte* address) {
  return reinterpret_cast<std::intptr_t>(address);
}
inline std::int64_t word_of(const std::shared_ptr<std::byte>& memory) {
  return word_of(memory.get());
}

class ElementKernel {
 public:
  /// `source` defines `struct Parameters` and `__device__ void element(Index, const Parameters&)`.
  /// `Index` is unsigned, and wide enough for `max_count` elements.
  /// `take(index, size)` removes the index's last digit in the radix `size`, and returns it.
  ElementKernel(Compiler& compiler, std::int64_t max_count, const std::string& source);

  /// `parameters` starts with the bytes of the source's `Parameters`.
  template <typename Parameters>
  void launch(std::int64_t count, Parameters parameters) const {
    launch_with(count, static_cast<void*>(&parameters));
  }
  void launch(std::int64_t count, Words parameters) const { launch_with(count, parameters.data()); }

 private:
  void launch_with(std::int64_t count, void* parameters) const;

  LoadedKernel kernel_;
};

}  // namespace taper::cuda

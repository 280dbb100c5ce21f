// Copies strided tensors on the GPU into the layouts that NVIDIA's libraries take.
#pragma once

#include <memory>
#include <optional>

#include "backends/cuda/library/element_kernel.h"
#include "core/layout.h"

namespace taper::cuda {

/// Device memory for the work of one launch, which counts against the call's memory limit.
std::shared_ptr<std::byte> allocate_scratch(std::int64_t bytes);

/// The same elements in the same order, on as few axes as will hold them.
Layout with_axes_merged(const Layout& layout);

/// Writes a tensor's elements in row-major order.
class DenseCopy {
 public:
  DenseCopy(const Layout& source, Compiler& compiler);

  void operator()(std::byte* target, const std::byte* source) const;

 private:
  Layout parts_;
  ElementKernel kernel_;
};

/// An argument that a library reads where it lies if it can, and otherwise from a row-major copy.
class LibraryOperand {
 public:
  /// Elements must be aligned to `alignment`, which the address of a tensor may or may not be.
  LibraryOperand(const Layout& layout, bool needs_copy, std::int64_t alignment, Compiler& compiler);

  bool is_copied(const std::byte* first) const;

  /// `first` itself, or a copy in scratch memory, which the result owns.
  std::shared_ptr<std::byte> at(std::byte* first) const;

 private:
  bool needs_copy_;
  std::int64_t alignment_;
  std::int64_t bytes_;
  std::optional<DenseCopy> copy_;
};

}  // namespace taper::cuda

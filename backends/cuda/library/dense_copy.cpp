#include "backends/cuda/library/dense_copy.h"

#include <fmt/core.h>

#include "core/device.h"

namespace taper::cuda {
namespace {

constexpr const char* dense_copy_source = R"(
struct Parameters {
  Part* target;
  const Part* source;
  struct { int64 size, stride; } axes[rank];
};

__device__ inline void element(Index index, const Parameters& copy) {
  Index rest = index;
  int64 offset = 0;
#pragma unroll
  for (int axis = rank - 1; axis > 0; --axis) {
    offset += take(rest, copy.axes[axis].size) * copy.axes[axis].stride;
  }
  copy.target[index] = copy.source[offset + int64(rest) * copy.axes[0].stride];
}
)";

/// A complex element moves as two real ones, since it may be aligned only as they are.
Layout real_parts_of(Layout layout) {
  if (is_complex(layout.dtype)) {
    for (std::int64_t& stride : layout.strides) {
      stride *= 2;
    }
    layout.sizes.push_back(2);
    layout.strides.push_back(1);
    layout.dtype = real_dtype(layout.dtype);
  }
  return with_axes_merged(layout);
}

}  // namespace

std::shared_ptr<std::byte> allocate_scratch(std::int64_t bytes) {
  const std::shared_ptr<Storage> storage = allocate_storage(bytes, Device::CUDA);
  return {storage, storage->data};
}

Layout with_axes_merged(const Layout& layout) {
  Layout merged{layout.dtype, {1}, {0}};
  for (const auto [size, stride] : llvm::zip(layout.sizes, layout.strides)) {
    if (size == 1) {
      continue;
    }
    if (merged.sizes.back() == 1 || merged.strides.back() == size * stride) {
      merged.sizes.back() *= size;
      merged.strides.back() = stride;
    } else {
      merged.sizes.push_back(size);
      merged.strides.push_back(stride);
    }
  }
  return merged;
}

DenseCopy::DenseCopy(const Layout& source, Compiler& compiler)
    : parts_(real_parts_of(source)),
      kernel_(compiler, parts_.numel(),
              fmt::format("using Part = uint{};\nconstexpr int rank = {};\n{}",
                          8 * element_size(parts_.dtype), parts_.rank(), dense_copy_source)) {}

void DenseCopy::operator()(std::byte* target, const std::byte* source) const {
  Words parameters = {word_of(target), word_of(source)};
  for (std::size_t axis = 0; axis < parts_.rank(); ++axis) {
    parameters.append({parts_.sizes[axis], parts_.strides[axis]});
  }
  kernel_.launch(parts_.numel(), parameters);
}

LibraryOperand::LibraryOperand(const Layout& layout, bool needs_copy, std::int64_t alignment,
                               Compiler& compiler)
    : needs_copy_(needs_copy),
      alignment_(alignment),
      bytes_(layout.numel() * element_size(layout.dtype)) {
  if (needs_copy || alignment > element_size(real_dtype(layout.dtype))) {
    copy_.emplace(layout, compiler);
  }
}

bool LibraryOperand::is_copied(const std::byte* first) const {
  return needs_copy_ || (copy_ && reinterpret_cast<std::uintptr_t>(first) % alignment_ != 0);
}

std::shared_ptr<std::byte> LibraryOperand::at(std::byte* first) const {
  if (!is_copied(first)) {
    return {std::shared_ptr<void>(), first};
  }
  std::shared_ptr<std::byte> scratch = allocate_scratch(bytes_);
  (*copy_)(scratch.get(), first);
  return scratch;
}

}  // namespace taper::cuda

// Sorts along one axis: elements become keys, and the keys' order becomes the result.

#include <limits>

#include <fmt/core.h>

#include "backends/cuda/library/key_sort.h"
#include "backends/cuda/library/routines.h"
#include "core/tensor.h"
#include "core/value.h"

namespace taper::cuda {
namespace {

/// The kernel's `kind` and `infinity`.
Words key_form(DType dtype) {
  if (!is_floating(dtype)) {
    return {dtype == DType::Bool ? 0 : (dtype == DType::UInt8 ? 1 : 2), 0};
  }
  std::int64_t infinity = 0;
  store_element(dtype, reinterpret_cast<std::byte*>(&infinity),
                std::numeric_limits<double>::infinity());
  return {3, infinity};
}

}  // namespace

PreparedCall prepare_argsort(llvm::ArrayRef<Value> arguments, const Layout& result,
                             Compiler& compiler) {
  const Layout& source = tensor_of(arguments[0]);
  const auto dim = static_cast<std::size_t>(arguments[1].to_int());
  const std::int64_t count = source.numel();

  Words axes;
  for (std::size_t axis = 0; axis < source.rank(); ++axis) {
    if (axis != dim && source.sizes[axis] > 1) {
      axes.append({source.sizes[axis], source.strides[axis], result.strides[axis]});
    }
  }
  axes.append({source.sizes[dim], source.strides[dim], result.strides[dim]});

  const std::int64_t bytes = element_size(source.dtype);
  const KeySort sorter(count / source.sizes[dim], source.sizes[dim], bytes == 8, compiler);
  const ElementKernel kernel(
      compiler, count,
      fmt::format("{}using Bits = uint{};\nconstexpr int rank = {};\n{}", sorter.key_source(),
                  8 * bytes, axes.size() / 3, source_file("library/argsort.cuh")));

  Words fixed = key_form(source.dtype);
  fixed.push_back(arguments[2].to_bool() ? 1 : 0);
  fixed.append(axes);
  return [=](std::byte* const* tensors) {
    KeySort::Lines lines = sorter.allocate();
    const auto launch = [&](std::int64_t is_sorted) {
      Words words = {is_sorted, word_of(tensors[0]), word_of(tensors[1]), word_of(lines.keys),
                     word_of(lines.order)};
      words.append(fixed);
      kernel.launch(count, words);
    };
    launch(0);
    sorter.sort(lines);
    launch(1);
  };
}

}  // namespace taper::cuda

// Convolutions as cuBLAS products over patches, one product for each group. A result is
// channels-last, so it is a matrix with a row for each position.

#include <algorithm>

#include "backends/cuda/library/cublas.h"
#include "backends/cuda/library/dense_copy.h"
#include "backends/cuda/library/routines.h"
#include "backends/cuda/library/windows.h"
#include "core/tensor.h"

namespace taper::cuda {
namespace {

constexpr std::int64_t float_bytes = sizeof(float);

/// Patches are made a part at a time, in about this many floats.
constexpr std::int64_t max_patch_floats = 1 << 24;

/// With fewer outputs in a group, as in a depthwise convolution, a patch costs more than its use.
constexpr std::int64_t min_outputs_for_patches = 8;

/// The layout with its channels moved last, which is contiguous if the tensor is channels-last.
Layout by_position(Layout layout) {
  std::rotate(layout.sizes.begin() + 1, layout.sizes.begin() + 2, layout.sizes.end());
  std::rotate(layout.strides.begin() + 1, layout.strides.begin() + 2, layout.strides.end());
  return layout;
}

LibraryOperand contiguous_floats(const Layout& layout, Compiler& compiler) {
  return {layout, !layout.is_contiguous(), float_bytes, compiler};
}

/// What the three methods share.
struct Convolution {
  Convolution(const ConvolutionArguments& call, const Layout& result, Compiler& compiler)
      : windows(call, result),
        weight(contiguous_floats(layout_of(call.weight), compiler)),
        has_bias(call.bias.has_value()),
        taps(call.weight->numel() / call.weight->sizes[0] / call.weight->sizes[1]),
        positions(result.numel() / windows.outputs) {}

  static Layout layout_of(const Tensor& tensor) {
    return {tensor->dtype, tensor->sizes, tensor->strides};
  }

  std::byte* result_in(std::byte* const* tensors) const { return tensors[has_bias ? 3 : 2]; }

  Windows windows_from(const std::byte* source, std::byte* target,
                       std::byte* const* tensors) const {
    Windows parameters = windows;
    parameters.source = source;
    parameters.target = target;
    parameters.bias = has_bias ? tensors[2] : nullptr;
    return parameters;
  }

  Windows windows;
  LibraryOperand weight;
  bool has_bias;
  std::int64_t taps;
  std::int64_t positions;
};

PreparedCall prepare_direct(const ConvolutionArguments& call, const Convolution& shared,
                            Compiler& compiler) {
  const std::int64_t count = shared.positions * shared.windows.outputs;
  const ElementKernel convolve = load_window_kernel(
      WindowKernel::Convolve, call, std::max(count, shared.windows.inputs), compiler);

  return [=](std::byte* const* tensors) {
    const std::shared_ptr<std::byte> weight = shared.weight.at(tensors[1]);
    Windows parameters = shared.windows_from(tensors[0], shared.result_in(tensors), tensors);
    parameters.weight = weight.get();
    convolve.launch(count, parameters);
  };
}

/// Whether the input, as it lies, is already the matrix of patches.
bool is_its_own_patches(const ConvolutionArguments& call, std::int64_t taps) {
  const auto all_are = [](ShapeRef values, std::int64_t value) {
    return llvm::count(values, value) == std::ssize(values);
  };
  return taps == 1 && all_are(call.stride, 1) && all_are(call.padding_before, 0) &&
         all_are(call.padding_after, 0) &&
         by_position(Convolution::layout_of(call.input)).is_contiguous();
}

PreparedCall prepare_over_patches(const ConvolutionArguments& call, const Convolution& shared,
                                  Compiler& compiler) {
  const std::int64_t outputs = shared.windows.outputs;
  const std::int64_t patch = shared.windows.inputs * shared.taps;
  std::int64_t rows_at_once = shared.positions;

  std::optional<ElementKernel> unfold;
  if (!is_its_own_patches(call, shared.taps)) {
    rows_at_once = std::clamp<std::int64_t>(max_patch_floats / patch, 1, shared.positions);
    unfold = load_window_kernel(WindowKernel::Unfold, call,
                                std::max(rows_at_once * patch, shared.positions), compiler);
  }
  std::optional<DenseCopy> spread_bias;
  if (shared.has_bias) {
    const Layout rows{DType::Float32, {shared.positions, outputs}, {0, shared.windows.bias_stride}};
    spread_bias.emplace(rows, compiler);
  }

  const std::int64_t inner = patch / call.groups;
  const std::int64_t columns = outputs / call.groups;
  const MatrixProduct whole{.dtype = DType::Float32,
                            .count = call.groups,
                            .rows = rows_at_once,
                            .inner = inner,
                            .columns = columns,
                            .left = {.line = patch, .batch = inner},
                            .right = {.line = inner, .batch = inner * columns, .by_columns = true},
                            .result = {.line = outputs, .batch = columns},
                            .accumulates = shared.has_bias};

  return [=](std::byte* const* tensors) {
    std::byte* const result = shared.result_in(tensors);
    const std::shared_ptr<std::byte> weight = shared.weight.at(tensors[1]);
    if (spread_bias) {
      (*spread_bias)(result, tensors[2]);
    }
    if (!unfold) {
      multiply(whole, tensors[0], weight.get(), result);
      return;
    }

    const std::shared_ptr<std::byte> patches = allocate_scratch(whole.rows * patch * float_bytes);
    Windows parameters = shared.windows_from(tensors[0], patches.get(), tensors);
    for (std::int64_t first = 0; first < shared.positions; first += whole.rows) {
      MatrixProduct part = whole;
      part.rows = std::min(whole.rows, shared.positions - first);
      parameters.first_position = first;
      unfold->launch(part.rows * patch, parameters);
      multiply(part, patches.get(), weight.get(), result + (first * outputs * float_bytes));
    }
  };
}

/// Each input pixel times the weight is a patch of the result, and those patches are summed.
PreparedCall prepare_transposed(const ConvolutionArguments& call, const Convolution& shared,
                                Compiler& compiler) {
  const std::int64_t inputs = shared.windows.inputs;
  const std::int64_t images = call.input->sizes[0];
  const std::int64_t pixels = call.input->numel() / images / inputs;
  const std::int64_t patch = shared.windows.outputs * shared.taps;
  const std::int64_t result_floats = shared.positions / images * shared.windows.outputs;
  check_sizes(Shape{pixels, patch});
  const auto at_once = std::clamp<std::int64_t>(max_patch_floats / pixels / patch, 1, images);

  const LibraryOperand input =
      contiguous_floats(by_position(Convolution::layout_of(call.input)), compiler);
  const ElementKernel fold =
      load_window_kernel(WindowKernel::Fold, call, at_once * result_floats, compiler);

  const std::int64_t inner = inputs / call.groups;
  const std::int64_t columns = patch / call.groups;
  const MatrixProduct whole{.dtype = DType::Float32,
                            .count = call.groups,
                            .rows = at_once * pixels,
                            .inner = inner,
                            .columns = columns,
                            .left = {.line = inputs, .batch = inner},
                            .right = {.line = columns, .batch = inner * columns},
                            .result = {.line = patch, .batch = columns},
                            .accumulates = false};

  return [=](std::byte* const* tensors) {
    const std::shared_ptr<std::byte> rows = input.at(tensors[0]);
    const std::shared_ptr<std::byte> weight = shared.weight.at(tensors[1]);
    const std::shared_ptr<std::byte> patches = allocate_scratch(whole.rows * patch * float_bytes);

    for (std::int64_t first = 0; first < images; first += at_once) {
      const std::int64_t count = std::min(at_once, images - first);
      MatrixProduct part = whole;
      part.rows = count * pixels;
      multiply(part, rows.get() + (first * pixels * inputs * float_bytes), weight.get(),
               patches.get());

      std::byte* const result = shared.result_in(tensors) + (first * result_floats * float_bytes);
      fold.launch(count * result_floats, shared.windows_from(patches.get(), result, tensors));
    }
  };
}

}  // namespace

PreparedCall prepare_convolution(llvm::ArrayRef<Value> arguments, const Layout& result,
                                 Compiler& compiler) {
  const ConvolutionArguments call(arguments);
  const Convolution shared(call, result, compiler);
  if (call.transposed) {
    return prepare_transposed(call, shared, compiler);
  }
  if (call.groups > 1 && shared.windows.outputs / call.groups < min_outputs_for_patches) {
    return prepare_direct(call, shared, compiler);
  }
  return prepare_over_patches(call, shared, compiler);
}

}  // namespace taper::cuda

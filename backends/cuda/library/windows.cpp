#include "backends/cuda/library/windows.h"

#include <fmt/core.h>

#include "core/tensor.h"

namespace taper::cuda {
namespace {

constexpr const char* windows_source = R"(
[[maybe_unused]] constexpr int64 taps = int64(depth) * height * width;

struct Axis { int64 input_size, input_stride, result_size, stride, padding, dilation; };

struct Parameters {
  float* target;
  const float *source, *weight, *bias;
  int64 first_position, image_stride, channel_stride, bias_stride, inputs, outputs, groups;
  Axis z, y, x;
};

struct Pixel { int64 image, z, y, x; };

__device__ inline Pixel result_pixel(Index position, const Parameters& call) {
  const int64 x = take(position, call.x.result_size);
  const int64 y = take(position, call.y.result_size);
  const int64 z = take(position, call.z.result_size);
  return {int64(position), z, y, x};
}

__device__ inline float bias_of(int64 output, const Parameters& call) {
  return call.bias != nullptr ? call.bias[output * call.bias_stride] : 0.0f;
}

// Which input a tap of the window at `at` covers. Negative in the padding.
__device__ inline int64 covered(const Axis& axis, int64 at, int64 tap) {
  const int64 input = at * axis.stride - axis.padding + tap * axis.dilation;
  return input < axis.input_size ? input : -1;
}

__device__ inline Pixel covered(Pixel at, int64 z, int64 y, int64 x, const Parameters& call) {
  return {at.image, covered(call.z, at.z, z), covered(call.y, at.y, y), covered(call.x, at.x, x)};
}

// Which input a transposed convolution spreads to `at` through a tap. Negative if none.
__device__ inline int64 spread_from(const Axis& axis, int64 at, int64 tap) {
  const int64 start = at + axis.padding - tap * axis.dilation;
  Index input = Index(start);
  return start >= 0 && take(input, axis.stride) == 0 && int64(input) < axis.input_size
             ? int64(input) : -1;
}

__device__ inline const float* input_at(Pixel pixel, int64 channel, const Parameters& call) {
  return call.source + pixel.image * call.image_stride + channel * call.channel_stride +
         pixel.z * call.z.input_stride + pixel.y * call.y.input_stride +
         pixel.x * call.x.input_stride;
}
)";

constexpr const char* unfold_source = R"(
__device__ inline void element(Index index, const Parameters& call) {
  Index rest = index;
  const int64 x = take(rest, width);
  const int64 y = take(rest, height);
  const int64 z = take(rest, depth);
  const int64 channel = take(rest, call.inputs);
  const Pixel at = result_pixel(rest + Index(call.first_position), call);
  const Pixel from = covered(at, z, y, x, call);
  call.target[index] = (from.z | from.y | from.x) >= 0 ? *input_at(from, channel, call) : 0.0f;
}
)";

constexpr const char* fold_source = R"(
__device__ inline void element(Index index, const Parameters& call) {
  Index rest = index;
  const int64 output = take(rest, call.outputs);
  const Pixel at = result_pixel(rest, call);
  float sum = bias_of(output, call);
  for (int64 tap = 0; tap < taps; ++tap) {
    const int64 z = spread_from(call.z, at.z, tap / width / height);
    const int64 y = spread_from(call.y, at.y, tap / width % height);
    const int64 x = spread_from(call.x, at.x, tap % width);
    if ((z | y | x) < 0) continue;
    const int64 position =
        ((at.image * call.z.input_size + z) * call.y.input_size + y) * call.x.input_size + x;
    sum += call.source[(position * call.outputs + output) * taps + tap];
  }
  call.target[index] = sum;
}
)";

constexpr const char* convolve_source = R"(
__device__ inline void element(Index index, const Parameters& call) {
  Index rest = index;
  const int64 output = take(rest, call.outputs);
  const Pixel at = result_pixel(rest, call);
  const int64 channels = Index(call.inputs) / Index(call.groups);
  const int64 first = Index(output) / (Index(call.outputs) / Index(call.groups)) * channels;
  float sum = bias_of(output, call);
  for (int64 channel = 0; channel < channels; ++channel) {
    for (int64 tap = 0; tap < taps; ++tap) {
      const Pixel from =
          covered(at, tap / width / height, tap / width % height, tap % width, call);
      if ((from.z | from.y | from.x) < 0) continue;
      const float weight = call.weight[(output * channels + channel) * taps + tap];
      sum = fmaf(*input_at(from, first + channel, call), weight, sum);
    }
  }
  call.target[index] = sum;
}
)";

}  // namespace

Windows::Windows(const ConvolutionArguments& call, const Layout& result)
    : image_stride(call.input->strides[0]),
      channel_stride(call.input->strides[1]),
      bias_stride(call.bias ? (*call.bias)->strides[0] : 0),
      inputs(call.input->sizes[1]),
      outputs(result.sizes[1]),
      groups(call.groups) {
  const std::size_t count = call.stride.size();
  for (std::size_t axis = 0; axis < count; ++axis) {
    axes[axes.size() - count + axis] = {.input_size = call.input->sizes[axis + 2],
                                        .input_stride = call.input->strides[axis + 2],
                                        .result_size = result.sizes[axis + 2],
                                        .stride = call.stride[axis],
                                        .padding = call.padding_before[axis],
                                        .dilation = call.dilation[axis]};
  }
}

ElementKernel load_window_kernel(WindowKernel kind, const ConvolutionArguments& call,
                                 std::int64_t max_count, Compiler& compiler) {
  // The window's size is a constant, which spares most of the divisions.
  Shape window(ShapeRef(call.weight->sizes).drop_front(2));
  window.insert(window.begin(), 3 - window.size(), 1);

  constexpr std::array sources = {unfold_source, fold_source, convolve_source};
  return {compiler, max_count,
          fmt::format("constexpr int depth = {}, height = {}, width = {};{}{}", window[0],
                      window[1], window[2], windows_source, sources[static_cast<int>(kind)])};
}

}  // namespace taper::cuda

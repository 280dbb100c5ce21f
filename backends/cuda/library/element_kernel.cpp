#include "backends/cuda/library/element_kernel.h"

#include <algorithm>
#include <array>
#include <limits>

#include <fmt/core.h>

namespace taper::cuda {
namespace {

constexpr int element_block_threads = 256;

/// Enough to fill any GPU many times over. Past this, a thread takes several elements.
constexpr std::int64_t max_element_blocks = 1 << 16;

std::string element_kernel_source(std::int64_t max_count, const std::string& source) {
  // A GPU divides 64-bit integers several times more slowly.
  const bool is_narrow = max_count <= std::numeric_limits<std::int32_t>::max();
  return fmt::format(R"(
using Index = {};

__device__ inline int64 take(Index& index, int64 size) {{
  const Index digit = index % Index(size);
  index /= Index(size);
  return digit;
}}
{}
extern "C" __global__ void __launch_bounds__({}) kernel(int64 count, Parameters parameters) {{
  const Index step = Index(gridDim.x) * blockDim.x;
  for (Index index = blockIdx.x * blockDim.x + threadIdx.x; index < Index(count); index += step) {{
    element(index, parameters);
  }}
}}
)",
                     is_narrow ? "uint32" : "uint64", source, element_block_threads);
}

}  // namespace

ElementKernel::ElementKernel(Compiler& compiler, std::int64_t max_count, const std::string& source)
    : kernel_(compiler.load(element_kernel_source(max_count, source))) {}

void ElementKernel::launch_with(std::int64_t count, void* parameters) const {
  const std::int64_t blocks = (count + element_block_threads - 1) / element_block_threads;
  std::array<void*, 2> addresses = {&count, parameters};
  kernel_.launch({std::min(blocks, max_element_blocks), 1, element_block_threads},
                 addresses.data());
}

}  // namespace taper::cuda

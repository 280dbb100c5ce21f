// Scatters with too many indices for one thread to take in turn. scatter.cuh has the method.

#include <fmt/core.h>

#include "backends/cuda/expressions.h"
#include "backends/cuda/library/dense_copy.h"
#include "backends/cuda/library/key_sort.h"
#include "backends/cuda/library/library.h"

namespace taper::cuda {
namespace {

constexpr std::int64_t scatter_chunk = 128;

/// Axes as the kernel's `Axis` lists them.
struct ScatterAxes {
  std::int64_t count = 1;
  std::size_t rank = 0;
  Words words;

  void add(std::int64_t size, ShapeRef strides) {
    count *= size;
    ++rank;
    words.push_back(size);
    words.append(strides.begin(), strides.end());
  }
};

/// A complex element is two real ones, side by side.
struct ScatterShape {
  explicit ScatterShape(const Step& step) : indices(step.dims.size()) {
    const Layout target = step.operands.front().pin();
    const std::int64_t parts = is_complex(target.dtype) ? 2 : 1;
    const Layout domain = step.layout.pin();
    for (const auto& [dim, size] : llvm::enumerate(domain.sizes)) {
      const bool is_indexed = llvm::is_contained(step.dims, dim);
      Shape strides = {is_indexed ? 0 : target.strides[dim] * parts,
                       step.operands.back().strides[dim].pin() * parts};
      bool has_own_indices = false;
      for (const View& index : llvm::ArrayRef(step.operands).slice(1, indices)) {
        has_own_indices |= strides.emplace_back(index.strides[dim].pin()) != 0;
      }
      if (size > 1) {
        (is_indexed ? along : (has_own_indices ? batch : across)).add(size, strides);
      }
    }

    Shape next_part(2 + indices, 0);
    next_part[0] = next_part[1] = 1;
    if (parts > 1 || across.rank == 0) {
      across.add(parts, next_part);
    }
    if (batch.rank == 0) {
      batch.add(1, next_part);
    }
    for (const std::int64_t dim : step.dims) {
      places *= target.sizes[dim];
      indexed.append({target.sizes[dim], target.strides[dim] * parts});
    }
  }

  std::size_t indices;
  std::int64_t places = 1;
  Words indexed;
  ScatterAxes batch;
  ScatterAxes along;
  ScatterAxes across;
};

/// Half and bfloat16 are combined in float32, and rounded once.
std::string scatter_arithmetic(DType dtype, Opcode opcode) {
  const bool replaces = opcode == Opcode::Copy;
  const bool is_narrow = !replaces && is_floating(dtype) && element_size(dtype) == 2;
  const std::string_view kind = dtype == DType::BFloat16 ? "_bfloat16" : "";
  return fmt::format(R"(
using Stored = {};
using Value = {};
constexpr bool replaces = {};
__device__ inline Value to_value(Stored x) {{ return {}; }}
__device__ inline Stored to_stored(Value x) {{ return {}; }}
__device__ inline Value combine(Value a, Value b) {{ return {}(a, b); }}
)",
                     stored_type_name(dtype), type_name(is_narrow ? DType::Float32 : dtype),
                     replaces, is_narrow ? fmt::format("widen{}(x)", kind) : "x",
                     is_narrow ? fmt::format("narrow{}(x)", kind) : "x",
                     combiner_name(replaces ? Opcode::Maximum : opcode));
}

}  // namespace

bool sorts_to_scatter(const Step& step) {
  // A thread takes an index in about the time that a sort of this many takes to start.
  constexpr std::int64_t max_serial_length = 48;
  // So many rows keep the GPU busy as they are.
  constexpr std::int64_t max_rows = 1 << 16;
  // A kernel's parameters have limited room.
  constexpr std::size_t max_axes = 16;

  std::int64_t length = 1;
  for (const std::int64_t dim : step.dims) {
    length *= step.layout.sizes[dim].pin();
  }
  return length > max_serial_length && length <= KeySort::max_length &&
         step.layout.numel() / length < max_rows && step.layout.rank() <= max_axes;
}

PreparedCall prepare_scatter(const Step& step, Compiler& compiler) {
  const ScatterShape shape(step);
  const std::int64_t lines = shape.batch.count;
  const std::int64_t length = shape.along.count;
  const std::int64_t width = shape.across.count;

  const KeySort sorter(lines, length, shape.places >= std::int64_t{1} << 32, compiler);
  const ElementKernel kernel(
      compiler, lines * length * width,
      fmt::format("{}{}constexpr int chunk = {}, indices = {};\n"
                  "constexpr int batch_rank = {}, along_rank = {}, across_rank = {};\n{}",
                  sorter.key_source(),
                  scatter_arithmetic(real_dtype(step.layout.dtype), step.opcode), scatter_chunk,
                  shape.indices, shape.batch.rank, shape.along.rank, shape.across.rank,
                  source_file("library/scatter.cuh")));

  Words fixed = {length, width, shape.places};
  for (const Words* part :
       {&shape.indexed, &shape.batch.words, &shape.along.words, &shape.across.words}) {
    fixed.append(*part);
  }
  const std::int64_t chunks =
      step.opcode == Opcode::Copy ? 0 : lines * (length / scatter_chunk) * width;
  const std::int64_t runs = lines * std::min(length, shape.places) * width;

  return [=, indices = shape.indices](std::byte* const* operands) {
    KeySort::Lines sorted = sorter.allocate();
    const std::shared_ptr<std::byte> totals = allocate_scratch(chunks * sizeof(double));
    const auto launch = [&](std::int64_t phase, std::int64_t count) {
      Words words = {phase,           word_of(sorted.keys), word_of(sorted.order),
                     word_of(totals), word_of(operands[0]), word_of(operands[indices + 1])};
      for (std::size_t index = 1; index <= indices; ++index) {
        words.push_back(word_of(operands[index]));
      }
      words.append(fixed);
      kernel.launch(count, words);
    };
    launch(0, lines * length);
    sorter.sort(sorted);
    if (chunks > 0) {
      launch(1, chunks);
    }
    launch(2, runs);
  };
}

}  // namespace taper::cuda

#include "backends/library/few_rows.h"

#ifdef __x86_64__

#include <algorithm>
#include <array>
#include <cstring>

#include "backends/library/batch.h"
#include "backends/library/workers.h"

namespace taper::routines {
namespace {

/// A single row is as quick without packing, and a larger matrix would not stay in the cache.
constexpr std::int64_t max_rows = 8;
constexpr std::int64_t max_weights = 1 << 18;

/// The matrix is packed in strips of four vectors. Two rows of sums over one fill half the
/// registers.
constexpr std::int64_t strip_width = 32;
using EightFloats [[gnu::vector_size(32)]] = float;

struct alignas(32) StripRow {
  EightFloats parts[4];
};

std::int64_t count_strips(std::int64_t columns) {
  return (columns + strip_width - 1) / strip_width;
}

/// The columns of one strip, padded with zeros.
void copy_strip(MatrixView<float> matrix, std::int64_t strip, std::byte* target) {
  matrix = matrix.transposed().some_rows(strip * strip_width, strip_width).transposed();
  for (std::int64_t k = 0; k < matrix.rows; ++k) {
    std::array<float, strip_width> row{};
    matrix.some_rows(k, 1).copy_to(row.data());
    std::memcpy(target + (k * sizeof row), row.data(), sizeof row);
  }
}

/// Adds to `sums` the products of the strip with the one or two rows of `left`.
[[gnu::target("avx2,fma")]] void multiply_strip(MatrixView<float> left, const StripRow* strip,
                                                std::array<StripRow, 2>& sums) {
  StripRow upper = sums[0];
  StripRow lower = sums[1];
  for (std::int64_t k = 0; k < left.columns; ++k) {
#pragma GCC unroll 4
    for (int part = 0; part < 4; ++part) {
      upper.parts[part] += left(0, k) * strip[k].parts[part];
      lower.parts[part] += left(left.rows - 1, k) * strip[k].parts[part];
    }
  }
  sums = {upper, lower};
}

struct FewRowsProduct {
  void run_strip(std::byte* const* tensors, std::int64_t strip) const {
    const MatrixView<float> rows = left.item<float>(tensors[0], 0);
    const MatrixView<float> target = result.item<float>(tensors[bias ? 3 : 2], 0);
    const std::int64_t first = strip * strip_width;
    const std::int64_t width = std::min(strip_width, target.columns - first);

    StripRow start{};
    if (bias) {
      copy_strip(bias->item<float>(tensors[2], 0), strip, reinterpret_cast<std::byte*>(&start));
    }
    for (std::int64_t row = 0; row < rows.rows; row += 2) {
      std::array sums = {start, start};
      const MatrixView<float> pair = rows.some_rows(row, 2);
      multiply_strip(pair, reinterpret_cast<StripRow*>(strips->data) + (strip * rows.columns),
                     sums);
      for (std::int64_t index = 0; index < pair.rows; ++index) {
        std::memcpy(&target(row + index, first), &sums[index], width * sizeof(float));
      }
    }
  }

  Batch left;
  Batch result;
  std::optional<Batch> bias;
  std::shared_ptr<Storage> strips;
};

std::shared_ptr<Storage> pack_strips(MatrixView<float> matrix) {
  const std::int64_t strip_bytes = matrix.rows * std::int64_t{sizeof(StripRow)};
  std::shared_ptr<Storage> packed = allocate_storage(count_strips(matrix.columns) * strip_bytes);
  for (std::int64_t strip = 0; strip < count_strips(matrix.columns); ++strip) {
    copy_strip(matrix, strip, packed->data + (strip * strip_bytes));
  }
  return packed;
}

}  // namespace

PreparedCall try_prepare_few_rows(const Request& request) {
  const Tensor weight = request.arguments[1].to_tensor();
  const Layout& result = request.results[0];
  if (!weight->storage || weight->rank() != 2 || weight->numel() > max_weights ||
      result.sizes[0] < 2 || result.sizes[0] > max_rows || result.sizes[1] < strip_width ||
      !__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) {
    return {};
  }

  const auto pack = [&] {
    return pack_strips(Batch::of_matrices(request.layout(1)).item<float>(weight->data(), 0));
  };
  FewRowsProduct product{Batch::of_matrices(request.layout(0)), Batch::of_matrices(result),
                         std::nullopt,
                         request.holdings.weights.find_or_pack(weight, "strips", pack)};
  if (!request.arguments[2].is_none()) {
    product.bias = Batch::of_vectors(request.layout(2), 0);
  }
  const int threads = threads_for(result.sizes[0] * weight->numel() / 16.0, request.threads);

  return [=](std::byte* const* tensors) {
    const auto run_strips = [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t strip = begin; strip < end; ++strip) {
        product.run_strip(tensors, strip);
      }
    };
    split_among_threads(count_strips(product.result.columns), threads, run_strips);
  };
}

}  // namespace taper::routines

#else

taper::PreparedCall taper::routines::try_prepare_few_rows(const Request& /*request*/) {
  return {};
}

#endif

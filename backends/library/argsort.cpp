// Stable sorting and selection. Elements become unsigned keys in the same order, so one sort serves
// every dtype.

#include <algorithm>
#include <bit>
#include <cmath>

#include "backends/library/batch.h"
#include "backends/library/radix_sort.h"
#include "backends/library/routines.h"
#include "backends/library/workers.h"
#include "core/budget.h"
#include "core/convert.h"
#include "core/error.h"

namespace taper::routines {
namespace {

template <typename T>
std::uint64_t sort_key(T value) {
  if constexpr (HalfElement<T>) {
    return sort_key(to_float(value));
  } else if constexpr (std::is_floating_point_v<T>) {
    using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
    constexpr int top = (8 * sizeof(T)) - 1;
    const auto bits = std::bit_cast<Bits>(value + 0);  // The zeros are equal.
    const Bits flipped = bits ^ (-(bits >> top) | (Bits{1} << top));
    return flipped | -static_cast<Bits>(std::isnan(value));
  } else {
    return static_cast<std::uint64_t>(std::int64_t{value}) -
           static_cast<std::uint64_t>(std::int64_t{std::numeric_limits<T>::min()});
  }
}

using KeyReader = void (*)(const Batch& vectors, std::byte* first, std::int64_t index,
                           std::uint64_t flip, std::uint64_t* keys);

template <typename T>
void read_keys(const Batch& vectors, std::byte* first, std::int64_t index, std::uint64_t flip,
               std::uint64_t* keys) {
  const MatrixView<T> vector = vectors.item<T>(first, index);
#pragma omp simd
  for (std::int64_t k = 0; k < vector.columns; ++k) {
    keys[k] = sort_key(vector(0, k)) ^ flip;
  }
}

KeyReader key_reader(DType dtype) {
  return visit_dtype(dtype, []<typename T>() -> KeyReader {
    if constexpr (ComplexElement<T>) {
      return nullptr;
    } else {
      return read_keys<T>;
    }
  });
}

void select_ranks(RadixSorter& sorter, std::int64_t length, MatrixView<std::int64_t> ranks,
                  MatrixView<std::int64_t> order) {
  std::int64_t first = ranks(0, 0);
  std::int64_t last = first;
  for (std::int64_t k = 1; k < ranks.columns; ++k) {
    first = std::min(first, ranks(0, k));
    last = std::max(last, ranks(0, k));
  }
  if (first < 0 || last >= length) {
    fail("rank {} is out of range for {} elements", first < 0 ? first : last, length);
  }
  sorter.sort(first, last);
  for (std::int64_t k = 0; k < order.columns; ++k) {
    order(0, k) = sorter.position(ranks(0, k));
  }
}

}  // namespace

PreparedCall prepare_argsort(const Request& request) {
  const Layout& result = request.results[0];
  if (result.rank() == 0) {
    return [](std::byte* const* tensors) { *reinterpret_cast<std::int64_t*>(tensors[1]) = 0; };
  }

  const std::int64_t dim = request.arguments[1].to_int();
  const bool selects = request.arguments.size() > 3;
  const Batch keys = Batch::of_vectors(request.layout(0), dim);
  const Batch ranks = selects ? Batch::of_vectors(request.layout(3), dim) : Batch();
  const Batch orders = Batch::of_vectors(result, dim);
  const KeyReader read = key_reader(request.layout(0).dtype);
  const std::uint64_t flip = request.arguments[2].to_bool() ? ~std::uint64_t{0} : 0;
  const int threads = threads_for(10.0 * request.layout(0).numel(), request.threads);

  return [=](std::byte* const* tensors) {
    split_among_threads(keys.count(), threads, [&](std::int64_t begin, std::int64_t end) {
      RadixSorter sorter(keys.columns, keys.count() < threads ? threads : 1);
      for (std::int64_t index = begin; index < end; ++index) {
        check_budget();
        read(keys, tensors[0], index, flip, sorter.keys());
        const auto order = orders.item<std::int64_t>(tensors[selects ? 2 : 1], index);
        if (selects) {
          select_ranks(sorter, keys.columns, ranks.item<std::int64_t>(tensors[1], index), order);
          continue;
        }
        sorter.sort(0, keys.columns - 1);
        for (std::int64_t k = 0; k < order.columns; ++k) {
          order(0, k) = sorter.position(k);
        }
      }
    });
  };
}

}  // namespace taper::routines

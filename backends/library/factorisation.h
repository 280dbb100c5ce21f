// Runs a factorisation on each matrix of a batch.
#pragma once

#include <algorithm>
#include <complex>
#include <vector>

#include "backends/library/eigen.h"
#include "backends/library/routines.h"
#include "backends/library/workers.h"
#include "core/budget.h"

namespace taper::routines {

/// One item of a call's batch. The results are dense, and have the batch axes outermost.
struct BatchItem {
  /// Result `which`, whose items are scalars or vectors.
  template <typename T>
  T* elements(std::size_t which) const {
    return reinterpret_cast<T*>(results[which]) + (layouts[which].numel() / count * index);
  }

  template <typename T>
  Eigen::Map<Matrix<T>> matrix(std::size_t which) const {
    const ShapeRef sizes = ShapeRef(layouts[which].sizes).take_back(2);
    return {elements<T>(which), sizes[0], sizes[1]};
  }

  llvm::ArrayRef<Layout> layouts;
  std::byte* const* arguments;
  std::byte* const* results;
  std::int64_t count;
  std::int64_t index;
};

/// Calls `factorise(matrix, item)` for each matrix of the first argument, in its element
/// type. The call has `operands` tensor arguments.
template <typename Factorise>
PreparedCall prepare_factorisation(const Request& request, int operands, Factorise factorise) {
  const Layout& input = request.layout(0);
  const Batch matrices = Batch::of_matrices(input);
  const int threads =
      threads_for(static_cast<double>(input.numel()) * std::max<std::int64_t>(matrices.rows, 16),
                  request.threads);

  return [=, complex = is_complex(input.dtype),
          layouts = request.results.vec()](std::byte* const* tensors) {
    const std::int64_t count = matrices.count();
    split_among_threads(count, threads, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t index = begin; index < end; ++index) {
        check_budget();
        const BatchItem item{layouts, tensors, tensors + operands, count, index};
        if (complex) {
          factorise(matrices.item<std::complex<double>>(tensors[0], index), item);
        } else {
          factorise(matrices.item<double>(tensors[0], index), item);
        }
      }
    });
  };
}

}  // namespace taper::routines

// Runs a factorisation on each matrix of a batch.
#pragma once

#include <algorithm>
#include <complex>
#include <vector>

#include "backends/library/batch.h"
#include "backends/library/lapack.h"
#include "backends/library/routines.h"
#include "backends/library/workers.h"
#include "backends/products/multiply.h"
#include "core/budget.h"

namespace taper::routines {

/// One item of a call's batch. The results are dense, and have the batch axes outermost.
struct BatchItem {
  /// Result `which`, whose matrices are column-major.
  template <typename T>
  T* elements(std::size_t which) const {
    return reinterpret_cast<T*>(results[which]) + (layouts[which].numel() / count * index);
  }

  /// How many columns the matrices of that result have.
  std::int64_t columns(std::size_t which) const { return layouts[which].sizes.back(); }

  llvm::ArrayRef<Layout> layouts;
  std::byte* const* arguments;
  std::byte* const* results;
  std::int64_t count;
  std::int64_t index;
};

/// Gives the target, which then holds the matrix in column-major order.
template <typename T>
T* copy_columns(MatrixView<T> source, T* target) {
  constexpr std::int64_t size = sizeof(T);
  if (size <= 8 && source.rows > 16) {
    products::copy_matrix({reinterpret_cast<const std::byte*>(source.data),
                           source.column_stride * size, source.row_stride * size},
                          source.columns, source.rows, size, reinterpret_cast<std::byte*>(target),
                          source.rows * size);
  } else {
    source.transposed().copy_to(target);
  }
  return target;
}

template <typename T>
std::vector<T> columns_of(MatrixView<T> source) {
  std::vector<T> copy(source.rows * source.columns);
  copy_columns(source, copy.data());
  return copy;
}

/// Calls `factorise(matrix, item)` for each matrix of the first argument, in its element type.
/// The call has `operands` tensor arguments.
template <typename Factorise>
PreparedCall prepare_factorisation(const Request& request, int operands, Factorise factorise) {
  const Layout& input = request.layout(0);
  return [=, matrices = Batch::of_matrices(input), dtype = input.dtype,
          layouts = request.results.vec()](std::byte* const* tensors) {
    const auto run = [&]<typename T>() {
      for (std::int64_t index = 0, count = matrices.count(); index < count; ++index) {
        check_budget();
        factorise(matrices.item<T>(tensors[0], index),
                  BatchItem{layouts, tensors, tensors + operands, count, index});
      }
    };
    dtype == DType::Float32   ? run.template operator()<float>()
    : dtype == DType::Float64 ? run.template operator()<double>()
                              : run.template operator()<std::complex<double>>();
  };
}

}  // namespace taper::routines

// LU, Cholesky and LDL factors, and solving with them.

#include <cmath>
#include <numeric>

#include "backends/library/factorisation.h"
#include "core/error.h"

namespace taper::routines {
namespace {

template <typename T>
void clear_above_diagonal(T* matrix, std::int64_t size) {
  for (std::int64_t column = 1; column < size; ++column) {
    std::fill_n(matrix + (column * size), column, T{});
  }
}

// LAPACK trusts them. A block of two has the same negative pivot twice.
void check_block_pivots(const std::vector<std::int32_t>& pivots) {
  const std::int64_t size = std::ssize(pivots);
  for (std::int64_t step = 0; step < size; step += pivots[step] < 0 ? 2 : 1) {
    const std::int64_t pivot = pivots[step];
    if (pivot == 0 || std::abs(pivot) > size ||
        (pivot < 0 && (step + 1 == size || pivots[step + 1] != pivot))) {
      fail("{} cannot be pivot {} of a matrix of size {}", pivot, step, size);
    }
  }
}

}  // namespace

PreparedCall prepare_lu(const Request& request) {
  return prepare_factorisation(request, 1, []<typename T>(MatrixView<T> a, const BatchItem& item) {
    lapack::call<T>("getrf", a.rows, a.columns, copy_columns(a, item.elements<T>(0)), a.rows,
                    item.elements<std::int32_t>(1));
  });
}

PreparedCall prepare_pivot_order(const Request& request) {
  const std::size_t last = request.results[0].rank() - 1;
  const Batch swaps = Batch::of_vectors(request.layout(0), last);
  const Batch orders = Batch::of_vectors(request.results[0], last);

  return [=](std::byte* const* tensors) {
    for (std::int64_t index = 0; index < orders.count(); ++index) {
      const auto pivots = swaps.item<std::int32_t>(tensors[0], index);
      std::int64_t* const order = orders.item<std::int64_t>(tensors[1], index).data;
      std::iota(order, order + orders.columns, 0);
      for (std::int64_t step = 0; step < pivots.columns; ++step) {
        const std::int32_t pivot = pivots(0, step);
        if (pivot < 1 || pivot > orders.columns) {
          fail("pivots must be between 1 and {}, but got {}", orders.columns, pivot);
        }
        std::swap(order[step], order[pivot - 1]);
      }
    }
  };
}

PreparedCall prepare_solve_triangular(const Request& request) {
  const Batch sides = Batch::of_matrices(request.layout(1));
  const bool upper = request.arguments[2].to_bool();
  const char diagonal = request.arguments[3].to_bool() ? 'U' : 'N';
  return prepare_factorisation(request, 2, [=]<typename T>(MatrixView<T> a, const BatchItem& item) {
    // A dense matrix is read where it lies, as a transpose if it is row-major.
    const bool is_transposed = a.column_stride == 1 && a.row_stride == a.rows;
    const bool is_dense = is_transposed || (a.row_stride == 1 && a.column_stride == a.rows);
    const std::vector<T> copy = is_dense ? std::vector<T>() : columns_of(a);
    T* solution = copy_columns(sides.item<T>(item.arguments[1], item.index), item.elements<T>(0));
    lapack::call<T>("trsm", 'L', upper != is_transposed ? 'U' : 'L', is_transposed ? 'T' : 'N',
                    diagonal, a.rows, sides.columns, T{1}, is_dense ? a.data : copy.data(), a.rows,
                    solution, a.rows);
  });
}

PreparedCall prepare_cholesky(const Request& request) {
  return prepare_factorisation(request, 1, []<typename T>(MatrixView<T> a, const BatchItem& item) {
    T* factor = copy_columns(a, item.elements<T>(0));
    std::int32_t info = a.rows == 0 ? 0 : lapack::call<T>("potrf", 'L', a.rows, factor, a.rows);
    for (std::int32_t step = 0; info == 0 && step < a.rows; ++step) {  // OpenBLAS lets a NaN pass.
      info = std::isnan(std::real(factor[step * (a.rows + 1)])) ? step + 1 : 0;
    }
    *item.elements<std::int32_t>(1) = info;
    clear_above_diagonal(factor, a.rows);
  });
}

PreparedCall prepare_ldl(const Request& request) {
  const bool is_hermitian = request.arguments[1].to_bool() && is_complex(request.layout(0).dtype);
  return prepare_factorisation(request, 1, [=]<typename T>(MatrixView<T> a, const BatchItem& item) {
    T* factor = copy_columns(a, item.elements<T>(0));
    lapack::Workspace<T> work;
    const auto run = [&] {
      return lapack::call<T>(is_hermitian ? "hetrf" : "sytrf", 'L', a.rows, factor, a.rows,
                             item.elements<std::int32_t>(1), work.data(), work.size());
    };
    *item.elements<std::int32_t>(2) = a.rows == 0 ? 0 : with_workspaces(run, work);
    clear_above_diagonal(factor, a.rows);
  });
}

PreparedCall prepare_ldl_solve(const Request& request) {
  const Batch swaps = Batch::of_vectors(request.layout(1), request.layout(1).rank() - 1);
  const Batch sides = Batch::of_matrices(request.layout(2));
  const bool is_hermitian = request.arguments[3].to_bool() && is_complex(request.layout(0).dtype);
  return prepare_factorisation(request, 3, [=]<typename T>(MatrixView<T> a, const BatchItem& item) {
    const std::vector<std::int32_t> pivots =
        columns_of(swaps.item<std::int32_t>(item.arguments[1], item.index));
    check_block_pivots(pivots);
    T* solution = copy_columns(sides.item<T>(item.arguments[2], item.index), item.elements<T>(0));
    lapack::call<T>(is_hermitian ? "hetrs" : "sytrs", 'L', a.rows, sides.columns,
                    columns_of(a).data(), a.rows, pivots.data(), solution, a.rows);
  });
}

}  // namespace taper::routines

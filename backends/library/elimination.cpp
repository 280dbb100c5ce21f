// LU, Cholesky and triangular solves. Eigen's own classes hide what PyTorch reports, namely
// LAPACK's pivots and where a factorisation broke down, so these halve the matrix and leave the
// rest to Eigen.

#include <cmath>
#include <numeric>

#include "backends/library/factorisation.h"
#include "core/error.h"

namespace taper::routines {
namespace {

using Eigen::Index;

template <typename T>
using MatrixPart = Eigen::Ref<Matrix<T>>;

template <typename T>
void subtract_product(MatrixPart<T> target, const MatrixPart<T>& left, const MatrixPart<T>& right) {
  check_budget();
  target.noalias() -= left * right;
}

/// Replaces `b` with the solution of `a @ x = b`, reading one triangle of `a`.
template <typename T>
void substitute(MatrixPart<T> a, MatrixPart<T> b, bool upper, bool unitriangular) {
  if (a.rows() <= 1) {
    if (a.rows() == 1 && !unitriangular) {
      for (Index column = 0; column < b.cols(); ++column) {
        b(0, column) /= a(0, 0);
      }
    }
    return;
  }

  // One half of the unknowns does not depend on the other.
  const Index size = a.rows() / 2;
  const Index rest_size = a.rows() - size;
  const Index first = upper ? rest_size : 0;
  const Index rest = upper ? 0 : size;
  substitute<T>(a.block(first, first, size, size), b.middleRows(first, size), upper, unitriangular);
  subtract_product<T>(b.middleRows(rest, rest_size), a.block(rest, first, rest_size, size),
                      b.middleRows(first, size));
  substitute<T>(a.block(rest, rest, rest_size, rest_size), b.middleRows(rest, rest_size), upper,
                unitriangular);
}

template <typename T>
void swap_rows(MatrixPart<T> a, const std::int32_t* pivots, Index count) {
  for (Index column = 0; column < a.cols(); ++column) {
    for (Index row = 0; row < count; ++row) {
      std::swap(a(row, column), a(pivots[row], column));
    }
  }
}

/// Pivots on the first element with the largest |re| + |im|, as LAPACK does.
template <typename T>
void eliminate_first_column(MatrixPart<T> a, std::int32_t* pivot) {
  const auto magnitude = [](T x) { return std::abs(std::real(x)) + std::abs(std::imag(x)); };
  T* const column = a.data();
  *pivot = std::ranges::max_element(column, column + a.rows(), {}, magnitude) - column;
  if (column[*pivot] == T{}) {
    return;
  }
  std::swap(column[0], column[*pivot]);
  for (Index row = 1; row < a.rows(); ++row) {
    column[row] /= column[0];
  }
}

/// In place. The pivots count from 0.
template <typename T>
void factor_lu(MatrixPart<T> a, std::int32_t* pivots) {
  const Index steps = std::min(a.rows(), a.cols());
  if (steps == 1) {
    eliminate_first_column(a, pivots);
    return;
  }

  const Index half = steps / 2;
  MatrixPart<T> left = a.leftCols(half);
  MatrixPart<T> right = a.rightCols(a.cols() - half);
  const Index below = a.rows() - half;

  factor_lu<T>(left, pivots);
  swap_rows<T>(right, pivots, half);
  substitute<T>(left.topRows(half), right.topRows(half), false, true);
  subtract_product<T>(right.bottomRows(below), left.bottomRows(below), right.topRows(half));

  factor_lu<T>(right.bottomRows(below), pivots + half);
  swap_rows<T>(left.bottomRows(below), pivots + half, steps - half);
  for (Index step = half; step < steps; ++step) {
    pivots[step] += half;
  }
}

/// Replaces the lower triangle with L, and uses the upper as working memory. Returns the order of
/// the first leading minor that is not positive definite, or 0.
template <typename T>
Index factor_cholesky(MatrixPart<T> a) {
  if (a.rows() == 0) {
    return 0;
  }
  if (a.rows() == 1) {
    const double square = std::real(a(0, 0));
    a(0, 0) = square > 0 ? std::sqrt(square) : square;
    return square > 0 ? 0 : 1;
  }

  const Index half = a.rows() / 2;
  const Index rest = a.rows() - half;
  MatrixPart<T> first = a.block(0, 0, half, half);
  MatrixPart<T> below = a.block(half, 0, rest, half);
  MatrixPart<T> beside = a.block(0, half, half, rest);
  MatrixPart<T> last = a.block(half, half, rest, rest);

  if (const Index failed = factor_cholesky<T>(first)) {
    return failed;
  }
  beside = below.adjoint();
  substitute<T>(first, beside, false, false);
  below = beside.adjoint();
  subtract_product<T>(last, below, beside);
  const Index failed = factor_cholesky<T>(last);
  return failed == 0 ? 0 : half + failed;
}

/// Result 0, holding a copy of `source` to work on in place.
template <typename T>
Eigen::Map<Matrix<T>> start_from(MatrixView<T> source, const BatchItem& item) {
  source.transposed().copy_to(item.elements<T>(0));
  return item.matrix<T>(0);
}

}  // namespace

PreparedCall prepare_lu(const Request& request) {
  return prepare_factorisation(request, 1, []<typename T>(MatrixView<T> a, const BatchItem& item) {
    auto* const pivots = item.elements<std::int32_t>(1);
    factor_lu<T>(start_from(a, item), pivots);
    for (Index step = 0; step < std::min(a.rows, a.columns); ++step) {
      ++pivots[step];
    }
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
  const bool unitriangular = request.arguments[3].to_bool();
  return prepare_factorisation(request, 2, [=]<typename T>(MatrixView<T> a, const BatchItem& item) {
    Matrix<T> triangle = to_matrix(a);
    substitute<T>(triangle, start_from(sides.item<T>(item.arguments[1], item.index), item), upper,
                  unitriangular);
  });
}

PreparedCall prepare_cholesky(const Request& request) {
  return prepare_factorisation(request, 1, []<typename T>(MatrixView<T> a, const BatchItem& item) {
    Eigen::Map<Matrix<T>> factor = start_from(a, item);
    *item.elements<std::int32_t>(1) = factor_cholesky<T>(factor);
    factor.template triangularView<Eigen::StrictlyUpper>().setZero();
  });
}

}  // namespace taper::routines

// The singular value decomposition, by Golub and Kahan's method: reflect to a bidiagonal matrix,
// and then rotate that to a diagonal one. Eigen's JacobiSVD is ten times as slow on large matrices,
// and its BDCSVD takes longer to compile than all of the other library calls together.

#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "backends/library/factorisation.h"

// After the header that configures Eigen.
#include <Eigen/Householder>

#include "core/budget.h"
#include "core/error.h"

namespace taper::routines {
namespace {

/// The rotation that takes `(x, y)` to `(length, 0)`.
struct Rotation {
  Rotation(double x, double y) : length(std::hypot(x, y)) {
    if (length > 0) {
      cosine = x / length;
      sine = y / length;
    }
  }

  template <typename T>
  void apply(T& x, T& y) const {
    const T first = (cosine * x) + (sine * y);
    y = (cosine * y) - (sine * x);
    x = first;
  }

  template <typename T>
  void apply_to_columns(Matrix<T>& matrix, Eigen::Index first, Eigen::Index second) const {
    const Rotation rotation = *this;  // A copy cannot alias the matrix.
    T* const x = matrix.col(first).data();
    T* const y = matrix.col(second).data();
#pragma omp simd
    for (Eigen::Index row = 0; row < matrix.rows(); ++row) {
      rotation.apply(x[row], y[row]);
    }
  }

  double length;
  double cosine = 1;
  double sine = 0;
};

/// The reflection `I - tau v v^H` that takes a vector to `(image, 0, ...)`, where `image` is real.
template <typename T>
struct Reflection {
  explicit Reflection(Eigen::VectorX<T> x) : v(std::move(x)) {
    v.makeHouseholderInPlace(tau, image);
    v[0] = 1;
  }

  void apply_to_columns(Eigen::Ref<Matrix<T>> matrix) const {
    for (Eigen::Index column = 0; column < matrix.cols(); ++column) {
      matrix.col(column) -= (tau * v.dot(matrix.col(column))) * v;
    }
  }

  /// Multiplies by the adjoint, on the right.
  void apply_to_rows(Eigen::Ref<Matrix<T>> matrix) const {
    const Eigen::VectorX<T> along = matrix * v;
    for (Eigen::Index column = 0; column < matrix.cols(); ++column) {
      matrix.col(column) -= Eigen::numext::conj(tau * v[column]) * along;
    }
  }

  Eigen::VectorX<T> v;
  T tau;
  double image;
};

/// `U B V^H`, where B is real and upper bidiagonal. If no vectors are wanted, U and V have no rows.
template <typename T>
class Bidiagonal {
 public:
  /// The largest element of `a` must have magnitude 1, unless all are 0.
  Bidiagonal(Matrix<T> a, Eigen::Index vector_length)
      : u(Matrix<T>::Identity(vector_length, a.rows())), v(u) {
    for (Eigen::Index rest = a.rows() - 1; rest >= 0; --rest) {
      const Eigen::Index k = a.rows() - 1 - rest;
      const Reflection<T> left(a.col(k).tail(rest + 1));
      left.apply_to_columns(a.bottomRightCorner(rest + 1, rest));
      left.apply_to_rows(u.rightCols(rest + 1));
      diagonal.push_back(left.image);
      if (rest > 0) {
        const Reflection<T> right(a.row(k).tail(rest).adjoint());
        right.apply_to_rows(a.bottomRightCorner(rest, rest));
        right.apply_to_rows(v.rightCols(rest));
        above_.push_back(right.image);
      }
    }
  }

  /// Works upwards, on the last block that no negligible element above the diagonal splits.
  void diagonalise() {
    std::size_t sweeps_left = 100 * diagonal.size();
    for (std::size_t last = above_.size(); last > 0;) {
      std::size_t first = last;
      while (first > 0 && !is_negligible(above_[first - 1]) &&
             !clear_if_singular(first - 1, last)) {
        --first;
      }
      if (first == last) {
        --last;
      } else if (sweeps_left-- > 0) {
        check_budget();
        sweep(first, last);
      } else {
        fail("the singular values did not converge");
      }
    }
  }

  /// Makes the diagonal non-negative and falling.
  void sort() {
    for (std::size_t k = 0; k < diagonal.size(); ++k) {
      const auto magnitude = [](double x) { return std::abs(x); };
      const auto largest =
          std::ranges::max_element(diagonal.begin() + k, diagonal.end(), {}, magnitude);
      std::swap(diagonal[k], *largest);
      u.col(k).swap(u.col(largest - diagonal.begin()));
      v.col(k).swap(v.col(largest - diagonal.begin()));
      if (std::signbit(diagonal[k])) {
        diagonal[k] = -diagonal[k];
        v.col(k) = -v.col(k);
      }
    }
  }

  Matrix<T> u;
  Matrix<T> v;
  std::vector<double> diagonal;

 private:
  static bool is_negligible(double x) {
    return std::abs(x) <= std::numeric_limits<double>::epsilon();
  }

  /// A zero on the diagonal would stall the sweeps. Rotating its row away splits the block there.
  bool clear_if_singular(std::size_t row, std::size_t last) {
    if (!is_negligible(diagonal[row])) {
      return false;
    }
    diagonal[row] = 0;
    double stray = std::exchange(above_[row], 0);
    for (std::size_t k = row + 1; k <= last; ++k) {
      const Rotation rotation(diagonal[k], std::exchange(stray, 0));
      diagonal[k] = rotation.length;
      rotation.apply_to_columns(u, k, row);
      if (k < last) {
        rotation.apply(above_[k], stray);
      }
    }
    return true;
  }

  /// Wilkinson's: the eigenvalue of the last 2x2 corner of `B^T B` that is nearer its last element.
  double shift(std::size_t first, std::size_t last) const {
    const auto square = [](double x) { return x * x; };
    const double top =
        square(diagonal[last - 1]) + (last - 1 > first ? square(above_[last - 2]) : 0);
    const double side = diagonal[last - 1] * above_[last - 1];
    const double bottom = square(diagonal[last]) + square(above_[last - 1]);
    const double gap = (top - bottom) / 2;
    return bottom - (square(side) / (gap + std::copysign(std::hypot(gap, side), gap)));
  }

  /// One shifted QR step on `B^T B`, done by chasing a bulge down B.
  void sweep(std::size_t first, std::size_t last) {
    double lead = (diagonal[first] * diagonal[first]) - shift(first, last);
    double bulge = diagonal[first] * above_[first];
    for (std::size_t k = first; k < last; ++k) {
      const Rotation right(lead, std::exchange(bulge, 0));
      if (k > first) {
        above_[k - 1] = right.length;
      }
      right.apply(diagonal[k], above_[k]);
      right.apply(bulge, diagonal[k + 1]);
      right.apply_to_columns(v, k, k + 1);

      const Rotation left(diagonal[k], std::exchange(bulge, 0));
      diagonal[k] = left.length;
      left.apply(above_[k], diagonal[k + 1]);
      if (k + 1 < last) {
        left.apply(bulge, above_[k + 1]);
      }
      left.apply_to_columns(u, k, k + 1);
      lead = above_[k];
    }
  }

  std::vector<double> above_;
};

template <typename T>
void factor_svd(MatrixView<T> view, const BatchItem& item) {
  Matrix<T> a = to_matrix(view);
  if (!a.allFinite()) {
    fail("cannot find the singular values of a matrix that is not finite");
  }
  const double scale = a.cwiseAbs().maxCoeff();
  if (scale > 0) {
    std::for_each_n(a.data(), a.size(), [&](T& element) { element /= scale; });
  }

  Bidiagonal<T> factors(std::move(a), item.matrix<T>(0).cols());
  factors.diagonalise();
  factors.sort();

  std::copy_n(factors.u.data(), factors.u.size(), item.elements<T>(0));
  std::ranges::transform(factors.diagonal, item.elements<double>(1),
                         [&](double value) { return value * scale; });
  std::copy_n(factors.v.data(), factors.v.size(), item.elements<T>(2));
}

}  // namespace

PreparedCall prepare_svd(const Request& request) {
  return prepare_factorisation(request, 1,
                               [](auto a, const BatchItem& item) { factor_svd(a, item); });
}

}  // namespace taper::routines

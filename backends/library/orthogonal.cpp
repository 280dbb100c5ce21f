// QR factors, eigenvalues and singular values.

#include <cmath>

#include "backends/library/factorisation.h"
#include "core/error.h"

namespace taper::routines {
namespace {

using lapack::Real;
using lapack::Workspace;

// LAPACK would print a complaint, or never finish.
template <typename T>
void require_finite(const T* elements, std::int64_t count, std::string_view wanted) {
  if (!std::all_of(elements, elements + count, [](T x) {
        return std::isfinite(std::real(x)) && std::isfinite(std::imag(x));
      })) {
    fail("cannot find the {} of a matrix that is not finite", wanted);
  }
}

void require_convergence(std::int32_t info, std::string_view wanted) {
  if (info != 0) {
    fail("the {} did not converge: the matrix is ill-conditioned", wanted);
  }
}

template <typename T>
void reflect(MatrixView<T> a, T* reflectors, T* scales) {
  copy_columns(a, reflectors);
  Workspace<T> work;
  with_workspaces(
      [&] {
        return lapack::call<T>("geqrf", a.rows, a.columns, reflectors, a.rows, scales, work.data(),
                               work.size());
      },
      work);
}

template <typename T>
void factor_qr(MatrixView<T> a, const BatchItem& item) {
  T* q = item.elements<T>(0);
  T* r = item.elements<T>(1);
  std::vector<T> scales(std::min(a.rows, a.columns));
  reflect(a, r, scales.data());

  if (const std::int64_t columns = item.columns(0); columns > 0) {
    const std::int64_t count = std::min(columns, std::ssize(scales));
    std::copy_n(r, a.rows * count, q);
    Workspace<T> work;
    with_workspaces(
        [&] {
          return lapack::call<T>(lapack::is_real<T> ? "orgqr" : "ungqr", a.rows, columns, count, q,
                                 a.rows, scales.data(), work.data(), work.size());
        },
        work);
  }
  for (std::int64_t column = 0; column < std::ssize(scales); ++column) {
    std::fill_n(r + (column * (a.rows + 1)) + 1, a.rows - column - 1, T{});
  }
}

template <typename T>
void factor_eigh(MatrixView<T> a, const BatchItem& item) {
  const char job = item.columns(1) > 0 ? 'V' : 'N';
  std::vector<T> spare(job == 'V' ? 0 : a.rows * a.rows);
  T* vectors = copy_columns(a, job == 'V' ? item.elements<T>(1) : spare.data());
  for (std::int64_t column = 0; column < a.rows; ++column) {
    require_finite(vectors + (column * (a.rows + 1)), a.rows - column, "eigenvalues");
  }
  auto* values = item.elements<Real<T>>(0);
  Workspace<T> work;
  Workspace<Real<T>> reals;
  Workspace<std::int32_t> ints;
  const auto run = [&] {
    return lapack::is_real<T>
               ? lapack::call<T>("syevd", job, 'L', a.rows, vectors, a.rows, values, work.data(),
                                 work.size(), ints.data(), ints.size())
               : lapack::call<T>("heevd", job, 'L', a.rows, vectors, a.rows, values, work.data(),
                                 work.size(), reals.data(), reals.size(), ints.data(), ints.size());
  };
  require_convergence(with_workspaces(run, work, reals, ints), "eigenvalues");
}

// For a real matrix, the two columns of a conjugate pair hold the real and the imaginary part.
template <typename T>
void factor_eig(MatrixView<T> a, const BatchItem& item) {
  using Complex = std::complex<Real<T>>;
  const std::int64_t size = a.rows;
  const char job = item.columns(1) > 0 ? 'V' : 'N';
  std::vector<T> copy = columns_of(a);
  require_finite(copy.data(), size * size, "eigenvalues");
  std::vector<T> values(size);
  std::vector<Real<T>> reals(2 * size);
  std::vector<T> vectors(size * std::max<std::int64_t>(item.columns(1), 1));
  Workspace<T> work;
  const auto run = [&] {
    return lapack::is_real<T> ? lapack::call<T>("geev", 'N', job, size, copy.data(), size,
                                                values.data(), reals.data(), vectors.data(), size,
                                                vectors.data(), size, work.data(), work.size())
                              : lapack::call<T>("geev", 'N', job, size, copy.data(), size,
                                                values.data(), vectors.data(), size, vectors.data(),
                                                size, work.data(), work.size(), reals.data());
  };
  require_convergence(with_workspaces(run, work), "eigenvalues");

  for (std::int64_t column = 0; column < size; ++column) {
    const Real<T> imaginary = lapack::is_real<T> ? reals[column] : 0;
    item.elements<Complex>(0)[column] = values[column] + Complex(0, imaginary);
    const T* first = vectors.data() + ((imaginary < 0 ? column - 1 : column) * size);
    for (std::int64_t row = 0; row < item.columns(1); ++row) {
      const Real<T> other = imaginary == 0 ? 0 : std::real(first[size + row]);
      item.elements<Complex>(1)[(column * size) + row] =
          first[row] + Complex(0, imaginary < 0 ? -other : other);
    }
  }
}

template <typename T>
void factor_svd(MatrixView<T> a, const BatchItem& item) {
  const std::int64_t size = a.rows;
  const char job = item.columns(0) > 0 ? 'A' : 'N';
  std::vector<T> copy = columns_of(a);
  require_finite(copy.data(), size * size, "singular values");
  std::vector<T> adjoint(size * item.columns(0));
  std::vector<std::int32_t> ints(8 * size);
  std::vector<Real<T>> reals(lapack::is_real<T> ? 0 : size * ((5 * item.columns(0)) + 7));
  // The least that LAPACK takes, and room for its blocks. Asking takes as long as a small matrix.
  std::vector<T> work(size * ((4 * item.columns(0)) + 10 + (2 * std::min<std::int64_t>(size, 64))));
  const auto gesdd = [&](auto... last) {
    return lapack::call<T>("gesdd", job, size, size, copy.data(), size, item.elements<Real<T>>(1),
                           item.elements<T>(0), size, adjoint.data(), size, work.data(),
                           std::ssize(work), last...);
  };
  require_convergence(lapack::is_real<T> ? gesdd(ints.data()) : gesdd(reals.data(), ints.data()),
                      "singular values");

  if constexpr (!lapack::is_real<T>) {
    std::ranges::transform(adjoint, adjoint.begin(), [](T x) { return std::conj(x); });
  }
  copy_columns(MatrixView<T>{adjoint.data(), size, item.columns(2), size, 1}, item.elements<T>(2));
}

}  // namespace

PreparedCall prepare_reflectors(const Request& request) {
  return prepare_factorisation(request, 1, []<typename T>(MatrixView<T> a, const BatchItem& item) {
    reflect(a, item.elements<T>(0), item.elements<T>(1));
  });
}

PreparedCall prepare_qr(const Request& request) {
  return prepare_factorisation(request, 1,
                               [](auto a, const BatchItem& item) { factor_qr(a, item); });
}

PreparedCall prepare_eigh(const Request& request) {
  return prepare_factorisation(request, 1,
                               [](auto a, const BatchItem& item) { factor_eigh(a, item); });
}

PreparedCall prepare_eig(const Request& request) {
  return prepare_factorisation(request, 1,
                               [](auto a, const BatchItem& item) { factor_eig(a, item); });
}

PreparedCall prepare_svd(const Request& request) {
  return prepare_factorisation(request, 1,
                               [](auto a, const BatchItem& item) { factor_svd(a, item); });
}

}  // namespace taper::routines

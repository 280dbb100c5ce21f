// The forward Fourier transform of several short signals at once, one in each vector lane.
#pragma once

#include <complex>
#include <cstdint>
#include <vector>

#include <llvm/ADT/SmallVector.h>

namespace taper::routines {

/// exp(-2 pi i numerator / denominator)
std::complex<double> turn(std::int64_t numerator, std::int64_t denominator);

/// Whether it has no prime factor above 7.
bool is_smooth(std::int64_t length);

/// How many signals fit in the host's vectors.
template <typename Real>
std::int64_t lane_count();

/// Where the samples of some signals lie.
template <typename Real>
struct Signals {
  llvm::SmallVector<Real*, 16> starts;
  std::int64_t step;  ///< Between samples, in reals.
  std::int64_t length;
  bool is_real = false;
  /// Exchanging the two parts before and after a forward transform inverts it.
  bool is_exchanged = false;
};

/// Factors for the bins: bin `k` of a signal gets `common[k]` times its own lane's in `by_lane`,
/// which for each bin has a vector of real parts and one of imaginary parts.
template <typename Real>
struct Twist {
  const std::complex<Real>* common = nullptr;
  const Real* by_lane = nullptr;
};

/// A signal's result does not depend on those beside it.
template <typename Real>
struct LaneTransform {
  /// The length must be smooth.
  explicit LaneTransform(std::int64_t length);

  /// Writes only the first `to.length` bins. The two may be the same memory.
  void run(const Signals<Real>& from, const Signals<Real>& to, Twist<Real> twist = {}) const;

  std::vector<std::complex<Real>> roots;
};

}  // namespace taper::routines

// The forward Fourier transform of several complex signals at once, one in each vector lane.
#pragma once

#include <complex>
#include <cstdint>
#include <vector>

namespace taper::routines {

using Phasor = std::complex<double>;

/// exp(-2 pi i numerator / denominator)
Phasor turn(std::int64_t numerator, std::int64_t denominator);

/// Signals side by side, so that sample `k` of signal `lane` has the index `k * lanes + lane`.
struct SignalBlock {
  double* real;
  double* imaginary;
  std::int64_t lanes;

  Phasor load(std::int64_t index) const { return {real[index], imaginary[index]}; }
  void store(std::int64_t index, Phasor value) const {
    real[index] = value.real();
    imaginary[index] = value.imag();
  }
};

/// Takes O(n log n) at any length. A signal's result does not depend on those beside it.
class ComplexTransform {
 public:
  explicit ComplexTransform(std::int64_t length);

  /// What the tables for that length take.
  static std::size_t table_bytes(std::int64_t length);

  std::int64_t length() const { return length_; }

  /// How many samples of each signal the blocks that `run` takes must have room for.
  std::int64_t room() const { return room_; }

  /// Leaves the spectra in `signals`, which may have changed places with `spare`.
  void run(SignalBlock& signals, SignalBlock& spare) const;

 private:
  void run_stages(SignalBlock& signals, SignalBlock& spare) const;

  std::int64_t length_;
  std::int64_t room_;
  std::vector<Phasor> roots_;     // `turn(k, room_)`.
  std::vector<Phasor> chirp_;     // Empty if the length has only small factors.
  std::vector<Phasor> response_;  // Of the filter that goes with the chirp.
};

}  // namespace taper::routines

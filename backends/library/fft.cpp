// Discrete Fourier transforms of a tensor's vectors, real or complex, in float64.

#include <algorithm>
#include <complex>
#include <vector>

#include "backends/library/batch.h"
#include "backends/library/complex_transform.h"
#include "backends/library/routines.h"
#include "backends/library/workers.h"
#include "core/budget.h"

namespace taper::routines {
namespace {

/// Signals go side by side, up to this many of them and this many samples in all.
constexpr std::int64_t max_lanes = 8;
constexpr std::int64_t max_block_samples = 1 << 15;

/// Transforms each vector of a tensor. A real signal of even length is read as a complex one of
/// half that length, whose transform holds those of the even and of the odd samples.
class BatchedTransform {
 public:
  BatchedTransform(const Layout& signal, const Layout& spectrum, bool inverse)
      : signals_(Batch::of_vectors(signal, signal.rank() - 1)),
        spectra_(Batch::of_vectors(spectrum, spectrum.rank() - 1)),
        is_real_(!is_complex(signal.dtype)),
        in_pairs_(is_real_ && signals_.columns % 2 == 0),
        imaginary_sign_(inverse ? -1 : 1),
        transform_(in_pairs_ ? signals_.columns / 2 : signals_.columns) {
    for (std::int64_t k = 0; in_pairs_ && k < transform_.length(); ++k) {
      delays_.push_back(turn(k, signals_.columns));
    }
  }

  template <typename Real>
  void run(std::byte* const* tensors, std::int64_t begin, std::int64_t end) const {
    const std::int64_t widest = std::clamp<std::int64_t>(
        std::min(max_block_samples / transform_.room(), end - begin), 1, max_lanes);
    const std::int64_t size = (transform_.room() + 1) * widest;
    const Scratch scratch(4 * size * std::int64_t{sizeof(double)});
    auto* const memory = scratch.as<double>();

    for (std::int64_t first = begin; first < end; first += widest) {
      check_budget();
      const std::int64_t lanes = std::min(widest, end - first);
      SignalBlock block{memory, memory + size, lanes};
      SignalBlock spare{memory + (2 * size), memory + (3 * size), lanes};
      for (std::int64_t lane = 0; lane < lanes; ++lane) {
        read<Real>(tensors[0], first + lane, block, lane);
      }
      transform_.run(block, spare);
      if (in_pairs_) {
        unpair(block, spare);
      }
      for (std::int64_t lane = 0; lane < lanes; ++lane) {
        write<Real>(tensors[1], first + lane, in_pairs_ ? spare : block, lane);
      }
    }
  }

 private:
  /// Conjugating before and after a forward transform inverts it.
  Phasor oriented(Phasor value) const { return {value.real(), imaginary_sign_ * value.imag()}; }

  template <typename Real>
  void read(std::byte* first, std::int64_t index, SignalBlock block, std::int64_t lane) const {
    const auto fill = [&](const auto& sample) {
      for (std::int64_t k = 0, length = transform_.length(); k < length; ++k) {
        block.store((k * block.lanes) + lane, sample(k));
      }
    };
    if (!is_real_) {
      const auto samples = signals_.item<std::complex<Real>>(first, index);
      return fill([&](std::int64_t k) { return oriented(samples(0, k)); });
    }
    const auto samples = signals_.item<Real>(first, index);
    if (in_pairs_) {
      return fill(
          [&](std::int64_t k) { return Phasor(samples(0, 2 * k), samples(0, (2 * k) + 1)); });
    }
    fill([&](std::int64_t k) { return Phasor(samples(0, k)); });
  }

  template <typename Real>
  void write(std::byte* first, std::int64_t index, SignalBlock block, std::int64_t lane) const {
    const auto bins = spectra_.item<std::complex<Real>>(first, index);
    for (std::int64_t k = 0; k < bins.columns; ++k) {
      bins.data[k] = std::complex<Real>(oriented(block.load((k * block.lanes) + lane)));
    }
  }

  void unpair(SignalBlock paired, SignalBlock bins) const {
    const std::int64_t half = transform_.length();
    const std::int64_t lanes = paired.lanes;
    for (std::int64_t lane = 0; lane < lanes; ++lane) {
      bins.store(lane, paired.real[lane] + paired.imaginary[lane]);
      bins.store((half * lanes) + lane, paired.real[lane] - paired.imaginary[lane]);
    }
    for (std::int64_t k = 1; k < half; ++k) {
      const Phasor delay = delays_[k];
      const auto bin = [&](std::int64_t lane) {
        const Phasor own = paired.load((k * lanes) + lane);
        const Phasor mirrored = std::conj(paired.load(((half - k) * lanes) + lane));
        const Phasor odd_times_i = own - mirrored;
        const Phasor odd(odd_times_i.imag(), -odd_times_i.real());
        bins.store((k * lanes) + lane, 0.5 * (own + mirrored + (delay * odd)));
      };
#pragma omp simd
      for (std::int64_t lane = 0; lane < lanes; ++lane) {
        bin(lane);
      }
    }
  }

  Batch signals_;
  Batch spectra_;
  bool is_real_;
  bool in_pairs_;
  double imaginary_sign_;
  ComplexTransform transform_;
  std::vector<Phasor> delays_;
};

}  // namespace

PreparedCall prepare_fft(const Request& request) {
  const Layout& result = request.results[0];
  const std::size_t table_bytes = ComplexTransform::table_bytes(request.layout(0).sizes.back());
  check_budget(table_bytes);
  request.holdings.bytes += table_bytes;
  const auto transform = std::make_shared<const BatchedTransform>(request.layout(0), result,
                                                                  request.arguments[1].to_bool());
  const auto run = result.dtype == DType::Complex64 ? &BatchedTransform::run<float>
                                                    : &BatchedTransform::run<double>;
  const std::int64_t count = result.numel() / result.sizes.back();
  const int threads = threads_for(20.0 * result.numel(), request.threads);

  return [=](std::byte* const* tensors) {
    split_among_threads(count, threads, [&](std::int64_t begin, std::int64_t end) {
      ((*transform).*run)(tensors, begin, end);
    });
  };
}

}  // namespace taper::routines

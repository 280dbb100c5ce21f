// Stockham's algorithm, in which every stage reads and writes runs of neighbouring elements.

#include "backends/library/complex_transform.h"

#include <array>
#include <bit>
#include <numbers>
#include <utility>

namespace taper::routines {
namespace {

bool has_only_small_factors(std::int64_t length) {
  for (const std::int64_t factor : {2, 3, 5}) {
    while (length % factor == 0) {
      length /= factor;
    }
  }
  return length == 1;
}

std::int64_t room_for(std::int64_t length) {
  return has_only_small_factors(length) ? length : std::bit_ceil<std::uint64_t>((2 * length) - 1);
}

template <int Radix>
using Points = std::array<Phasor, Radix>;

[[gnu::always_inline]] inline Phasor times_i(Phasor value) {
  return {-value.imag(), value.real()};
}

/// The transform of a few points. `roots[k]` is `turn(k, Radix)`.
template <int Radix>
[[gnu::always_inline]] inline Points<Radix> butterfly(const Points<Radix>& x,
                                                      const Points<Radix>& roots) {
  if constexpr (Radix == 2) {
    return {x[0] + x[1], x[0] - x[1]};
  } else if constexpr (Radix == 4) {
    const Phasor odd = times_i(x[1] - x[3]);
    return {(x[0] + x[2]) + (x[1] + x[3]), (x[0] - x[2]) - odd, (x[0] + x[2]) - (x[1] + x[3]),
            (x[0] - x[2]) + odd};
  } else {
    // Points j and -j have the same cosines and opposite sines.
    Points<Radix> result{x[0]};
    for (int k = 1; k <= Radix / 2; ++k) {
      Phasor even = x[0];
      Phasor odd;
      for (int j = 1; j <= Radix / 2; ++j) {
        even += (x[j] + x[Radix - j]) * roots[j * k % Radix].real();
        odd += (x[j] - x[Radix - j]) * roots[j * k % Radix].imag();
      }
      result[0] += x[k] + x[Radix - k];
      result[k] = even + times_i(odd);
      result[Radix - k] = even - times_i(odd);
    }
    return result;
  }
}

/// Splits each of `count` interleaved transforms into `Radix` that have the length `parts`.
template <int Radix>
struct StockhamStage {
  SignalBlock source;
  SignalBlock target;
  std::int64_t count;
  std::int64_t parts;

  [[gnu::always_inline]] void run(const Phasor* all_roots) const {
    const std::int64_t width = count * source.lanes;
    Points<Radix> roots;
    for (int j = 0; j < Radix; ++j) {
      roots[j] = all_roots[j * parts * count];
    }
    for (std::int64_t part = 0; part < parts; ++part) {
      Points<Radix> twiddles;
      for (int j = 0; j < Radix; ++j) {
        twiddles[j] = all_roots[j * part * count];
      }
#pragma omp simd
      for (std::int64_t place = 0; place < width; ++place) {
        combine(part, place, width, roots, twiddles);
      }
    }
  }

  [[gnu::always_inline]] void combine(std::int64_t part, std::int64_t place, std::int64_t width,
                                      const Points<Radix>& roots,
                                      const Points<Radix>& twiddles) const {
    Points<Radix> points;
    for (int j = 0; j < Radix; ++j) {
      points[j] = source.load(((part + (j * parts)) * width) + place);
    }
    points = butterfly<Radix>(points, roots);
    for (int j = 0; j < Radix; ++j) {
      target.store((((part * Radix) + j) * width) + place,
                   j == 0 ? points[j] : points[j] * twiddles[j]);
    }
  }
};

/// Runs a stage for each time that `Radix` divides what is left of the length.
template <int Radix>
[[gnu::always_inline]] inline void divide_by(const std::vector<Phasor>& roots, std::int64_t& count,
                                             SignalBlock& signals, SignalBlock& spare) {
  for (; std::ssize(roots) / count % Radix == 0; count *= Radix) {
    StockhamStage<Radix>{signals, spare, count, std::ssize(roots) / count / Radix}.run(
        roots.data());
    std::swap(signals, spare);
  }
}

[[gnu::always_inline]] inline void run_all_stages(const std::vector<Phasor>& roots,
                                                  SignalBlock& signals, SignalBlock& spare) {
  std::int64_t count = 1;
  divide_by<4>(roots, count, signals, spare);
  divide_by<2>(roots, count, signals, spare);
  divide_by<3>(roots, count, signals, spare);
  divide_by<5>(roots, count, signals, spare);
}

#ifdef __x86_64__
[[gnu::target("avx2")]] void run_stages_with_avx2(const std::vector<Phasor>& roots,
                                                  SignalBlock& signals, SignalBlock& spare) {
  run_all_stages(roots, signals, spare);
}
#endif

/// Replaces sample `k` of each signal by `change(sample, k)`, for `k` below `length`.
template <typename Change>
void change_samples(const SignalBlock& signals, std::int64_t length, Change change) {
  for (std::int64_t k = 0; k < length; ++k) {
    for (std::int64_t index = k * signals.lanes; index < (k + 1) * signals.lanes; ++index) {
      signals.store(index, change(signals.load(index), k));
    }
  }
}

}  // namespace

Phasor turn(std::int64_t numerator, std::int64_t denominator) {
  return std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(numerator) / denominator);
}

// Other lengths use Bluestein's identity, jk = (j^2 + k^2 - (k - j)^2) / 2, which makes the
// transform a convolution with a chirp.
ComplexTransform::ComplexTransform(std::int64_t length) : length_(length), room_(room_for(length)) {
  roots_.reserve(room_);
  for (std::int64_t k = 0; k < room_; ++k) {
    roots_.push_back(turn(k, room_));
  }
  if (room_ == length_) {
    return;
  }

  chirp_.reserve(length);
  response_.reserve(room_);
  std::vector<double> memory(4 * room_);
  SignalBlock filter{memory.data(), &memory[room_], 1};
  SignalBlock spare{&memory[2 * room_], &memory[3 * room_], 1};
  for (std::int64_t k = 0, square = 0; k < length; ++k) {
    chirp_.push_back(turn(square, 2 * length));
    filter.store(k, std::conj(chirp_[k]) / static_cast<double>(room_));
    filter.store((room_ - k) % room_, filter.load(k));
    square = (square + (2 * k) + 1) % (2 * length);
  }
  run_stages(filter, spare);
  for (std::int64_t k = 0; k < room_; ++k) {
    response_.push_back(filter.load(k));
  }
}

std::size_t ComplexTransform::table_bytes(std::int64_t length) {
  const std::int64_t room = room_for(length);
  return sizeof(Phasor) * (room == length ? room : (2 * room) + length);
}

void ComplexTransform::run(SignalBlock& signals, SignalBlock& spare) const {
  if (chirp_.empty()) {
    run_stages(signals, spare);
    return;
  }
  change_samples(signals, room_, [&](Phasor sample, std::int64_t k) {
    return k < length_ ? sample * chirp_[k] : Phasor();
  });
  run_stages(signals, spare);

  // Conjugating before and after a forward transform inverts it.
  change_samples(signals, room_,
                 [&](Phasor bin, std::int64_t k) { return std::conj(bin * response_[k]); });
  run_stages(signals, spare);
  change_samples(signals, length_,
                 [&](Phasor bin, std::int64_t k) { return std::conj(bin) * chirp_[k]; });
}

void ComplexTransform::run_stages(SignalBlock& signals, SignalBlock& spare) const {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) {
    run_stages_with_avx2(roots_, signals, spare);
    return;
  }
#endif
  run_all_stages(roots_, signals, spare);
}

}  // namespace taper::routines

// Stockham's algorithm, in which every stage reads and writes runs of neighbouring elements.

#include "backends/library/lane_transform.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <numbers>
#include <utility>

#include "backends/library/workers.h"

// All of it is inlined into one function for each instruction set, so no vector is passed.
#pragma GCC diagnostic ignored "-Wpsabi"

namespace taper::routines {
namespace {

template <typename Real, int Bytes>
struct Stockham {
  using Lanes [[gnu::vector_size(Bytes)]] = Real;
  static constexpr int lanes = Bytes / sizeof(Real);

  struct Point {
    Lanes real;
    Lanes imaginary;

    [[gnu::always_inline]] Point operator+(const Point& other) const {
      return {real + other.real, imaginary + other.imaginary};
    }
    [[gnu::always_inline]] Point operator-(const Point& other) const {
      return {real - other.real, imaginary - other.imaginary};
    }
    [[gnu::always_inline]] Point operator*(Real factor) const {
      return {real * factor, imaginary * factor};
    }
    [[gnu::always_inline]] Point times(const auto& x, const auto& y) const {
      return {(real * x) - (imaginary * y), (real * y) + (imaginary * x)};
    }
    [[gnu::always_inline]] Point plus_i_times(const Point& other) const {
      return {real - other.imaginary, imaginary + other.real};
    }
    [[gnu::always_inline]] Point minus_i_times(const Point& other) const {
      return {real + other.imaginary, imaginary - other.real};
    }
  };

  // The transform of a few points. `roots[k]` is `turn(k, Radix)`.
  template <std::size_t Radix>
  [[gnu::always_inline]] static std::array<Point, Radix> butterfly(
      const std::array<Point, Radix>& x, const std::array<std::complex<Real>, Radix>& roots) {
    if constexpr (Radix == 2) {
      return {x[0] + x[1], x[0] - x[1]};
    } else if constexpr (Radix == 4) {
      return {(x[0] + x[2]) + (x[1] + x[3]), (x[0] - x[2]).minus_i_times(x[1] - x[3]),
              (x[0] + x[2]) - (x[1] + x[3]), (x[0] - x[2]).plus_i_times(x[1] - x[3])};
    } else {
      // Points j and -j have the same cosines and opposite sines.
      std::array<Point, Radix> result;
      result[0] = x[0];
#pragma GCC unroll 3
      for (std::size_t k = 1; k <= Radix / 2; ++k) {
        Point even = x[0] + ((x[1] + x[Radix - 1]) * roots[k].real());
        Point odd = (x[1] - x[Radix - 1]) * roots[k].imag();
#pragma GCC unroll 3
        for (std::size_t j = 2; j <= Radix / 2; ++j) {
          even = even + ((x[j] + x[Radix - j]) * roots[j * k % Radix].real());
          odd = odd + ((x[j] - x[Radix - j]) * roots[j * k % Radix].imag());
        }
        result[0] = result[0] + (x[k] + x[Radix - k]);
        result[k] = even.plus_i_times(odd);
        result[Radix - k] = even.minus_i_times(odd);
      }
      return result;
    }
  }

  // A stage splits each of `count` interleaved transforms into `Radix` of the length `parts`.
  template <std::size_t Radix>
  [[gnu::always_inline]] void divide_by() {
    for (; length / count % Radix == 0; count *= Radix, std::swap(source, target)) {
      const std::size_t width = count;
      const std::size_t parts = length / width / Radix;
      std::array<std::complex<Real>, Radix> roots;
      for (std::size_t j = 0; j < Radix; ++j) {
        roots[j] = all_roots[j * parts * width];
      }
      for (std::size_t part = 0; part < parts; ++part) {
        combine(source + (part * width), target + (part * Radix * width), part * width, roots);
      }
    }
  }

  template <std::size_t Radix>
  [[gnu::always_inline]] void combine(const Point* __restrict from, Point* __restrict to,
                                      std::size_t angle,
                                      const std::array<std::complex<Real>, Radix>& roots) const {
    const std::size_t width = count;
    const std::size_t apart = length / Radix;
    for (std::size_t place = 0; place < width; ++place) {
      std::array<Point, Radix> points;
#pragma GCC unroll 7
      for (std::size_t j = 0; j < Radix; ++j) {
        points[j] = {from[(j * apart) + place].real, from[(j * apart) + place].imaginary};
      }
      const std::array<Point, Radix> bins = butterfly(points, roots);
#pragma GCC unroll 7
      for (std::size_t j = 0; j < Radix; ++j) {
        const std::complex<Real> twiddle = all_roots[j * angle];
        const Point bin =
            j == 0 || angle == 0 ? bins[j] : bins[j].times(twiddle.real(), twiddle.imag());
        to[(j * width) + place].real = bin.real;
        to[(j * width) + place].imaginary = bin.imaginary;
      }
    }
  }

  // Calls `move(sample, real part, imaginary part)`, a tile at a time, whichever way memory runs.
  [[gnu::always_inline]] void for_each_sample(const Signals<Real>& signals, auto move) const {
    constexpr std::int64_t tile = 8;
    const std::int64_t step = signals.step;
    const std::int64_t end = signals.length;
    const int first = signals.is_exchanged ? lanes : 0;
    for (std::int64_t begin = 0; begin < end; begin += tile) {
      Real* real = reinterpret_cast<Real*>(source + begin) + first;
      Real* imaginary = reinterpret_cast<Real*>(source + begin) + (lanes - first);
      for (Real* const start : signals.starts) {
        Real* sample = start + (begin * step);
        const std::int64_t size = std::min(tile, end - begin);
#pragma GCC unroll 8
        for (std::int64_t k = 0; k < size; ++k) {
          move(sample + (k * step), real[k * 2 * lanes], imaginary[k * 2 * lanes]);
        }
        ++real;
        ++imaginary;
      }
    }
  }

  [[gnu::always_inline]] static void run(const LaneTransform<Real>& transform,
                                         const Signals<Real>& from, const Signals<Real>& to,
                                         Twist<Real> twist) {
    const std::size_t length = transform.roots.size();
    // The gap keeps the two out of each other's sets in the cache.
    const Scratch scratch(((2 * length) + 3) * sizeof(Point));
    Stockham self{transform.roots.data(), length, scratch.as<Point>(),
                  scratch.as<Point>() + length + 3};
    if (from.is_real || from.starts.size() < lanes) {
      std::memset(self.source, 0, length * sizeof(Point));
    }
    if (from.is_real) {
      self.for_each_sample(from, [](const Real* sample, Real& x, Real&) { x = *sample; });
    } else {
      self.for_each_sample(from, [](const Real* sample, Real& x, Real& y) {
        x = sample[0];
        y = sample[1];
      });
    }

    self.template divide_by<4>();
    self.template divide_by<2>();
    self.template divide_by<3>();
    self.template divide_by<5>();
    self.template divide_by<7>();

    for (std::size_t k = 1; twist.common != nullptr && k < length; ++k) {
      Point own;
      std::memcpy(&own, twist.by_lane + (2 * k * lanes), sizeof own);
      own = own.times(twist.common[k].real(), twist.common[k].imag());
      self.source[k] = self.source[k].times(own.real, own.imaginary);
    }
    self.for_each_sample(to, [](Real* sample, Real x, Real y) {
      sample[0] = x;
      sample[1] = y;
    });
  }

  const std::complex<Real>* all_roots;
  std::size_t length;
  Point* source;
  Point* target;
  std::size_t count = 1;
};

#ifdef __x86_64__
int widest_vector_bytes() {
  return __builtin_cpu_supports("avx512f") ? 64 : __builtin_cpu_supports("avx2") ? 32 : 16;
}

template <typename Real>
[[gnu::target("avx512f")]] void transform_with_avx512(const auto&... arguments) {
  Stockham<Real, 64>::run(arguments...);
}

template <typename Real>
[[gnu::target("avx2")]] void transform_with_avx2(const auto&... arguments) {
  Stockham<Real, 32>::run(arguments...);
}
#else
int widest_vector_bytes() {
  return 16;
}
#endif

}  // namespace

std::complex<double> turn(std::int64_t numerator, std::int64_t denominator) {
  return std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(numerator) / denominator);
}

bool is_smooth(std::int64_t length) {
  for (const std::int64_t factor : {2, 3, 5, 7}) {
    while (length % factor == 0) {
      length /= factor;
    }
  }
  return length == 1;
}

template <typename Real>
std::int64_t lane_count() {
  return widest_vector_bytes() / sizeof(Real);
}

template <typename Real>
LaneTransform<Real>::LaneTransform(std::int64_t length) {
  roots.reserve(length);
  for (std::int64_t k = 0; k < length; ++k) {
    roots.emplace_back(turn(k, length));
  }
}

template <typename Real>
void LaneTransform<Real>::run(const Signals<Real>& from, const Signals<Real>& to,
                              Twist<Real> twist) const {
#ifdef __x86_64__
  if (widest_vector_bytes() > 16) {
    return widest_vector_bytes() == 64 ? transform_with_avx512<Real>(*this, from, to, twist)
                                       : transform_with_avx2<Real>(*this, from, to, twist);
  }
#endif
  Stockham<Real, 16>::run(*this, from, to, twist);
}

template std::int64_t lane_count<float>();
template std::int64_t lane_count<double>();
template struct LaneTransform<float>;
template struct LaneTransform<double>;

}  // namespace taper::routines

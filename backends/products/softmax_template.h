// The softmax of attention, for any width of vector. `tile_template.h` includes it.
//
// NOLINTBEGIN(modernize-avoid-c-arrays): the arrays are registers.

// For x <= 0, within 2 ulp. What would be subnormal is 0, since some processors multiply those
// slowly.
TAPER_VECTOR_CODE inline Floats exp_of_negative(Floats x) {
  constexpr float rounder =
      0x1.8p23F + 127;  // A sum with it holds a biased exponent in its low bits.
  const Floats shifted = multiply_add(x, splat(std::numbers::log2e_v<float>), splat(rounder));
  const Floats power = shifted - rounder;
  const Floats rest =
      multiply_add(power, splat(-0x1.7f7d1cp-20F), multiply_add(power, splat(-0x1.62e4p-1F), x));
  Floats series = splat(1.0F / 720);
#pragma GCC unroll 8
  for (const float coefficient : {1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1.0F, 1.0F}) {
    series = multiply_add(series, rest, splat(coefficient));
  }
  return x < -87.0F ? Floats{}
                    : series * reinterpret_cast<Floats>(reinterpret_cast<Words>(shifted) << 23);
}

TAPER_VECTOR_CODE inline Doubles exp_of_negative(Doubles x) {
  for (std::int64_t lane = 0; lane < lanes_of<double>; ++lane) {
    x[lane] = std::exp(x[lane]);
  }
  return x;
}

template <typename T, std::size_t... Index>
TAPER_VECTOR_CODE inline Vector<T> ramp(std::index_sequence<Index...> /*lanes*/) {
  return Vector<T>{static_cast<T>(Index)...};
}

// Scales and masks a row, and gives its largest score. A NaN reaches the total without this.
template <typename T>
TAPER_VECTOR_CODE inline T prepare_scores(const SoftmaxWork& work, std::int64_t row) {
  constexpr T lowest = -std::numeric_limits<T>::infinity();
  constexpr auto each_lane = std::make_index_sequence<lanes_of<T>>();
  auto* const scores = reinterpret_cast<Vector<T>*>(work.scores + (row * work.stride));
  const std::byte* const mask =
      work.mask != nullptr ? work.mask + (row * work.mask_stride) : nullptr;
  const Vector<T> scale = splat(static_cast<T>(work.scale));
  const std::int64_t end = work.length;
  const std::int64_t length = std::min(work.first_length + row, end);

  Vector<T> largest = splat(lowest);
  for (std::int64_t index = 0; index * lanes_of<T> < end; ++index) {
    Vector<T> score = scores[index] * scale;
    score = mask != nullptr ? score + load<T>(mask, index, end) : score;
    if (const std::int64_t left = length - (index * lanes_of<T>); left < lanes_of<T>) {
      score = ramp<T>(each_lane) < static_cast<T>(left) ? score : splat(lowest);
    }
    scores[index] = score;
    largest = score > largest ? score : largest;
  }
#pragma GCC unroll 4
  for (std::int64_t lanes = lanes_of<T>; lanes > 1; lanes /= 2) {
    const Vector<T> even = alternate<0>(largest, largest, each_lane);
    const Vector<T> odd = alternate<1>(largest, largest, each_lane);
    largest = even > odd ? even : odd;
  }
  return largest[0] == lowest ? 0 : largest[0];
}

// Each pass goes over a few rows, so that a short row need not wait for its own last pass.
template <typename T>
TAPER_VECTOR_CODE void softmax(const SoftmaxWork& work) {
  const std::int64_t count = (work.length + lanes_of<T> - 1) / lanes_of<T>;
  const std::int64_t step = std::max<std::int64_t>(256 / count, 1);
  for (std::int64_t first = 0; first < work.rows; first += step) {
    const std::int64_t end = std::min(first + step, work.rows);
    for (std::int64_t row = first; row < end; ++row) {
      work.factors[row] = prepare_scores<T>(work, row);
    }
    for (std::int64_t row = first; row < end; ++row) {
      auto* const scores = reinterpret_cast<Vector<T>*>(work.scores + (row * work.stride));
      const Vector<T> largest = splat(static_cast<T>(work.factors[row]));
      Vector<T> sums[1] = {};
      for (std::int64_t index = 0; index < count; ++index) {
        sums[0] += scores[index] = exp_of_negative(scores[index] - largest);
      }
      work.factors[row] = totals_of<T>(sums)[0];
    }
  }
  for (std::int64_t row = 0; row < work.rows; ++row) {
    work.factors[row] = work.factors[row] == 0 ? 0 : 1 / work.factors[row];
  }
}

template <typename T>
TAPER_VECTOR_CODE void scale_rows(const ScaleWork& work) {
  for (std::int64_t row = 0; row < work.rows; ++row) {
    std::byte* data = work.data + (row * work.stride);
    const Vector<T> factor = splat(static_cast<T>(work.factors[row]));
    for (std::int64_t index = 0; index * lanes_of<T> < work.length; ++index) {
      store<T>(data, index, work.length, load<T>(data, index, work.length) * factor);
    }
  }
}

// NOLINTEND(modernize-avoid-c-arrays)

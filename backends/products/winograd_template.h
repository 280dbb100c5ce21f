// The transforms of Winograd's F(4x4, 3x3), for any width of vector. `tile_template.h` includes it.
//
// NOLINTBEGIN(modernize-avoid-c-arrays): the arrays are registers.

// Six neighbours, to their polynomial's share at 0, near, -near, far, -far and infinity.
TAPER_VECTOR_CODE inline void spread_line(Floats (&line)[winograd_span]) {
  constexpr float a = winograd_near;
  constexpr float b = winograd_far;
  const Floats near_even = multiply_add(splat(-b * b), line[2], line[4]);
  const Floats near_odd = multiply_add(splat(-b * b), line[1], line[3]);
  const Floats far_even = multiply_add(splat(-a * a), line[2], line[4]);
  const Floats far_odd = multiply_add(splat(-a * a), line[1], line[3]);
  line[0] = multiply_add(splat(-a * a), multiply_add(splat(-b * b), line[0], line[2]), near_even);
  line[5] = multiply_add(splat(-a * a), near_odd, multiply_add(splat(-b * b), line[3], line[5]));
  line[1] = multiply_add(splat(a), near_odd, near_even);
  line[2] = multiply_add(splat(-a), near_odd, near_even);
  line[3] = multiply_add(splat(b), far_odd, far_even);
  line[4] = multiply_add(splat(-b), far_odd, far_even);
}

// The products at those six points, to four results.
TAPER_VECTOR_CODE inline void collect_line(Floats (&line)[winograd_span]) {
  constexpr float a = winograd_near;
  constexpr float b = winograd_far;
  const Floats near_even = line[1] + line[2];
  const Floats near_odd = line[1] - line[2];
  const Floats far_even = line[3] + line[4];
  const Floats far_odd = line[3] - line[4];
  line[0] += near_even + far_even;
  line[1] = multiply_add(splat(a), near_odd, far_odd * b);
  line[2] = multiply_add(splat(a * a), near_even, far_even * (b * b));
  line[3] =
      multiply_add(splat(a * a * a), near_odd, multiply_add(splat(b * b * b), far_odd, line[5]));
}

TAPER_VECTOR_CODE inline void spread_patch(const SpreadWork& work) {
  const std::int64_t channels = work.channels;
  const std::int64_t stride = work.result_stride;
  for (std::int64_t index = 0; index * lanes_of<float> < channels; ++index) {
    const std::int64_t words = std::min(lanes_of<float>, channels - (index * lanes_of<float>));
    Floats columns[winograd_span][winograd_span];
    for (int x = 0; x < winograd_span; ++x) {
#pragma GCC unroll 6
      for (int y = 0; y < winograd_span; ++y) {
        columns[x][y] =
            load_words(work.pixels[(y * winograd_span) + x] + (index * sizeof(Floats)), words);
      }
      spread_line(columns[x]);
    }
    std::byte* result = work.result + (index * sizeof(Floats));
    for (int y = 0; y < winograd_span; ++y) {
      Floats line[] = {columns[0][y], columns[1][y], columns[2][y],
                       columns[3][y], columns[4][y], columns[5][y]};
      spread_line(line);
#pragma GCC unroll 6
      for (const Floats& each : line) {
        std::memcpy(std::exchange(result, result + stride), &each, sizeof each);
      }
    }
  }
}

TAPER_VECTOR_CODE inline bool collect_patch(const CollectWork& work) {
  constexpr std::int64_t stride = tile_vectors * sizeof(Floats);
  Floats zeros[1] = {};  // Unless a result is not finite.
  for (std::int64_t index = 0; index * lanes_of<float> < work.columns; ++index) {
    Floats columns[winograd_span][winograd_span];
    for (int x = 0; x < winograd_span; ++x) {
#pragma GCC unroll 6
      for (int y = 0; y < winograd_span; ++y) {
        columns[x][y] = load<float>(work.products + (((y * winograd_span) + x) * stride), index);
      }
      collect_line(columns[x]);
    }
    const Floats bias =
        work.bias != nullptr ? load<float>(work.bias, index, work.columns) : Floats{};
    for (int y = 0; y < winograd_step; ++y) {
      Floats line[] = {columns[0][y], columns[1][y], columns[2][y],
                       columns[3][y], columns[4][y], columns[5][y]};
      collect_line(line);
      zeros[0] += ((line[0] + line[1]) + (line[2] + line[3])) * 0.0F;
      std::byte* result = work.result + (y * work.result_stride) + (index * sizeof(Floats));
#pragma GCC unroll 4
      for (int x = 0; x < winograd_step; ++x) {
        const Floats value = line[x] + bias;
        std::memcpy(result + (x * stride), &value, sizeof value);
      }
    }
  }
  return totals_of<float>(zeros)[0] == 0;
}

// NOLINTEND(modernize-avoid-c-arrays)

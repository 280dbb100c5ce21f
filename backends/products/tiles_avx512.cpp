// The tiles for AVX-512, whose 32 registers hold 24 sums.

#ifdef __x86_64__

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <numbers>
#include <type_traits>
#include <utility>

#include <immintrin.h>

#include "backends/products/tiles.h"

#define TAPER_VECTOR_CODE [[gnu::target("avx512f,avx512bw,avx512dq,avx512vl,fma")]]

namespace taper::products::avx512 {

using Floats [[gnu::vector_size(64)]] = float;
using Doubles [[gnu::vector_size(64)]] = double;
using Words [[gnu::vector_size(64)]] = std::uint32_t;
constexpr int tile_vectors = 4;

TAPER_VECTOR_CODE inline Floats multiply_add(Floats a, Floats b, Floats c) {
  return _mm512_fmadd_ps(a, b, c);
}
TAPER_VECTOR_CODE inline Doubles multiply_add(Doubles a, Doubles b, Doubles c) {
  return _mm512_fmadd_pd(a, b, c);
}
TAPER_VECTOR_CODE inline Words multiply_add(Words a, Words b, Words c) {
  Words sum = reinterpret_cast<Words>(
                  _mm512_madd_epi16(reinterpret_cast<__m512i>(a), reinterpret_cast<__m512i>(b))) +
              c;
  asm("" : "+v"(sum));  // Or the compiler reorders the additions, and runs out of registers.
  return sum;
}

TAPER_VECTOR_CODE inline Floats load_words(const std::byte* address, std::int64_t count) {
  return _mm512_maskz_loadu_ps((1U << count) - 1, address);
}
TAPER_VECTOR_CODE inline void store_words(std::byte* address, std::int64_t count, Floats words) {
  _mm512_mask_storeu_ps(address, (1U << count) - 1, words);
}

TAPER_VECTOR_CODE inline Floats load_halves(const std::byte* address) {
  return _mm512_maskz_cvtph_ps(0xFFFF, _mm256_loadu_epi16(address));
}
TAPER_VECTOR_CODE inline Words load_shorts(const std::byte* address) {
  return reinterpret_cast<Words>(_mm512_maskz_cvtepu16_epi32(0xFFFF, _mm256_loadu_epi16(address)));
}
TAPER_VECTOR_CODE inline Words load_byte_pairs(const std::byte* address) {
  return reinterpret_cast<Words>(_mm512_cvtepi8_epi16(_mm256_loadu_epi8(address)));
}

#include "backends/products/tile_template.h"

}  // namespace taper::products::avx512

#undef TAPER_VECTOR_CODE

#endif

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
  const auto right = reinterpret_cast<__m512i>(b);
  c +=
      reinterpret_cast<Words>(_mm512_madd_epi16(reinterpret_cast<__m512i>(a & 0x00FF00FF),
                                                _mm512_srai_epi16(_mm512_slli_epi16(right, 8), 8)));
  c += reinterpret_cast<Words>(_mm512_madd_epi16(_mm512_srli_epi16(reinterpret_cast<__m512i>(a), 8),
                                                 _mm512_srai_epi16(right, 8)));
  asm("" : "+v"(c));  // Or the compiler reorders the additions, and runs out of registers.
  return c;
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

// VNNI's instruction is written out, so that the compiler uses that extension nowhere else.
TAPER_VECTOR_CODE inline Words multiply_add_quickly(Words a, Words b, Words c) {
  asm("vpdpbusd %2, %1, %0" : "+v"(c) : "v"(a), "v"(b));
  return c;
}
inline bool suits_quick_bytes(const TileWork& /*work*/, int /*rows*/) {
  return __builtin_cpu_supports("avx512vnni");
}

#include "backends/products/tile_template.h"

}  // namespace taper::products::avx512

#undef TAPER_VECTOR_CODE

#endif

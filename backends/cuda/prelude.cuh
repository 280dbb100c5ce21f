// What Taper's generated kernels have in common. It needs no headers.

using int8 = signed char;
using uint8 = unsigned char;
using int16 = short;
using uint16 = unsigned short;
using int32 = int;
using uint32 = unsigned;
using int64 = long long;
using uint64 = unsigned long long;

// These two are bits: arithmetic on them is done in float.
using float16 = unsigned short;
using bfloat16 = unsigned short;

[[maybe_unused]] constexpr uint32 whole_warp = 0xFFFFFFFF;

// Arithmetic.

__device__ inline float widen(float16 bits) {
  float result;
  asm("cvt.f32.f16 %0, %1;" : "=f"(result) : "h"(bits));
  return result;
}

__device__ inline float16 narrow(float value) {
  float16 bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
}

__device__ inline float widen_bfloat16(bfloat16 bits) { return __uint_as_float(uint32(bits) << 16); }

__device__ inline bfloat16 narrow_bfloat16(float value) {
  const uint32 bits = __float_as_uint(value);
  return value != value ? 0x7FC0 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}

// CUDA's pow and exp2 may be a little off even where the answer is a whole power of 2.
__device__ inline float power(float a, float b) {
  return a != 2 ? powf(a, b) : b == rintf(b) && fabsf(b) < 4096 ? ldexpf(1.0f, int(b)) : exp2f(b);
}
__device__ inline double power(double a, double b) {
  return a != 2 ? pow(a, b) : b == rint(b) && fabs(b) < 4096 ? ldexp(1.0, int(b)) : exp2(b);
}

// A GPU has no instruction to divide integers. `inverse` is a multiplier and, above it, a shift.
__device__ inline int divide(int index, int64 inverse) {
  return __umulhi(2 * uint32(index), uint32(inverse)) >> int(inverse >> 32);
}

// Integers wrap around, which C++ promises only of unsigned ones.
template <class T> __device__ T add(T a, T b) { return T(uint64(a) + uint64(b)); }
template <class T> __device__ T sub(T a, T b) { return T(uint64(a) - uint64(b)); }
template <class T> __device__ T mul(T a, T b) { return T(uint64(a) * uint64(b)); }
template <class T> __device__ T neg(T a) { return T(0 - uint64(a)); }
template <class T> __device__ T magnitude(T a) { return a > 0 ? a : neg(a); }
template <class T> __device__ T shift_left(T a, T count) { return T(uint64(a) << count); }
template <> __device__ inline float add(float a, float b) { return a + b; }
template <> __device__ inline float mul(float a, float b) { return a * b; }
template <> __device__ inline double add(double a, double b) { return a + b; }
template <> __device__ inline double mul(double a, double b) { return a * b; }

// A NaN on either side wins.
template <class T> __device__ T maximum(T a, T b) { return a > b || a != a ? a : b; }
template <class T> __device__ T minimum(T a, T b) { return a < b || a != a ? a : b; }

// Neighbouring elements, which one instruction moves if they are whole and aligned.

template <class T, int N>
struct alignas(N * sizeof(T)) Pack {
  T at[N];
};

template <int N, class T>
__device__ Pack<T, N> load(const T* source, int count) {
  if (count == N && uint64(source) % sizeof(Pack<T, N>) == 0) {
    return *reinterpret_cast<const Pack<T, N>*>(source);
  }
  Pack<T, N> pack = {};
#pragma unroll
  for (int k = 0; k < N; ++k) {
    if (k < count) pack.at[k] = source[k];
  }
  return pack;
}

template <int N, class T>
__device__ void store(T* target, const Pack<T, N>& pack, int count) {
  if (count == N && uint64(target) % sizeof(Pack<T, N>) == 0) {
    *reinterpret_cast<Pack<T, N>*>(target) = pack;
    return;
  }
#pragma unroll
  for (int k = 0; k < N; ++k) {
    if (k < count) target[k] = pack.at[k];
  }
}

// The threads that share a row are its lanes. Every thread of a block must make these calls.

// Lanes that are neighbours, and fill the block if there are more than a warp of them.
template <int Lanes, class T, T (*Combine)(T, T)>
__device__ T reduce_along(T value) {
  constexpr int width = Lanes < 32 ? Lanes : 32;
#pragma unroll
  for (int distance = width / 2; distance > 0; distance /= 2) {
    value = Combine(value, T(__shfl_xor_sync(whole_warp, +value, distance, width)));
  }
  if constexpr (Lanes > 32) {
    __shared__ T of_warp[Lanes / 32];
    __syncthreads();
    if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = value;
    __syncthreads();
    value = of_warp[0];
    for (int warp = 1; warp < Lanes / 32; ++warp) value = Combine(value, of_warp[warp]);
    return value;
  } else {
    return T(__shfl_sync(whole_warp, +value, 0, width));
  }
}

// A lane in each warp, so that a warp reads 32 neighbouring rows.
template <int Lanes, class T, T (*Combine)(T, T)>
__device__ T reduce_across(T value) {
  __shared__ T of_lane[Lanes][32];
  __syncthreads();
  of_lane[threadIdx.x / 32][threadIdx.x % 32] = value;
  __syncthreads();
  value = of_lane[0][threadIdx.x % 32];
  for (int lane = 1; lane < Lanes; ++lane) value = Combine(value, of_lane[lane][threadIdx.x % 32]);
  return value;
}

// Combines `total` with the values of the lanes up to this one, and then moves it past them all.
template <int Lanes, class T, T (*Combine)(T, T)>
__device__ T scan_along(T value, T& total) {
  constexpr int width = Lanes < 32 ? Lanes : 32;
#pragma unroll
  for (int distance = 1; distance < width; distance *= 2) {
    const T earlier = T(__shfl_up_sync(whole_warp, +value, distance, width));
    if (int(threadIdx.x % width) >= distance) value = Combine(earlier, value);
  }
  if constexpr (Lanes > 32) {
    __shared__ T of_warp[Lanes / 32];
    __syncthreads();
    if (threadIdx.x % 32 == 31) of_warp[threadIdx.x / 32] = value;
    __syncthreads();
    for (int warp = 0; warp < Lanes / 32; ++warp) {
      if (warp == int(threadIdx.x / 32)) value = Combine(total, value);
      total = Combine(total, of_warp[warp]);
    }
  } else {
    value = Combine(total, value);
    total = T(__shfl_sync(whole_warp, +value, width - 1, width));
  }
  return value;
}

// The first check that failed, counting from 1, and the bytes of the value that it failed on.
struct Fault {
  uint64 site;
  uint8 value[8];
};

template <class T>
__device__ T check(bool holds, T value, Fault* fault, int site) {
  if (holds) return value;
  if (atomicCAS(&fault->site, 0ULL, uint64(site)) == 0) *reinterpret_cast<T*>(fault->value) = value;
  return T(0);
}


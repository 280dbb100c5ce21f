// CUDA C++'s keywords and built-in functions, for g++. It follows abi.h, before each kernel.

#define __host__
#define __device__
#define __global__
#define __constant__ const
#define __forceinline__ inline __attribute__((always_inline))
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __restrict__
// Blocks run one at a time, and the driver takes all of a module's .bss for shared memory.
#define __shared__ static __attribute__((used))

#define SIMULATED_INLINE static inline __attribute__((always_inline))
#define SIMULATED_UNCHECKED __attribute__((no_sanitize("thread", "undefined", "bounds-strict")))

typedef unsigned long size_t;

// The driver sets these as it switches threads, so to each thread they are constants.
#pragma GCC visibility push(default)
extern const taper::simulated::Dim3 threadIdx asm("simulated_thread_index");
extern const taper::simulated::Dim3 blockIdx asm("simulated_block_index");
extern const taper::simulated::Dim3 blockDim asm("simulated_block_size");
extern const taper::simulated::Dim3 gridDim asm("simulated_grid_size");
#pragma GCC visibility pop
static constexpr int warpSize = 32;

namespace taper::simulated {

// The sanitizers' instrumentation calls these, in place of their own run-time libraries.

#define SIMULATED_HOOK(name, symbol, parameters, body) \
  SIMULATED_UNCHECKED void name parameters asm(symbol); \
  void name parameters { body; }
#define SIMULATED_ACCESS(bytes) \
  SIMULATED_HOOK(read##bytes, "__tsan_read" #bytes, (void* at), check_access(at, bytes, Access::Read)) \
  SIMULATED_HOOK(write##bytes, "__tsan_write" #bytes, (void* at), check_access(at, bytes, Access::Write))
#define SIMULATED_UNDEFINED(name, what) \
  SIMULATED_HOOK(name, "__ubsan_handle_" #name "_abort", (Place* at), undefined_behaviour(what, at->line))

struct Place {
  const char* file;
  int line;
};

SIMULATED_ACCESS(1) SIMULATED_ACCESS(2) SIMULATED_ACCESS(4) SIMULATED_ACCESS(8) SIMULATED_ACCESS(16)
SIMULATED_HOOK(read, "__tsan_read_range", (void* at, size_t bytes), check_access(at, bytes, Access::Read))
SIMULATED_HOOK(write, "__tsan_write_range", (void* at, size_t bytes), check_access(at, bytes, Access::Write))
SIMULATED_HOOK(start, "__tsan_init", (), )
SIMULATED_HOOK(misaligned, "__ubsan_handle_type_mismatch_v1_abort", (Place* at), misaligned_access(at->line))
SIMULATED_UNDEFINED(add_overflow, "a signed sum overflows")
SIMULATED_UNDEFINED(sub_overflow, "a signed difference overflows")
SIMULATED_UNDEFINED(mul_overflow, "a signed product overflows")
SIMULATED_UNDEFINED(negate_overflow, "a signed negation overflows")
SIMULATED_UNDEFINED(divrem_overflow, "an integer division is by zero or overflows")
SIMULATED_UNDEFINED(shift_out_of_bounds, "a shift's count is out of range")
SIMULATED_UNDEFINED(out_of_bounds, "an array's index is out of range")

// A kernel's entry, from its type.

template <typename... Parameters>
constexpr unsigned sizes_of[] = {sizeof(Parameters)..., 0};

template <auto kernel, unsigned... indices>
struct Caller {
  template <typename... Parameters>
  static void run(void* const* parameters) {
    kernel(*static_cast<Parameters*>(parameters[indices])...);
  }
};

template <auto kernel, typename... Parameters>
constexpr Entry entry_of(void (*)(Parameters...), unsigned max_threads) {
  constexpr unsigned count = sizeof...(Parameters);
  return {Caller<kernel, __integer_pack(count)...>::template run<Parameters...>, max_threads, count,
          sizes_of<Parameters...>};
}

// Inline PTX becomes calls to these.

SIMULATED_INLINE void cvt_f32_f16(float& result, unsigned short bits) {
  result = __builtin_bit_cast(_Float16, bits);
}
SIMULATED_INLINE void cvt_rn_f16_f32(unsigned short& bits, float value) {
  bits = value != value ? 0x7fff : __builtin_bit_cast(unsigned short, static_cast<_Float16>(value));
}

}  // namespace taper::simulated

// Barriers, shuffles and atomics.

SIMULATED_INLINE void __syncthreads(int line = __builtin_LINE()) { taper::simulated::barrier(line); }

#define SIMULATED_SHUFFLE(name, kind, T, Bits) \
  SIMULATED_INLINE T name(unsigned mask, T value, int operand, int width = 32, int line = __builtin_LINE()) { \
    using namespace taper::simulated; \
    const Bits bits = shuffle(Shuffle::kind, mask, __builtin_bit_cast(Bits, value), operand, width, line); \
    return __builtin_bit_cast(T, bits); \
  }
#define SIMULATED_SHUFFLES(T, Bits) \
  SIMULATED_SHUFFLE(__shfl_sync, Index, T, Bits) SIMULATED_SHUFFLE(__shfl_xor_sync, Xor, T, Bits) \
  SIMULATED_SHUFFLE(__shfl_up_sync, Up, T, Bits) SIMULATED_SHUFFLE(__shfl_down_sync, Down, T, Bits)
SIMULATED_SHUFFLES(int, unsigned)
SIMULATED_SHUFFLES(unsigned, unsigned)
SIMULATED_SHUFFLES(float, unsigned)
SIMULATED_SHUFFLES(long long, unsigned long long)
SIMULATED_SHUFFLES(unsigned long long, unsigned long long)
SIMULATED_SHUFFLES(double, unsigned long long)

// A thread is only ever suspended at a barrier or a shuffle, so plain accesses are atomic.
#define SIMULATED_ATOMIC(T, name, parameters, result) \
  static inline SIMULATED_UNCHECKED T name parameters { \
    taper::simulated::check_access(address, sizeof(T), taper::simulated::Access::Atomic); \
    const T old = *address; \
    *address = result; \
    return old; \
  }
#define SIMULATED_ATOMICS(T) \
  SIMULATED_ATOMIC(T, atomicCAS, (T* address, T expected, T value), old == expected ? value : old) \
  SIMULATED_ATOMIC(T, atomicAdd, (T* address, T value), old + value) \
  SIMULATED_ATOMIC(T, atomicMin, (T* address, T value), value < old ? value : old) \
  SIMULATED_ATOMIC(T, atomicMax, (T* address, T value), value > old ? value : old)
SIMULATED_ATOMICS(int)
SIMULATED_ATOMICS(unsigned)
SIMULATED_ATOMICS(unsigned long long)

// Bits and integers.

#define SIMULATED_CAST(name, To, From) SIMULATED_INLINE To name(From x) { return __builtin_bit_cast(To, x); }
SIMULATED_CAST(__float_as_uint, unsigned, float)
SIMULATED_CAST(__uint_as_float, float, unsigned)
SIMULATED_CAST(__float_as_int, int, float)
SIMULATED_CAST(__int_as_float, float, int)
SIMULATED_CAST(__double_as_longlong, long long, double)
SIMULATED_CAST(__longlong_as_double, double, long long)

SIMULATED_INLINE unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }
SIMULATED_INLINE unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return (unsigned __int128)a * b >> 64;
}

#define SIMULATED_ORDER(T) \
  SIMULATED_INLINE T min(T a, T b) { return b < a ? b : a; } \
  SIMULATED_INLINE T max(T a, T b) { return b > a ? b : a; }
SIMULATED_ORDER(int)
SIMULATED_ORDER(unsigned)
SIMULATED_ORDER(long long)
SIMULATED_ORDER(unsigned long long)

// Mathematics, from the host's C library: `exp(double)`, `exp(float)` and `expf`.

#define SIMULATED_FUNCTION(name, doubles, floats, arguments) \
  extern "C" __attribute__((visibility("default"))) double name doubles noexcept; \
  extern "C" __attribute__((visibility("default"))) float name##f floats noexcept; \
  SIMULATED_INLINE float name floats { return name##f arguments; }
#define SIMULATED_UNARY(name) SIMULATED_FUNCTION(name, (double), (float x), (x))
#define SIMULATED_BINARY(name) SIMULATED_FUNCTION(name, (double, double), (float x, float y), (x, y))
SIMULATED_UNARY(fabs) SIMULATED_UNARY(sqrt)
SIMULATED_UNARY(floor) SIMULATED_UNARY(ceil) SIMULATED_UNARY(trunc)
SIMULATED_UNARY(round) SIMULATED_UNARY(rint) SIMULATED_UNARY(nearbyint)
SIMULATED_BINARY(fmod) SIMULATED_BINARY(remainder) SIMULATED_BINARY(fmin) SIMULATED_BINARY(fmax)
SIMULATED_BINARY(copysign) SIMULATED_BINARY(nextafter)
SIMULATED_FUNCTION(fma, (double, double, double), (float x, float y, float z), (x, y, z))
SIMULATED_FUNCTION(ldexp, (double, int), (float x, int exponent), (x, exponent))

// The rest are off, up or down, by as many ulp as CUDA's guide allows a float, and a double by one.
// Zeros, ones, subnormals and what is not finite stay as they are, and no result crosses 1.
template <typename Bits, typename Real>
SIMULATED_INLINE Real off_by(int ulp, Real exact) {
  const Bits bits = __builtin_bit_cast(Bits, exact);
  const bool goes_up = (bits * 0x9E3779B97F4A7C15ULL) >> 63;
  const Real moved = __builtin_bit_cast(Real, Bits(goes_up ? bits + ulp : bits - ulp));
  const bool stays = !__builtin_isnormal(exact) || !__builtin_isnormal(moved) ||
                     (fabs(exact) - 1) * (fabs(moved) - 1) <= 0;
  return stays ? exact : moved;
}

#define SIMULATED_INEXACT(name, ulp, doubles, floats, arguments) \
  __attribute__((visibility("default"))) double host_##name doubles noexcept asm(#name); \
  SIMULATED_INLINE double name doubles { return off_by<unsigned long long>(1, host_##name arguments); } \
  SIMULATED_INLINE float name##f floats { return off_by<unsigned>(ulp, float(host_##name arguments)); }
#define SIMULATED_ROUGH(name, ulp) SIMULATED_INEXACT(name, ulp, (double x), (float x), (x))
SIMULATED_ROUGH(exp, 2) SIMULATED_ROUGH(expm1, 1) SIMULATED_ROUGH(log, 1) SIMULATED_ROUGH(log1p, 1)
SIMULATED_ROUGH(log2, 1) SIMULATED_ROUGH(log10, 2) SIMULATED_ROUGH(sin, 2) SIMULATED_ROUGH(cos, 2)
SIMULATED_ROUGH(tan, 4) SIMULATED_ROUGH(asin, 4) SIMULATED_ROUGH(acos, 3) SIMULATED_ROUGH(atan, 2)
SIMULATED_ROUGH(tanh, 2) SIMULATED_ROUGH(erf, 2) SIMULATED_ROUGH(erfc, 4) SIMULATED_ROUGH(lgamma, 6)
SIMULATED_ROUGH(exp2, 2)
SIMULATED_INEXACT(pow, 8, (double x, double y), (float x, float y), (x, y))
SIMULATED_INEXACT(atan2, 3, (double x, double y), (float x, float y), (x, y))

SIMULATED_INLINE double rsqrt(double x) { return 1 / sqrt(x); }
SIMULATED_INLINE float rsqrtf(float x) { return rsqrt(x); }

#define SIMULATED_CLASS(name) \
  SIMULATED_INLINE bool name(float x) { return __builtin_##name(x); } \
  SIMULATED_INLINE bool name(double x) { return __builtin_##name(x); }
SIMULATED_CLASS(isnan) SIMULATED_CLASS(isinf) SIMULATED_CLASS(isfinite) SIMULATED_CLASS(signbit)

// libcublas: the strided batched product, in plain loops.

#include <bit>
#include <complex>
#include <memory>
#include <set>
#include <vector>

#include <cublas_v2.h>

#include "tests/cuda/stand_in/gpu.h"

struct cublasContext {  // NOLINT(readability-identifier-naming)
  CUstream stream = nullptr;
  taper::simulated::Range workspace;
};

namespace taper::simulated {
namespace {

std::set<cublasHandle_t>& cublas_handles() {
  static auto& handles = *new std::set<cublasHandle_t>;
  return handles;
}

template <typename Body>
cublasStatus_t cublas_call(const char* function, cublasHandle_t handle, Body&& body) {
  return library_call(function, CUBLAS_STATUS_EXECUTION_FAILED, [&] {
    require(cublas_handles().contains(handle), CUBLAS_STATUS_NOT_INITIALIZED, "no such handle");
    body();
  });
}

/// A batch of column-major matrices, as the product sees them: `rows` by `columns` after
/// `operation`.
struct BlasOperand {
  const char* name;
  const void* first;
  cublasOperation_t operation;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t leading;
  std::int64_t stride;

  std::int64_t line_length() const { return operation == CUBLAS_OP_N ? rows : columns; }

  template <typename T>
  T* at(std::int64_t item, std::int64_t row, std::int64_t column) const {
    const bool is_plain = operation == CUBLAS_OP_N;
    return static_cast<T*>(const_cast<void*>(first)) + (item * stride) +
           (is_plain ? row + (column * leading) : column + (row * leading));
  }

  void check_arguments() const {
    require(operation == CUBLAS_OP_N || operation == CUBLAS_OP_T, CUBLAS_STATUS_NOT_SUPPORTED,
            "the operation on {} is not simulated", name);
    require(rows >= 0 && columns >= 0 && stride >= 0, CUBLAS_STATUS_INVALID_VALUE,
            "a size or the stride of {} is negative", name);
    require(leading >= std::max<std::int64_t>(line_length(), 1), CUBLAS_STATUS_INVALID_VALUE,
            "{} has lines of {}, but a leading dimension of {}", name, line_length(), leading);
  }

  /// The memory that it spans, which is a fault unless the device can access it.
  template <typename T>
  Range checked_span(std::int64_t count) const {
    const Range span = {Range::of(first, 0).begin,
                        Range::of(at<T>(count - 1, rows - 1, columns - 1), sizeof(T)).end};
    gpu().memory.check(span, name);
    require(span.begin % sizeof(T) == 0, CUDA_ERROR_MISALIGNED_ADDRESS, "{} is misaligned", name);
    return span;
  }
};

struct BlasBFloat16 {
  std::uint16_t bits;

  // NOLINTBEGIN(google-explicit-constructor)
  BlasBFloat16(float value) {
    const auto all = std::bit_cast<std::uint32_t>(value);
    bits = std::isnan(value) ? 0x7FFF : (all + 0x7FFF + ((all >> 16) & 1)) >> 16;
  }
  operator float() const { return std::bit_cast<float>(std::uint32_t{bits} << 16); }
  // NOLINTEND(google-explicit-constructor)
};

/// Scalars are `T`, A and B hold `In`, and C holds `Out`.
struct BlasProduct {
  BlasOperand a;
  BlasOperand b;
  BlasOperand c;
  std::int64_t count;
  Range workspace;

  template <typename In, typename Out>
  void check_memory() const {
    const Range result = c.checked_span<Out>(count);
    require(
        !result.overlaps(a.checked_span<In>(count)) && !result.overlaps(b.checked_span<In>(count)),
        CUDA_ERROR_LAUNCH_FAILED, "C overlaps A or B");

    // Results may lie one after another, or side by side within the leading dimension.
    const bool in_turn = c.stride >= ((c.columns - 1) * c.leading) + c.rows;
    const bool abreast = c.stride >= c.rows && ((count - 1) * c.stride) + c.rows <= c.leading;
    require(count == 1 || in_turn || abreast, CUDA_ERROR_LAUNCH_FAILED, "the results overlap");

    if (workspace.size() > 0) {
      gpu().memory.check(workspace, "the workspace");
      fill_with_garbage(workspace);
    }
  }

  /// With a `beta` of 0, C is not read.
  template <typename T, typename In, typename Out>
  void run(T alpha, T beta) const {
    check_memory<In, Out>();
    const std::int64_t a_step = a.at<In>(0, 0, 1) - a.at<In>(0, 0, 0);
    const std::int64_t b_step = b.at<In>(0, 1, 0) - b.at<In>(0, 0, 0);
    for (std::int64_t item = 0; item < count; ++item) {
      for (std::int64_t column = 0; column < c.columns; ++column) {
        for (std::int64_t row = 0; row < c.rows; ++row) {
          const T sum = dot<T>(a.at<In>(item, row, 0), a_step, b.at<In>(item, 0, column), b_step);
          Out& result = *c.at<Out>(item, row, column);
          result =
              Out(beta == T(0) ? scaled(alpha, sum) : scaled(alpha, sum) + scaled(beta, T(result)));
        }
      }
    }
  }

  /// A complex 1 times an infinity would be NaN.
  template <typename T>
  static T scaled(T factor, T value) {
    return factor == T(1) ? value : factor * value;
  }

  template <typename T, typename In>
  T dot(const In* left, std::int64_t left_step, const In* right, std::int64_t right_step) const {
    std::conditional_t<std::is_same_v<T, float>, double, T> sum{};
    for (std::int64_t k = 0; k < a.columns; ++k) {
      sum += T(left[k * left_step]) * T(right[k * right_step]);
    }
    return sum;
  }

  /// The scalars are read from the host at once.
  template <typename T, typename In = T, typename Out = In>
  void enqueue(CUstream stream, const void* alpha, const void* beta) const {
    for (const void* const scalar : {alpha, beta}) {
      require(scalar != nullptr && !gpu().memory.reserves(Range::of(scalar, 1)),
              CUBLAS_STATUS_INVALID_VALUE, "alpha and beta must be on the host");
    }
    gpu().enqueue(stream,
                  [product = *this, alpha = *static_cast<const T*>(alpha),
                   beta = *static_cast<const T*>(beta)] { product.run<T, In, Out>(alpha, beta); });
  }
};

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, readability-identifier-naming)
#pragma GCC visibility push(default)
extern "C" {

const char* cublasGetStatusString(cublasStatus_t status) {
  return status == CUBLAS_STATUS_SUCCESS ? "success" : "the stand-in refused the call";
}

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  return library_call(__func__, CUBLAS_STATUS_NOT_INITIALIZED, [&] {
    gpu().memory.require_room();
    *handle = *cublas_handles().insert(new cublasContext).first;
  });
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
  return cublas_call(__func__, handle, [&] {
    require(mode == CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION, CUBLAS_STATUS_NOT_SUPPORTED,
            "only sums in full precision are simulated");
  });
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  return cublas_call(__func__, handle, [&] { *handle = {.stream = stream, .workspace = {}}; });
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void* workspace, std::size_t bytes) {
  return cublas_call(__func__, handle, [&] {
    const Range range = Range::of(workspace, bytes);
    require(range.begin % 256 == 0, CUBLAS_STATUS_INVALID_VALUE, "the workspace is misaligned");
    handle->workspace = range;
  });
}

cublasStatus_t cublasGemmStridedBatchedEx_64(
    cublasHandle_t handle, cublasOperation_t a_operation, cublasOperation_t b_operation,
    std::int64_t m, std::int64_t n, std::int64_t k, const void* alpha, const void* a,
    cudaDataType a_type, std::int64_t a_leading, long long a_stride, const void* b,
    cudaDataType b_type, std::int64_t b_leading, long long b_stride, const void* beta, void* c,
    cudaDataType c_type, std::int64_t c_leading, long long c_stride, std::int64_t count,
    cublasComputeType_t compute_type, cublasGemmAlgo_t algorithm) {
  return cublas_call(__func__, handle, [&] {
    const BlasProduct product{{"A", a, a_operation, m, k, a_leading, a_stride},
                              {"B", b, b_operation, k, n, b_leading, b_stride},
                              {"C", c, CUBLAS_OP_N, m, n, c_leading, c_stride},
                              count,
                              handle->workspace};
    for (const BlasOperand& operand : {product.a, product.b, product.c}) {
      operand.check_arguments();
    }
    require(std::min({m, n, k, count}) > 0 && algorithm == CUBLAS_GEMM_DEFAULT,
            CUBLAS_STATUS_NOT_SUPPORTED, "empty products and chosen algorithms are not simulated");

    const auto is = [&](cudaDataType type, cublasComputeType_t compute) {
      return a_type == type && b_type == type && c_type == type && compute_type == compute;
    };
    const auto widens = [&](cudaDataType type) {
      return a_type == type && b_type == type && c_type == CUDA_R_32F &&
             compute_type == CUBLAS_COMPUTE_32F;
    };
    if (is(CUDA_R_16F, CUBLAS_COMPUTE_32F)) {
      product.enqueue<float, _Float16>(handle->stream, alpha, beta);
    } else if (is(CUDA_R_16BF, CUBLAS_COMPUTE_32F)) {
      product.enqueue<float, BlasBFloat16>(handle->stream, alpha, beta);
    } else if (widens(CUDA_R_16F)) {
      product.enqueue<float, _Float16, float>(handle->stream, alpha, beta);
    } else if (widens(CUDA_R_16BF)) {
      product.enqueue<float, BlasBFloat16, float>(handle->stream, alpha, beta);
    } else if (is(CUDA_R_32F, CUBLAS_COMPUTE_32F)) {
      product.enqueue<float>(handle->stream, alpha, beta);
    } else if (is(CUDA_R_64F, CUBLAS_COMPUTE_64F)) {
      product.enqueue<double>(handle->stream, alpha, beta);
    } else {
      require(is(CUDA_C_64F, CUBLAS_COMPUTE_64F), CUBLAS_STATUS_NOT_SUPPORTED,
              "this combination of types is not simulated");
      product.enqueue<std::complex<double>>(handle->stream, alpha, beta);
    }
    log_event(fmt::format("gemm {} of {}x{}x{} stream {}", count, m, n, k,
                          static_cast<void*>(handle->stream)));
  });
}

}  // extern "C"
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name, readability-identifier-naming)

}  // namespace taper::simulated

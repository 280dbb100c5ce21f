#include "backends/cuda/library/cublas.h"

#include <array>
#include <mutex>

#include <cublas_v2.h>

#include "core/cuda/driver.h"
#include "core/cuda/gpu.h"
#include "core/dtype.h"
#include "core/error.h"

namespace taper::cuda {
namespace {

/// A workspace for each call keeps the bits the same when several streams share the handle.
constexpr std::int64_t cublas_workspace_bytes = 4 << 20;

/// One handle serves the process. A thread holds it only while it queues a product.
struct Cublas {
  Cublas() {
    cublasStatus_t status = cublasCreate(&handle);
    if (status != CUBLAS_STATUS_SUCCESS) {
      release_idle_memory();  // It has several ways of saying that it found no room.
      status = cublasCreate(&handle);
    }
    check(status, "start");
    check(cublasSetMathMode(handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION), "start");
  }

  void check(cublasStatus_t status, std::string_view action) const {
    if (status != CUBLAS_STATUS_SUCCESS) {
      fail(status == CUBLAS_STATUS_ALLOC_FAILED ? ErrorKind::Resource : ErrorKind::Runtime,
           "cuBLAS could not {}: {}", action, cublasGetStatusString(status));
    }
  }

  SharedLibrary library{fmt::format("libcublas.so.{}", CUBLAS_VER_MAJOR),
                        "CUDA needs the CUDA Toolkit"};
  TAPER_CUDA_FUNCTION(cublasCreate);
  TAPER_CUDA_FUNCTION(cublasGetStatusString);
  TAPER_CUDA_FUNCTION(cublasSetMathMode);
  TAPER_CUDA_FUNCTION(cublasSetStream);
  TAPER_CUDA_FUNCTION(cublasSetWorkspace);
  TAPER_CUDA_FUNCTION(cublasGemmStridedBatchedEx_64);

  std::mutex mutex;
  cublasHandle_t handle = nullptr;
};

cublasOperation_t operation_of(const MatrixStrides& strides) {
  return strides.by_columns ? CUBLAS_OP_T : CUBLAS_OP_N;
}

cudaDataType cublas_type(DType dtype) {
  switch (dtype) {
    case DType::Float16:
      return CUDA_R_16F;
    case DType::BFloat16:
      return CUDA_R_16BF;
    case DType::Float32:
      return CUDA_R_32F;
    default:
      return dtype == DType::Float64 ? CUDA_R_64F : CUDA_C_64F;
  }
}

template <typename Real>
void queue_product(const Cublas& cublas, const MatrixProduct& product, const std::byte* left,
                   const std::byte* right, std::byte* result) {
  const cudaDataType type = cublas_type(product.dtype);

  // A real product reads only the first part of each.
  alignas(cuDoubleComplex) const std::array<Real, 2> alpha = {1, 0};
  alignas(cuDoubleComplex) const std::array<Real, 2> beta = {Real(product.accumulates), 0};

  // cuBLAS is column-major, so it sees each matrix transposed, and (AB)' = B'A'.
  const cublasStatus_t status = cublas.cublasGemmStridedBatchedEx_64(
      cublas.handle, operation_of(product.right), operation_of(product.left), product.columns,
      product.rows, product.inner, alpha.data(), right, type, product.right.line,
      product.right.batch, left, type, product.left.line, product.left.batch, beta.data(), result,
      cublas_type(product.result_dtype), product.result.line, product.result.batch, product.count,
      sizeof(Real) == 4 ? CUBLAS_COMPUTE_32F : CUBLAS_COMPUTE_64F, CUBLAS_GEMM_DEFAULT);
  cublas.check(status, "multiply matrices");
}

}  // namespace

void multiply(const MatrixProduct& product, const std::byte* left, const std::byte* right,
              std::byte* result) {
  const ContextScope context;
  static Cublas cublas;
  const std::shared_ptr<std::byte> workspace = allocate(cublas_workspace_bytes);

  // Setting the stream forgets the workspace, so it comes first.
  const std::scoped_lock lock(cublas.mutex);
  cublas.check(cublas.cublasSetStream(cublas.handle, current_stream()), "take a stream");
  cublas.check(cublas.cublasSetWorkspace(cublas.handle, workspace.get(), cublas_workspace_bytes),
               "take a workspace");

  if (element_size(product.dtype) <= 4) {
    queue_product<float>(cublas, product, left, right, result);
  } else {
    queue_product<double>(cublas, product, left, right, result);
  }
}

}  // namespace taper::cuda

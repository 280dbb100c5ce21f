// Discrete Fourier transforms, with cuFFT.

#include <mutex>

#include <cufftXt.h>

#include "backends/cuda/library/dense_copy.h"
#include "backends/cuda/library/routines.h"
#include "core/cuda/driver.h"
#include "core/error.h"
#include "core/tensor.h"
#include "core/value.h"

namespace taper::cuda {
namespace {

struct Cufft {
  SharedLibrary library{fmt::format("libcufft.so.{}", CUFFT_VER_MAJOR),
                        "CUDA needs the CUDA Toolkit"};
  TAPER_CUDA_FUNCTION(cufftCreate);
  TAPER_CUDA_FUNCTION(cufftDestroy);
  TAPER_CUDA_FUNCTION(cufftSetAutoAllocation);
  TAPER_CUDA_FUNCTION(cufftSetStream);
  TAPER_CUDA_FUNCTION(cufftSetWorkArea);
  TAPER_CUDA_FUNCTION(cufftXtMakePlanMany);
  TAPER_CUDA_FUNCTION(cufftXtExec);
};

const Cufft& cufft() {
  static const Cufft& functions = *new Cufft;  // Plans may outlive this file's statics.
  return functions;
}

void check_cufft(cufftResult status, std::string_view action) {
  if (status == CUFFT_ALLOC_FAILED) {
    fail(ErrorKind::Resource, "cuFFT could not {}: the GPU is out of memory", action);
  }
  if (status != CUFFT_SUCCESS) {
    fail("cuFFT could not {}: error {}", action, static_cast<int>(status));
  }
}

cudaDataType cufft_type(DType dtype) {
  if (real_dtype(dtype) == DType::Float32) {
    return is_complex(dtype) ? CUDA_C_32F : CUDA_R_32F;
  }
  return is_complex(dtype) ? CUDA_C_64F : CUDA_R_64F;
}

class CufftHandle {
 public:
  CufftHandle() { check_cufft(cufft().cufftCreate(&handle_), "start"); }
  CufftHandle(const CufftHandle&) = delete;

  ~CufftHandle() {
    try {
      const ContextScope context;
      cufft().cufftDestroy(handle_);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the plan went with the context.
    }
  }

  cufftHandle get() const { return handle_; }

 private:
  cufftHandle handle_ = 0;
};

/// Transforms contiguous rows. Each run has its own work area, so streams may share the plan.
class CufftPlan {
 public:
  CufftPlan(const Layout& signal, DType spectrum) {
    long long length = signal.sizes.back();
    check_cufft(cufft().cufftSetAutoAllocation(handle_.get(), 0), "start");
    check_cufft(
        cufft().cufftXtMakePlanMany(handle_.get(), 1, &length, nullptr, 1, 1,
                                    cufft_type(signal.dtype), nullptr, 1, 1, cufft_type(spectrum),
                                    signal.numel() / length, &work_bytes_, cufft_type(spectrum)),
        fmt::format("plan a transform of length {}", length));
  }

  void run(std::byte* signal, std::byte* spectrum, int direction) {
    const ContextScope context;
    const std::shared_ptr<std::byte> work =
        allocate_scratch(std::max<std::int64_t>(work_bytes_, 1));

    const std::scoped_lock lock(mutex_);
    check_cufft(cufft().cufftSetStream(handle_.get(), current_stream()), "take a stream");
    check_cufft(cufft().cufftSetWorkArea(handle_.get(), work.get()), "take a work area");
    check_cufft(cufft().cufftXtExec(handle_.get(), signal, spectrum, direction), "transform");
  }

 private:
  CufftHandle handle_;
  std::size_t work_bytes_ = 0;
  std::mutex mutex_;
};

std::string conjugate_source(DType dtype) {
  return fmt::format(R"(
struct Parameters {{ {}* parts; }};

__device__ inline void element(Index index, const Parameters& spectrum) {{
  spectrum.parts[2 * int64(index) + 1] *= -1;
}}
)",
                     dtype == DType::Complex64 ? "float" : "double");
}

}  // namespace

PreparedCall prepare_fft(llvm::ArrayRef<Value> arguments, const Layout& result,
                         Compiler& compiler) {
  const Layout& signal = tensor_of(arguments[0]);
  const bool inverse = arguments[1].to_bool();

  // cuFFT wants even a real signal to be aligned as a complex one is.
  const LibraryOperand rows(signal, !signal.is_contiguous(), element_size(result.dtype), compiler);
  const ContextScope context;
  std::shared_ptr<CufftPlan> plan;
  try {
    plan = std::make_shared<CufftPlan>(signal, result.dtype);
  } catch (const Error&) {
    release_idle_memory();  // It has several ways of saying that it found no room.
    plan = std::make_shared<CufftPlan>(signal, result.dtype);
  }

  // A real signal goes only forwards, and its inverse transform is the conjugate of that.
  std::optional<ElementKernel> conjugate;
  if (inverse && !is_complex(signal.dtype)) {
    conjugate.emplace(compiler, result.numel(), conjugate_source(result.dtype));
  }
  const int direction = inverse && !conjugate ? CUFFT_INVERSE : CUFFT_FORWARD;

  return [=, bins = result.numel()](std::byte* const* tensors) {
    plan->run(rows.at(tensors[0]).get(), tensors[1], direction);
    if (conjugate) {
      conjugate->launch(bins, tensors[1]);
    }
  };
}

}  // namespace taper::cuda

// The CUDA driver's functions. Only a build with the CUDA Toolkit has this.
#pragma once

#include <string_view>

#include <cuda.h>

#include "core/cuda/function.h"
#include "core/cuda/stream.h"

namespace taper::cuda {

struct Driver {
  SharedLibrary library{"libcuda.so.1", "CUDA needs the NVIDIA driver"};

  TAPER_CUDA_FUNCTION(cuInit);
  TAPER_CUDA_FUNCTION(cuDriverGetVersion);
  TAPER_CUDA_FUNCTION(cuGetErrorName);
  TAPER_CUDA_FUNCTION(cuGetErrorString);
  TAPER_CUDA_FUNCTION(cuDeviceGetCount);
  TAPER_CUDA_FUNCTION(cuDeviceGet);
  TAPER_CUDA_FUNCTION(cuDeviceGetAttribute);
  TAPER_CUDA_FUNCTION(cuDevicePrimaryCtxRetain);
  TAPER_CUDA_FUNCTION(cuCtxGetCurrent);
  TAPER_CUDA_FUNCTION(cuCtxPushCurrent);
  TAPER_CUDA_FUNCTION(cuCtxPopCurrent);
  TAPER_CUDA_FUNCTION(cuCtxSynchronize);
  TAPER_CUDA_FUNCTION(cuStreamSynchronize);
  TAPER_CUDA_FUNCTION(cuStreamWaitEvent);
  TAPER_CUDA_FUNCTION(cuEventCreate);
  TAPER_CUDA_FUNCTION(cuEventRecord);
  TAPER_CUDA_FUNCTION(cuEventDestroy);
  TAPER_CUDA_FUNCTION(cuMemAlloc);
  TAPER_CUDA_FUNCTION(cuMemFree);
  TAPER_CUDA_FUNCTION(cuMemcpyHtoDAsync);
  TAPER_CUDA_FUNCTION(cuMemcpyDtoHAsync);
  TAPER_CUDA_FUNCTION(cuMemsetD8Async);
  TAPER_CUDA_FUNCTION(cuModuleLoadData);
  TAPER_CUDA_FUNCTION(cuModuleGetFunction);
  TAPER_CUDA_FUNCTION(cuModuleUnload);
  TAPER_CUDA_FUNCTION(cuLaunchKernel);

  CUdevice device = 0;
  CUcontext context = nullptr;
};

/// Loaded and initialised on first use. Throws if there is no driver or no device.
const Driver& driver();

/// Throws unless the result is success. `action` completes "CUDA could not ...".
void check(CUresult result, std::string_view action);

/// Makes the driver's context current on this thread while it lives.
class ContextScope {
 public:
  ContextScope();
  ~ContextScope();
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;

 private:
  bool is_pushed_ = false;
};

inline CUstream current_stream() {
  return static_cast<CUstream>(use_stream());
}

/// Gives the allocator's cache back to the driver, to make room for something else.
void release_idle_memory();

}  // namespace taper::cuda

#include "core/cuda/driver.h"

#include "core/error.h"

namespace taper::cuda {
namespace {

void check_with(const Driver& api, CUresult result, std::string_view action) {
  if (result == CUDA_SUCCESS) {
    return;
  }
  const char* name = nullptr;
  const char* meaning = nullptr;
  if (api.cuGetErrorName(result, &name) != CUDA_SUCCESS ||
      api.cuGetErrorString(result, &meaning) != CUDA_SUCCESS) {
    fail("CUDA could not {}: error {}", action, static_cast<int>(result));
  }
  fail(result == CUDA_ERROR_OUT_OF_MEMORY ? ErrorKind::Resource : ErrorKind::Runtime,
       "CUDA could not {}: {} ({})", action, meaning, name);
}

Driver start_driver() {
  Driver api;
  int count = 0;
  if (const CUresult result = api.cuInit(0); result != CUDA_ERROR_NO_DEVICE) {
    check_with(api, result, "start its driver");
    check_with(api, api.cuDeviceGetCount(&count), "count the devices");
  }
  if (count == 0) {
    fail(ErrorKind::Unsupported, "the NVIDIA driver is installed, but it finds no CUDA device");
  }

  // A driver runs what any toolkit of its own major version, or an earlier one, compiles.
  int version = 0;
  check_with(api, api.cuDriverGetVersion(&version), "tell its version");
  if (version / 1000 < CUDA_VERSION / 1000) {
    fail(ErrorKind::Unsupported,
         "the NVIDIA driver is for CUDA {}, but Taper was built for CUDA {}", version / 1000,
         CUDA_VERSION / 1000);
  }

  check_with(api, api.cuDeviceGet(&api.device, 0), "open device 0");
  check_with(api, api.cuDevicePrimaryCtxRetain(&api.context, api.device), "create a context");
  return api;
}

}  // namespace

const Driver& driver() {
  // Never destroyed, since a host's static objects may hold tensors until after that would be.
  static const Driver& api = *std::make_unique<Driver>(start_driver()).release();
  return api;
}

void check(CUresult result, std::string_view action) {
  check_with(driver(), result, action);
}

ContextScope::ContextScope() {
  CUcontext current = nullptr;
  check(driver().cuCtxGetCurrent(&current), "tell the thread's context");
  if (current != driver().context) {
    check(driver().cuCtxPushCurrent(driver().context), "make its context current");
    is_pushed_ = true;
  }
}

ContextScope::~ContextScope() {
  // This fails only if the context is broken, which the next call reports.
  if (CUcontext popped = nullptr; is_pushed_) {
    driver().cuCtxPopCurrent(&popped);
  }
}

}  // namespace taper::cuda

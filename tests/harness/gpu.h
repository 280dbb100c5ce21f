// What the tests that need a GPU share. They skip without one, and lit runs them on the stand-in.
#pragma once

#include "core/cuda/gpu.h"
#include "core/shared_library.h"
#include "taper/error.h"

namespace taper {

inline bool has_gpu() try { return cuda::architecture() > 0; } catch (const Error&) {
  return false;
}

/// A stream that is ordered with no other. The declarations spare the tests the toolkit's headers.
inline void* new_stream() {
  const SharedLibrary driver("libcuda.so.1", "CUDA needs the NVIDIA driver");
  const auto call = [&](const char* name, auto... arguments) {
    reinterpret_cast<int (*)(decltype(arguments)...)>(driver.find(name))(arguments...);
  };
  constexpr unsigned non_blocking = 1;
  void* context = nullptr;
  void* stream = nullptr;
  call("cuDevicePrimaryCtxRetain", &context, 0);
  call("cuCtxPushCurrent_v2", context);
  call("cuStreamCreate", &stream, non_blocking);
  call("cuCtxPopCurrent_v2", &context);
  return stream;
}

}  // namespace taper

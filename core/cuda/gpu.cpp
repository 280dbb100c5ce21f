#include "core/cuda/gpu.h"

#include <limits>

#include <llvm/ADT/STLFunctionalExtras.h>

#include "core/cuda/driver.h"
#include "core/error.h"

namespace taper::cuda {
namespace {

CUdeviceptr device_pointer(const std::byte* address) {
  return reinterpret_cast<CUdeviceptr>(address);
}

int device_attribute(CUdevice_attribute attribute) {
  int value = 0;
  check(driver().cuDeviceGetAttribute(&value, attribute, driver().device), "describe the device");
  return value;
}

void wait_for_stream() {
  check(driver().cuStreamSynchronize(current_stream()), "finish the work on a stream");
}

// Launches of it may still be queued. A failure is dropped: it comes either from a broken context,
// which the next call reports, or from a process that is ending.
void unload(CUmodule module) try {
  const ContextScope context;
  driver().cuCtxSynchronize();
  driver().cuModuleUnload(module);
} catch (const Error&) {
  return;
}

void destroy_event(CUevent event) {
  driver().cuEventDestroy(event);
}

void check_making_room(llvm::function_ref<CUresult()> call, std::string_view action) {
  CUresult result = call();
  if (result == CUDA_ERROR_OUT_OF_MEMORY) {
    release_idle_memory();
    result = call();
  }
  check(result, action);
}

}  // namespace

int architecture() {
  return (10 * device_attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)) +
         device_attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

void upload(std::byte* target, const std::byte* source, std::int64_t bytes) {
  const ContextScope context;
  check(driver().cuMemcpyHtoDAsync(device_pointer(target), source, bytes, current_stream()),
        "copy to the GPU");
  wait_for_stream();
}

void download(std::byte* target, const std::byte* source, std::int64_t bytes) {
  const ContextScope context;
  if (!scoped_stream()) {
    synchronize();  // Any stream may be writing it.
  }
  check(driver().cuMemcpyDtoHAsync(target, device_pointer(source), bytes, current_stream()),
        "copy from the GPU");
  wait_for_stream();
}

void fill_with_zeros(std::byte* target, std::int64_t bytes) {
  const ContextScope context;
  check(driver().cuMemsetD8Async(device_pointer(target), 0, bytes, current_stream()),
        "clear memory");
}

void synchronize() {
  const ContextScope context;
  if (scoped_stream()) {
    wait_for_stream();
  } else {
    check(driver().cuCtxSynchronize(), "finish its work");
  }
}

Event::Event() {
  const ContextScope context;
  CUevent event = nullptr;
  check(driver().cuEventCreate(&event, CU_EVENT_DISABLE_TIMING), "make an event");
  handle_ = {event, destroy_event};
}

void Event::record() const noexcept try {
  const ContextScope context;
  driver().cuEventRecord(static_cast<CUevent>(handle_.get()), current_stream());
} catch (const Error&) {
  return;
}

void Event::await() const {
  const ContextScope context;
  check(driver().cuStreamWaitEvent(current_stream(), static_cast<CUevent>(handle_.get()), 0),
        "order two streams");
}

LoadedKernel::LoadedKernel(const std::string& image, const char* name) {
  const ContextScope context;
  CUmodule module = nullptr;
  check_making_room([&] { return driver().cuModuleLoadData(&module, image.c_str()); },
                    "load a kernel");
  const std::shared_ptr<void> owner(module, unload);

  CUfunction function = nullptr;
  check_making_room([&] { return driver().cuModuleGetFunction(&function, module, name); },
                    "find a kernel");
  function_ = {owner, function};
}

void LoadedKernel::launch(const Grid& grid, void** parameters) const {
  if (grid.blocks_x > std::numeric_limits<std::int32_t>::max() || grid.blocks_y > 65535) {
    fail(ErrorKind::Unsupported, "{} by {} blocks are more than a GPU can launch", grid.blocks_x,
         grid.blocks_y);
  }
  const ContextScope context;
  check(driver().cuLaunchKernel(static_cast<CUfunction>(function_.get()), grid.blocks_x,
                                grid.blocks_y, 1, grid.threads, 1, 1, /*sharedMemBytes=*/0,
                                current_stream(), parameters, nullptr),
        "launch a kernel");
}

}  // namespace taper::cuda

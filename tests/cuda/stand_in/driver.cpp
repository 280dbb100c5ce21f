// libcuda: the part of the driver API that Taper and its tests use.

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>
#include <memory>
#include <vector>

#include "tests/cuda/stand_in/block.h"
#include "tests/cuda/stand_in/gpu.h"
#include "tests/cuda/stand_in/module.h"

struct CUevent_st {  // NOLINT(readability-identifier-naming)
  CUstream stream = nullptr;
};

namespace taper::simulated {
namespace {

/// What a function needs to have happened first.
enum class Needs { Nothing, Init, Context };

template <typename Body>
CUresult driver_call(const char* function, Needs needs, Body&& body) {
  try {
    const std::scoped_lock lock(gpu().mutex);
    require(needs == Needs::Nothing || gpu().is_initialised, CUDA_ERROR_NOT_INITIALIZED,
            "cuInit has not succeeded");
    if (needs == Needs::Context) {
      gpu().require_context();
    }
    body();
    return CUDA_SUCCESS;
  } catch (const Refusal<CUresult>& refusal) {
    return refusal.report(function);
  }
}

struct LoadedCode {
  struct Function {
    CUmodule module;
    const Entry* entry;
  };

  template <typename Handle>
  Handle new_handle() {
    return std::bit_cast<Handle>(++handles_made * 16);
  }

  const std::shared_ptr<const KernelModule>& module(CUmodule handle) const {
    require(modules.contains(handle), CUDA_ERROR_INVALID_HANDLE, "the module is not loaded");
    return modules.at(handle);
  }

  std::map<CUmodule, std::shared_ptr<const KernelModule>> modules;
  std::map<CUfunction, Function> functions;
  std::uintptr_t handles_made = 0;
};

LoadedCode& loaded_code() {
  static auto& code = *new LoadedCode;
  return code;
}

void require_device(CUdevice device) {
  require(device == 0, CUDA_ERROR_INVALID_DEVICE, "there is no device {}", device);
}

/// The driver checks a copy's device addresses when it is called.
Range device_range(CUdeviceptr address, std::size_t bytes) {
  const Range range{address, address + bytes};
  if (bytes > 0 && gpu().memory.allocation_of(range).size() == 0) {
    throw Refusal<CUresult>{CUDA_ERROR_INVALID_VALUE, gpu().memory.describe(range)};
  }
  return range;
}

Range host_range(const void* address, std::size_t bytes) {
  const Range range = Range::of(address, bytes);
  require(bytes == 0 || (address != nullptr && !gpu().memory.reserves(range)),
          CUDA_ERROR_INVALID_VALUE, "{} is not host memory", address);
  return range;
}

void enqueue_copy(CUstream stream, Range to, Range from) {
  gpu().enqueue(stream, [=] { std::copy_n(from.data(), from.size(), to.data()); });
}

struct ErrorText {
  CUresult status;
  const char* name;
  const char* description;
};

#define TAPER_ERROR_TEXT(status, description) \
  ErrorText {                                 \
    status, #status, description              \
  }
constexpr std::array error_texts = {
    TAPER_ERROR_TEXT(CUDA_SUCCESS, "no error"),
    TAPER_ERROR_TEXT(CUDA_ERROR_INVALID_VALUE, "invalid argument"),
    TAPER_ERROR_TEXT(CUDA_ERROR_OUT_OF_MEMORY, "out of memory"),
    TAPER_ERROR_TEXT(CUDA_ERROR_NOT_INITIALIZED, "initialization error"),
    TAPER_ERROR_TEXT(CUDA_ERROR_NO_DEVICE, "no CUDA-capable device is detected"),
    TAPER_ERROR_TEXT(CUDA_ERROR_INVALID_DEVICE, "invalid device ordinal"),
    TAPER_ERROR_TEXT(CUDA_ERROR_INVALID_IMAGE, "device kernel image is invalid"),
    TAPER_ERROR_TEXT(CUDA_ERROR_INVALID_CONTEXT, "invalid device context"),
    TAPER_ERROR_TEXT(CUDA_ERROR_NO_BINARY_FOR_GPU, "no kernel image is available for the device"),
    TAPER_ERROR_TEXT(CUDA_ERROR_INVALID_HANDLE, "invalid resource handle"),
    TAPER_ERROR_TEXT(CUDA_ERROR_NOT_FOUND, "named symbol not found"),
    TAPER_ERROR_TEXT(CUDA_ERROR_ILLEGAL_ADDRESS, "an illegal memory access was encountered"),
    TAPER_ERROR_TEXT(CUDA_ERROR_ILLEGAL_INSTRUCTION, "an illegal instruction was encountered"),
    TAPER_ERROR_TEXT(CUDA_ERROR_MISALIGNED_ADDRESS, "misaligned address"),
    TAPER_ERROR_TEXT(CUDA_ERROR_LAUNCH_FAILED, "unspecified launch failure"),
    TAPER_ERROR_TEXT(CUDA_ERROR_NOT_SUPPORTED, "operation not supported"),
};

CUresult find_error_text(CUresult status, const char* ErrorText::* part, const char** text) {
  const auto* const found = std::ranges::find(error_texts, status, &ErrorText::status);
  *text = found != error_texts.end() ? found->*part : nullptr;
  return *text != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

}  // namespace

// cuda.h's macros give these their versioned names, and its declarations check their types.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, readability-identifier-naming)
#pragma GCC visibility push(default)
extern "C" {

CUresult cuGetErrorName(CUresult status, const char** text) {
  return find_error_text(status, &ErrorText::name, text);
}

CUresult cuGetErrorString(CUresult status, const char** text) {
  return find_error_text(status, &ErrorText::description, text);
}

CUresult cuDriverGetVersion(int* version) {
  *version = setting("TAPER_SIMULATED_DRIVER", CUDA_VERSION);
  return CUDA_SUCCESS;
}

CUresult cuInit(unsigned flags) {
  return driver_call(__func__, Needs::Nothing, [&] {
    require(flags == 0, CUDA_ERROR_INVALID_VALUE, "the flags must be 0");
    const char* const visible = std::getenv("CUDA_VISIBLE_DEVICES");
    if (visible != nullptr && visible[0] != '0') {
      throw Refusal<CUresult>{CUDA_ERROR_NO_DEVICE};
    }
    gpu().is_initialised = true;
  });
}

CUresult cuDeviceGetCount(int* count) {
  return driver_call(__func__, Needs::Init, [&] { *count = 1; });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return driver_call(__func__, Needs::Init, [&] {
    require_device(ordinal);
    *device = ordinal;
  });
}

CUresult cuDeviceGetName(char* name, int room, CUdevice device) {
  return driver_call(__func__, Needs::Init, [&] {
    require_device(device);
    std::snprintf(name, room, "Simulated GPU");
  });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  return driver_call(__func__, Needs::Init, [&] {
    require_device(device);
    const std::map<CUdevice_attribute, int> values = {
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device_architecture() / 10},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device_architecture() % 10},
        {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, setting("TAPER_SIMULATED_PROCESSORS", 132)},
    };
    require(values.contains(attribute), CUDA_ERROR_NOT_SUPPORTED, "attribute {} is not simulated",
            static_cast<int>(attribute));
    *value = values.at(attribute);
  });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return driver_call(__func__, Needs::Init, [&] {
    require_device(device);
    *context = gpu().primary_context();
  });
}

CUresult cuDevicePrimaryCtxReset(CUdevice device) {
  return driver_call(__func__, Needs::Init, [&] {
    require_device(device);
    gpu().reset();
  });
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  return driver_call(__func__, Needs::Init, [&] {
    *context = Gpu::context_stack().empty() ? nullptr : Gpu::context_stack().back();
  });
}

CUresult cuCtxPushCurrent(CUcontext context) {
  return driver_call(__func__, Needs::Init, [&] {
    require(context == gpu().primary_context(), CUDA_ERROR_INVALID_CONTEXT, "no such context");
    Gpu::context_stack().push_back(context);
  });
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  return driver_call(__func__, Needs::Init, [&] {
    require(!Gpu::context_stack().empty(), CUDA_ERROR_INVALID_CONTEXT, "no context is current");
    if (context != nullptr) {
      *context = Gpu::context_stack().back();
    }
    Gpu::context_stack().pop_back();
  });
}

CUresult cuCtxSynchronize() {
  return driver_call(__func__, Needs::Context, [&] {
    log_event("synchronize context");
    gpu().synchronize_all();
  });
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return driver_call(__func__, Needs::Context,
                     [&] { *stream = gpu().create_stream(flags != CU_STREAM_NON_BLOCKING); });
}

CUresult cuStreamDestroy(CUstream stream) {
  return driver_call(__func__, Needs::Init, [&] { gpu().destroy_stream(stream); });
}

CUresult cuStreamSynchronize(CUstream stream) {
  return driver_call(__func__, Needs::Context, [&] {
    log_event(fmt::format("synchronize stream {}", static_cast<void*>(stream)));
    gpu().synchronize(stream);
  });
}

CUresult cuEventCreate(CUevent* event, unsigned /*flags*/) {
  return driver_call(__func__, Needs::Context, [&] { *event = new CUevent_st; });
}

CUresult cuEventDestroy(CUevent event) {
  return driver_call(__func__, Needs::Init, [&] { delete event; });
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return driver_call(__func__, Needs::Context, [&] { event->stream = stream; });
}

// Doing the other stream's work now is one way to do it first.
CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned /*flags*/) {
  return driver_call(__func__, Needs::Context, [&] {
    if (event->stream != stream) {
      gpu().synchronize(event->stream);
    }
  });
}

CUresult cuMemAlloc(CUdeviceptr* address, std::size_t bytes) {
  return driver_call(__func__, Needs::Context, [&] {
    *address = gpu().memory.allocate(bytes);
    log_event(fmt::format("allocate {}", bytes));
  });
}

CUresult cuMemFree(CUdeviceptr address) {
  return driver_call(__func__, Needs::Context, [&] {
    gpu().synchronize_all();
    gpu().memory.free(address);
    log_event("free");
  });
}

CUresult cuPointerGetAttribute(void* value, CUpointer_attribute attribute, CUdeviceptr address) {
  return driver_call(__func__, Needs::Init, [&] {
    const Range allocation = gpu().memory.allocation_of({address, address + 1});
    if (allocation.size() == 0) {
      throw Refusal<CUresult>{CUDA_ERROR_INVALID_VALUE};
    }
    require(attribute == CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CUDA_ERROR_NOT_SUPPORTED,
            "attribute {} is not simulated", static_cast<int>(attribute));
    *static_cast<unsigned*>(value) = CU_MEMORYTYPE_DEVICE;
  });
}

// Pageable memory is staged before the call returns.
CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, std::size_t bytes, CUstream stream) {
  return driver_call(__func__, Needs::Context, [&] {
    const Range target = device_range(to, bytes);
    const std::byte* const source = host_range(from, bytes).data();
    gpu().enqueue(stream, [target, staged = std::vector(source, source + bytes)] {
      std::ranges::copy(staged, target.data());
    });
    log_event(fmt::format("upload {}", bytes));
  });
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  return driver_call(__func__, Needs::Context, [&] {
    enqueue_copy(stream, host_range(to, bytes), device_range(from, bytes));
    log_event(fmt::format("download {}", bytes));
  });
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  return driver_call(__func__, Needs::Context, [&] {
    const Range target = device_range(to, bytes);
    const Range source = device_range(from, bytes);
    require(!target.overlaps(source), CUDA_ERROR_INVALID_VALUE, "the two ranges overlap");
    enqueue_copy(stream, target, source);
    log_event(fmt::format("copy {}", bytes));
  });
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, std::size_t bytes, CUstream stream) {
  return driver_call(__func__, Needs::Context, [&] {
    const Range target = device_range(to, bytes);
    gpu().enqueue(stream, [=] { std::fill_n(target.data(), bytes, std::byte{value}); });
    log_event(fmt::format("fill {}", bytes));
  });
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return driver_call(__func__, Needs::Context, [&] {
    gpu().memory.require_room();
    const auto loaded = std::make_shared<const KernelModule>(image);
    *module = loaded_code().new_handle<CUmodule>();
    loaded_code().modules[*module] = loaded;
    log_event(fmt::format("load {}", loaded->source_path));
  });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return driver_call(__func__, Needs::Context, [&] {
    const Entry& entry = loaded_code().module(module)->entry(name);
    *function = loaded_code().new_handle<CUfunction>();
    loaded_code().functions[*function] = {module, &entry};
  });
}

CUresult cuModuleUnload(CUmodule module) {
  return driver_call(__func__, Needs::Context, [&] {
    log_event(fmt::format("unload {}", loaded_code().module(module)->source_path));
    loaded_code().modules.erase(module);
  });
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void** parameters, void** extra) {
  return driver_call(__func__, Needs::Context, [&] {
    require(loaded_code().functions.contains(function), CUDA_ERROR_INVALID_HANDLE,
            "there is no such function");
    require(shared_bytes == 0 && extra == nullptr, CUDA_ERROR_NOT_SUPPORTED,
            "dynamic shared memory and packed parameters are not simulated");

    const auto [module, entry] = loaded_code().functions.at(function);
    const Launch launch(loaded_code().module(module), *entry, {grid_x, grid_y, grid_z},
                        {block_x, block_y, block_z}, parameters);
    gpu().enqueue(stream, [launch] { run_blocks(launch, gpu().memory); });
    log_event(fmt::format("launch grid {}x{}x{} block {}x{}x{} stream {} {}", grid_x, grid_y,
                          grid_z, block_x, block_y, block_z, static_cast<void*>(stream),
                          launch.module->source_path));
  });
}

}  // extern "C"
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name, readability-identifier-naming)

}  // namespace taper::simulated

// A test that uses the stand-in through NVIDIA's own API.
#pragma once

#include <bit>
#include <string>
#include <vector>

#include <cuda.h>
#include <gmock/gmock.h>
#include <nvrtc.h>

#include "tests/cuda/stand_in/abi.h"

namespace taper::simulated {

class StandIn : public testing::Test {
 protected:
  void SetUp() override {
    CUcontext context = nullptr;
    ASSERT_EQ(cuInit(0), CUDA_SUCCESS);
    ASSERT_EQ(cuDevicePrimaryCtxRetain(&context, 0), CUDA_SUCCESS);
    ASSERT_EQ(cuCtxPushCurrent(context), CUDA_SUCCESS);
  }

  void TearDown() override {
    cuDevicePrimaryCtxReset(0);
    cuCtxPopCurrent(nullptr);
  }

  template <typename T>
  static T* allocate(std::size_t count) {
    CUdeviceptr address = 0;
    EXPECT_EQ(cuMemAlloc(&address, count * sizeof(T)), CUDA_SUCCESS);
    return std::bit_cast<T*>(address);
  }

  static CUdeviceptr address_of(const void* pointer) { return std::bit_cast<CUdeviceptr>(pointer); }

  template <typename T>
  static T* upload(const std::vector<T>& values) {
    T* const copy = allocate<T>(values.size());
    EXPECT_EQ(
        cuMemcpyHtoDAsync(address_of(copy), values.data(), values.size() * sizeof(T), nullptr),
        CUDA_SUCCESS);
    return copy;
  }

  template <typename T>
  static std::vector<T> download(const T* first, std::size_t count) {
    std::vector<T> values(count);
    EXPECT_EQ(cuMemcpyDtoHAsync(values.data(), address_of(first), count * sizeof(T), nullptr),
              CUDA_SUCCESS);
    EXPECT_EQ(cuStreamSynchronize(nullptr), CUDA_SUCCESS);
    return values;
  }

  /// The cubin, or the log if the source does not compile.
  static std::string compile(const std::string& source, const std::string& target = "sm_90") {
    const std::string architecture = "--gpu-architecture=" + target;
    const std::vector<const char*> options = {architecture.c_str(), "--fmad=false",
                                              "--modify-stack-limit=false"};
    nvrtcProgram program = nullptr;
    nvrtcCreateProgram(&program, source.c_str(), "test.cu", 0, nullptr, nullptr);
    const bool compiled = nvrtcCompileProgram(program, 3, options.data()) == NVRTC_SUCCESS;

    std::size_t size = 0;
    (compiled ? nvrtcGetCUBINSize : nvrtcGetProgramLogSize)(program, &size);
    std::string result(size, ' ');
    (compiled ? nvrtcGetCUBIN : nvrtcGetProgramLog)(program, result.data());
    nvrtcDestroyProgram(&program);
    return result;
  }

  /// `rest` is what follows the kernel's name.
  static CUfunction kernel(const std::string& rest) {
    const std::string image =
        compile("extern \"C\" __global__ void __launch_bounds__(256) kernel" + rest);
    CUmodule module = nullptr;
    CUfunction function = nullptr;
    EXPECT_EQ(cuModuleLoadData(&module, image.data()), CUDA_SUCCESS) << image;
    EXPECT_EQ(cuModuleGetFunction(&function, module, "kernel"), CUDA_SUCCESS);
    return function;
  }

  template <typename... Parameters>
  static CUresult launch(CUfunction function, Dim3 grid, Dim3 block, Parameters... parameters) {
    std::vector<void*> addresses = {static_cast<void*>(&parameters)...};
    return cuLaunchKernel(function, grid.x, grid.y, grid.z, block.x, block.y, block.z, 0, nullptr,
                          addresses.data(), nullptr);
  }

  /// Expects the work so far to fail in this way, and then makes the device usable again.
  static void expect_fault(CUresult status, const std::string& reason) {
    testing::internal::CaptureStderr();
    EXPECT_EQ(cuCtxSynchronize(), status) << reason;
    EXPECT_THAT(testing::internal::GetCapturedStderr(), testing::HasSubstr(reason));
    cuDevicePrimaryCtxReset(0);
  }
};

}  // namespace taper::simulated

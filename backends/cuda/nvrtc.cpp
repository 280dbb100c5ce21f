#include "backends/cuda/nvrtc.h"

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include <cuda.h>
#include <fmt/format.h>
#include <nvrtc.h>

#include "core/cuda/function.h"
#include "core/error.h"

namespace taper::cuda {
namespace {

struct Nvrtc {
  SharedLibrary library{fmt::format("libnvrtc.so.{}", CUDA_VERSION / 1000),
                        "the CUDA Toolkit's NVRTC"};

  TAPER_CUDA_FUNCTION(nvrtcGetErrorString);
  TAPER_CUDA_FUNCTION(nvrtcGetNumSupportedArchs);
  TAPER_CUDA_FUNCTION(nvrtcGetSupportedArchs);
  TAPER_CUDA_FUNCTION(nvrtcCreateProgram);
  TAPER_CUDA_FUNCTION(nvrtcDestroyProgram);
  TAPER_CUDA_FUNCTION(nvrtcCompileProgram);
  TAPER_CUDA_FUNCTION(nvrtcGetProgramLogSize);
  TAPER_CUDA_FUNCTION(nvrtcGetProgramLog);
  TAPER_CUDA_FUNCTION(nvrtcGetPTXSize);
  TAPER_CUDA_FUNCTION(nvrtcGetPTX);
  TAPER_CUDA_FUNCTION(nvrtcGetCUBINSize);
  TAPER_CUDA_FUNCTION(nvrtcGetCUBIN);
};

const Nvrtc& nvrtc() {
  static const Nvrtc api;
  return api;
}

void check_nvrtc(nvrtcResult result) {
  if (result != NVRTC_SUCCESS) {
    fail("NVRTC failed: {}", nvrtc().nvrtcGetErrorString(result));
  }
}

// In increasing order.
std::vector<int> supported_architectures() {
  int count = 0;
  check_nvrtc(nvrtc().nvrtcGetNumSupportedArchs(&count));
  std::vector<int> architectures(count);
  check_nvrtc(nvrtc().nvrtcGetSupportedArchs(architectures.data()));
  return architectures;
}

class CompiledProgram {
 public:
  CompiledProgram(const std::string& source, int architecture) {
    const std::vector<int> supported = supported_architectures();
    if (!std::ranges::binary_search(supported, architecture)) {
      fail(ErrorKind::Unsupported, "NVRTC cannot compile for sm_{}, only for sm_{}", architecture,
           fmt::join(supported, ", sm_"));
    }
    nvrtcProgram created = nullptr;
    check_nvrtc(
        nvrtc().nvrtcCreateProgram(&created, source.c_str(), "kernel.cu", 0, nullptr, nullptr));
    program_ = {created, [](nvrtcProgram program) { nvrtc().nvrtcDestroyProgram(&program); }};

    const std::string target = fmt::format("--gpu-architecture=sm_{}", architecture);
    // By default NVRTC lifts the whole process's limit on the stack.
    const std::array options = {target.c_str(), "--fmad=false", "--std=c++17",
                                "--modify-stack-limit=false"};
    const nvrtcResult result = nvrtc().nvrtcCompileProgram(created, options.size(), options.data());
    if (result != NVRTC_SUCCESS) {
      fail("NVRTC failed: {}\n{}", nvrtc().nvrtcGetErrorString(result), log());
    }
  }

  std::string cubin() const { return output(nvrtc().nvrtcGetCUBINSize, nvrtc().nvrtcGetCUBIN); }
  std::string ptx() const { return text(nvrtc().nvrtcGetPTXSize, nvrtc().nvrtcGetPTX); }

 private:
  using GetSize = decltype(&nvrtcGetPTXSize);
  using GetBytes = decltype(&nvrtcGetPTX);

  std::string log() const {
    return text(nvrtc().nvrtcGetProgramLogSize, nvrtc().nvrtcGetProgramLog);
  }

  std::string output(GetSize get_size, GetBytes get_bytes) const {
    std::size_t size = 0;
    check_nvrtc(get_size(program_.get(), &size));
    std::string bytes(size, '\0');
    check_nvrtc(get_bytes(program_.get(), bytes.data()));
    return bytes;
  }

  // The size of a text counts its final zero.
  std::string text(GetSize get_size, GetBytes get_bytes) const {
    std::string bytes = output(get_size, get_bytes);
    bytes.resize(std::max<std::size_t>(bytes.size(), 1) - 1);
    return bytes;
  }

  std::shared_ptr<std::remove_pointer_t<nvrtcProgram>> program_;
};

}  // namespace

std::string compile_to_ptx(const std::string& source, int architecture) {
  return CompiledProgram(source, architecture).ptx();
}

std::string compile_to_image(const std::string& source, int architecture) {
  const std::vector<int> supported = supported_architectures();
  const auto newer = std::ranges::upper_bound(supported, architecture);
  if (newer != supported.begin() && newer[-1] != architecture) {
    return compile_to_ptx(source, newer[-1]);
  }
  return CompiledProgram(source, architecture).cubin();
}

}  // namespace taper::cuda

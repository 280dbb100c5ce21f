// libnvrtc, whose images name a shared object that g++ compiled.

#include <algorithm>
#include <array>
#include <span>
#include <string_view>

#include <nvrtc.h>

#include "tests/cuda/stand_in/abi.h"
#include "tests/cuda/stand_in/gpu.h"
#include "tests/cuda/stand_in/host_compiler.h"

struct _nvrtcProgram {  // NOLINT(bugprone-reserved-identifier, readability-identifier-naming)
  std::string source;
  std::string log{};
  std::string ptx{};
  std::string cubin{};
};

namespace taper::simulated {
namespace {

/// Those of NVRTC 13.0.
constexpr std::array nvrtc_architectures = {75, 80, 86, 87, 88, 89, 90, 100, 103, 110, 120, 121};

struct NvrtcTarget {
  int architecture = nvrtc_architectures[0];
  bool is_real = false;
};

NvrtcTarget read_nvrtc_options(std::span<const char* const> options) {
  NvrtcTarget target;
  bool is_exact = false;
  bool keeps_limit = false;
  for (const std::string_view option : options) {
    if (option.starts_with("--gpu-architecture=sm_") ||
        option.starts_with("--gpu-architecture=compute_")) {
      target.architecture = std::strtol(&option[option.find('_') + 1], nullptr, 10);
      target.is_real = option.find("=sm_") != std::string_view::npos;
    } else if (option == "--fmad=false") {
      is_exact = true;
    } else if (option == "--modify-stack-limit=false") {
      keeps_limit = true;
    } else {
      require(option == "--std=c++17", NVRTC_ERROR_INVALID_OPTION, "{} is not simulated", option);
    }
  }
  require(std::ranges::count(nvrtc_architectures, target.architecture) == 1,
          NVRTC_ERROR_INVALID_OPTION, "invalid value for --gpu-architecture (-arch)");
  require(is_exact, NVRTC_ERROR_INVALID_OPTION, "only --fmad=false is simulated");
  require(keeps_limit, NVRTC_ERROR_INVALID_OPTION, "NVRTC would lift the process's stack limit");
  return target;
}

/// Texts count their final zero, and a missing cubin has no bytes.
nvrtcResult give_size(nvrtcProgram program, std::string _nvrtcProgram::* part, std::size_t* size) {
  if (program == nullptr) {
    return NVRTC_ERROR_INVALID_PROGRAM;
  }
  *size = (program->*part).size();
  return NVRTC_SUCCESS;
}

nvrtcResult give_bytes(nvrtcProgram program, std::string _nvrtcProgram::* part, char* bytes) {
  if (program == nullptr) {
    return NVRTC_ERROR_INVALID_PROGRAM;
  }
  std::ranges::copy(program->*part, bytes);
  return NVRTC_SUCCESS;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, readability-identifier-naming)
#pragma GCC visibility push(default)
extern "C" {

const char* nvrtcGetErrorString(nvrtcResult status) {
  switch (status) {
    case NVRTC_SUCCESS:
      return "NVRTC_SUCCESS";
    case NVRTC_ERROR_INVALID_INPUT:
      return "NVRTC_ERROR_INVALID_INPUT";
    case NVRTC_ERROR_INVALID_PROGRAM:
      return "NVRTC_ERROR_INVALID_PROGRAM";
    case NVRTC_ERROR_INVALID_OPTION:
      return "NVRTC_ERROR_INVALID_OPTION";
    case NVRTC_ERROR_COMPILATION:
      return "NVRTC_ERROR_COMPILATION";
    default:
      return "NVRTC_ERROR_INTERNAL_ERROR";
  }
}

nvrtcResult nvrtcVersion(int* major, int* minor) {
  *major = CUDA_VERSION / 1000;
  *minor = CUDA_VERSION % 1000 / 10;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetNumSupportedArchs(int* count) {
  *count = nvrtc_architectures.size();
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetSupportedArchs(int* architectures) {
  std::ranges::copy(nvrtc_architectures, architectures);
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char* /*name*/,
                               int header_count, const char* const* /*headers*/,
                               const char* const* /*header_names*/) {
  if (source == nullptr || header_count != 0) {
    return NVRTC_ERROR_INVALID_INPUT;
  }
  *program = new _nvrtcProgram{source, {'\0'}};
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram* program) {
  if (program == nullptr || *program == nullptr) {
    return NVRTC_ERROR_INVALID_PROGRAM;
  }
  delete std::exchange(*program, nullptr);
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int count, const char* const* options) {
  if (program == nullptr) {
    return NVRTC_ERROR_INVALID_PROGRAM;
  }
  try {
    const NvrtcTarget target = read_nvrtc_options(std::span(options, count));
    const std::string object = compile_for_host(program->source);
    const auto image = [&](const char* kind) {
      return fmt::format("{} {} {} {}\n", image_magic, kind, target.architecture, object) + '\0';
    };
    program->ptx = image("ptx");
    program->cubin = target.is_real ? image("cubin") : "";
    log_event("compile");
    return NVRTC_SUCCESS;
  } catch (const Refusal<nvrtcResult>& refusal) {
    program->log = refusal.reason + '\0';
    return refusal.status;
  }
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram program, std::size_t* size) {
  return give_size(program, &_nvrtcProgram::log, size);
}

nvrtcResult nvrtcGetProgramLog(nvrtcProgram program, char* log) {
  return give_bytes(program, &_nvrtcProgram::log, log);
}

nvrtcResult nvrtcGetPTXSize(nvrtcProgram program, std::size_t* size) {
  return give_size(program, &_nvrtcProgram::ptx, size);
}

nvrtcResult nvrtcGetPTX(nvrtcProgram program, char* ptx) {
  return give_bytes(program, &_nvrtcProgram::ptx, ptx);
}

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, std::size_t* size) {
  return give_size(program, &_nvrtcProgram::cubin, size);
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char* cubin) {
  return give_bytes(program, &_nvrtcProgram::cubin, cubin);
}

}  // extern "C"
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name, readability-identifier-naming)

}  // namespace taper::simulated

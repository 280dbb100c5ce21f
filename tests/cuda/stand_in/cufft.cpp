// libcufft: batches of contiguous 1-d transforms to complex results, with KISS FFT.

#include <complex>
#include <map>
#include <vector>

#include <cufftXt.h>
#include <kissfft/kissfft.hh>

#include "tests/cuda/stand_in/gpu.h"

namespace taper::simulated {
namespace {

struct FftPlan {
  bool allocates_work_area = true;
  std::int64_t length = 0;
  std::int64_t count = 0;
  bool is_real = false;
  bool is_double = false;
  CUstream stream = nullptr;
  void* work_area = nullptr;

  std::int64_t bins() const { return is_real ? (length / 2) + 1 : length; }
  std::size_t complex_bytes() const { return is_double ? 16 : 8; }
  std::size_t work_bytes() const { return count * length * complex_bytes(); }

  template <typename Real>
  void run(const void* input, void* output, bool inverse) const {
    const Range signals = Range::of(input, work_bytes() / (is_real ? 2 : 1));
    const Range spectra = Range::of(output, count * bins() * complex_bytes());
    gpu().memory.check(signals, "the input");
    gpu().memory.check(spectra, "the output");
    require(!signals.overlaps(spectra), CUDA_ERROR_NOT_SUPPORTED, "the transform is in place");
    if (!allocates_work_area) {
      gpu().memory.check(Range::of(work_area, work_bytes()), "the work area");
      fill_with_garbage(Range::of(work_area, work_bytes()));
    }

    const kissfft<double> kiss(length, inverse);
    std::vector<std::complex<double>> signal(length);
    std::vector<std::complex<double>> spectrum(length);
    const auto* part = static_cast<const Real*>(input);
    auto* bin = static_cast<std::complex<Real>*>(output);
    for (std::int64_t item = 0; item < count; ++item) {
      for (std::complex<double>& sample : signal) {
        sample.real(*part++);
        sample.imag(is_real ? 0 : *part++);
      }
      if (length > 1) {
        kiss.transform(signal.data(), spectrum.data());
      }
      bin = std::copy_n((length > 1 ? spectrum : signal).begin(), bins(), bin);
    }
  }
};

std::map<cufftHandle, FftPlan>& fft_plans() {
  static auto& plans = *new std::map<cufftHandle, FftPlan>;
  return plans;
}

template <typename Body>
cufftResult cufft_call(const char* function, cufftHandle handle, Body&& body) {
  return library_call(function, CUFFT_EXEC_FAILED, [&] {
    require(fft_plans().contains(handle), CUFFT_INVALID_PLAN, "there is no such plan");
    body(fft_plans().at(handle));
  });
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, readability-identifier-naming)
#pragma GCC visibility push(default)
extern "C" {

cufftResult cufftCreate(cufftHandle* handle) {
  return library_call(__func__, CUFFT_SETUP_FAILED, [&] {
    gpu().memory.require_room();
    static cufftHandle plans_made = 0;
    *handle = ++plans_made;
    fft_plans()[*handle] = {};
  });
}

cufftResult cufftDestroy(cufftHandle handle) {
  return cufft_call(__func__, handle, [&](FftPlan& /*plan*/) { fft_plans().erase(handle); });
}

cufftResult cufftSetAutoAllocation(cufftHandle handle, int allocates) {
  return cufft_call(__func__, handle, [&](FftPlan& plan) {
    require(plan.length == 0, CUFFT_INVALID_PLAN, "the plan is already made");
    plan.allocates_work_area = allocates != 0;
  });
}

cufftResult cufftSetStream(cufftHandle handle, cudaStream_t stream) {
  return cufft_call(__func__, handle, [&](FftPlan& plan) { plan.stream = stream; });
}

cufftResult cufftSetWorkArea(cufftHandle handle, void* work_area) {
  return cufft_call(__func__, handle, [&](FftPlan& plan) { plan.work_area = work_area; });
}

// Without `inembed` and `onembed`, cuFFT ignores the strides and distances.
cufftResult cufftXtMakePlanMany(cufftHandle handle, int rank, long long* sizes, long long* inembed,
                                long long /*istride*/, long long /*idist*/, cudaDataType input,
                                long long* onembed, long long /*ostride*/, long long /*odist*/,
                                cudaDataType output, long long count, std::size_t* work_bytes,
                                cudaDataType execution) {
  return cufft_call(__func__, handle, [&](FftPlan& plan) {
    require(plan.length == 0, CUFFT_INVALID_PLAN, "the plan is already made");
    require(rank == 1 && inembed == nullptr && onembed == nullptr, CUFFT_NOT_SUPPORTED,
            "only contiguous 1-d transforms are simulated");
    require(sizes[0] > 0 && count > 0, CUFFT_INVALID_SIZE, "a size is not positive");

    plan.is_double = output == CUDA_C_64F;
    plan.is_real = input == (plan.is_double ? CUDA_R_64F : CUDA_R_32F);
    require((plan.is_double || output == CUDA_C_32F) && execution == output &&
                (plan.is_real || input == output),
            CUFFT_INVALID_TYPE, "the types do not agree, or are not simulated");
    plan.length = sizes[0];
    plan.count = count;
    *work_bytes = plan.work_bytes();
  });
}

cufftResult cufftXtExec(cufftHandle handle, void* input, void* output, int direction) {
  return cufft_call(__func__, handle, [&](const FftPlan& plan) {
    require(plan.length > 0, CUFFT_INVALID_PLAN, "the plan is not made");
    require(plan.allocates_work_area || plan.work_area != nullptr, CUFFT_NO_WORKSPACE,
            "the plan has no work area");
    require(direction == CUFFT_FORWARD || direction == CUFFT_INVERSE, CUFFT_INVALID_VALUE,
            "there is no direction {}", direction);
    require((Range::of(input, 0).begin | Range::of(output, 0).begin) % plan.complex_bytes() == 0,
            CUFFT_INVALID_VALUE, "an address is not aligned to a complex element");

    // A real transform ignores the direction.
    const bool inverse = direction == CUFFT_INVERSE && !plan.is_real;
    const auto run = plan.is_double ? &FftPlan::run<double> : &FftPlan::run<float>;
    gpu().enqueue(plan.stream, [=] { (plan.*run)(input, output, inverse); });
    log_event(fmt::format("fft {} of {} stream {}", plan.count, plan.length,
                          static_cast<void*>(plan.stream)));
  });
}

}  // extern "C"
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name, readability-identifier-naming)

}  // namespace taper::simulated

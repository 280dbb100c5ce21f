#include "backends/cuda/launch.h"

#include <utility>

#include "core/device.h"

namespace taper::cuda {
namespace {

struct LaunchValues {
  std::byte* const* addresses;
  std::byte* totals = nullptr;
  bool is_last = true;

  // The driver copies as many bytes as the parameter has. Hosts are little-endian, so a narrower
  // integer is the start of a wide one.
  const void* address_of(const Parameter& parameter) const {
    switch (parameter.kind) {
      case Parameter::Kind::Pointer:
        return static_cast<const void*>(&addresses[parameter.address]);
      case Parameter::Kind::HostValue:
        return addresses[parameter.address] + parameter.value;
      case Parameter::Kind::Totals:
        return static_cast<const void*>(&totals);
      case Parameter::Kind::IsLast:
        return &is_last;
      case Parameter::Kind::Integer:
        break;
    }
    return &parameter.value;
  }
};

class GpuKernelCode : public Code {
 public:
  GpuKernelCode(KernelSource source, Compiler& compiler)
      : kernel_(compiler.load(source.text)), source_(std::move(source)) {
    source_.text = {};
  }

  void run(std::byte* const* addresses, const std::int64_t* /*parameters*/) const override {
    LaunchValues values{addresses};
    llvm::SmallVector<void*, 64> places;
    for (const Parameter& parameter : source_.parameters) {
      places.push_back(const_cast<void*>(values.address_of(parameter)));
    }

    std::shared_ptr<Storage> totals;
    if (source_.totals_bytes > 0) {
      totals = allocate_storage(source_.totals_bytes, Device::CUDA);
      values = {addresses, totals->data, /*is_last=*/false};
      kernel_.launch(source_.grid, places.data());
      values.is_last = true;
    }
    kernel_.launch(source_.grid, places.data());
  }

 private:
  LoadedKernel kernel_;
  KernelSource source_;
};

}  // namespace

std::shared_ptr<const Code> kernel_code(KernelSource source, Compiler& compiler) {
  return std::make_shared<GpuKernelCode>(std::move(source), compiler);
}

}  // namespace taper::cuda

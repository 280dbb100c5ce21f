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

}  // namespace

Launcher make_launcher(KernelSource source, Compiler& compiler) {
  return [kernel = compiler.load(source.text), parameters = std::move(source.parameters),
          grid = source.grid, totals_bytes = source.totals_bytes](std::byte* const* addresses) {
    LaunchValues values{addresses};
    llvm::SmallVector<void*, 64> places;
    for (const Parameter& parameter : parameters) {
      places.push_back(const_cast<void*>(values.address_of(parameter)));
    }

    std::shared_ptr<Storage> totals;
    if (totals_bytes > 0) {
      totals = allocate_storage(totals_bytes, Device::CUDA);
      values = {addresses, totals->data, /*is_last=*/false};
      kernel.launch(grid, places.data());
      values.is_last = true;
    }
    kernel.launch(grid, places.data());
  };
}

}  // namespace taper::cuda

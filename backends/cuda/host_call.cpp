#include "backends/cuda/host_call.h"

#include "core/device.h"
#include "core/value.h"

namespace taper::cuda {

PreparedCall prepare_call_on_host(const LibraryCall& call, llvm::ArrayRef<Value> arguments,
                                  llvm::ArrayRef<Layout> results, int threads, Holdings& holdings) {
  // The host cannot read a constant on the GPU, so each is a placeholder here.
  std::vector<Value> placeholders = arguments.vec();
  std::vector<Layout> operands;
  for (Value& argument : placeholders) {
    if (argument.kind() == Value::Kind::Tensor) {
      argument = make_tensor(operands.emplace_back(tensor_of(argument)), nullptr);
    }
  }

  return [on_host = taper::prepare_library_call(call, placeholders, results, threads, holdings),
          operands, results = results.vec()](std::byte* const* tensors) {
    std::vector<Tensor> copies;
    copies.reserve(operands.size() + results.size());
    for (const Layout& layout : operands) {
      copies.push_back(tensor_at(layout, *tensors++, Device::CUDA).to(Device::CPU));
    }
    std::ranges::transform(results, std::back_inserter(copies), allocate_tensor);

    std::vector<std::byte*> addresses;
    std::ranges::transform(copies, std::back_inserter(addresses), host_data);
    on_host(addresses.data());
    for (const Tensor& result : llvm::drop_begin(copies, operands.size())) {
      transfer_bytes(*tensors++, Device::CUDA, result->data(), result->storage->bytes);
    }
  };
}

}  // namespace taper::cuda

#include "core/device.h"

#include <utility>

#include "core/budget.h"
#include "core/composite.h"
#include "core/cuda/gpu.h"
#include "core/exceptions.h"

namespace taper {

std::shared_ptr<Storage> allocate_storage(std::int64_t bytes, Device device) {
  if (device == Device::CPU) {
    return allocate_storage(bytes);
  }
  check_budget(bytes);
  std::shared_ptr<std::byte> memory = cuda::allocate(bytes);
  std::byte* const data = memory.get();
  return charged(std::make_shared<Storage>(Storage{data, bytes, device, std::move(memory)}), bytes);
}

void transfer_bytes(std::byte* target, Device device, const std::byte* source, std::int64_t bytes) {
  if (bytes > 0) {
    (device == Device::CUDA ? cuda::upload : cuda::download)(target, source, bytes);
  }
}

Tensor tensor_at(const Layout& layout, std::byte* first, Device device) {
  const Span span = span_of(layout);
  const std::int64_t size = element_size(layout.dtype);
  const Storage storage{first + (span.begin * size), (span.end - span.begin) * size, device};
  return make_tensor(layout, std::make_shared<Storage>(storage), -span.begin);
}

// Everything from the lowest element to the highest goes over, so the strides stay as they are.
Tensor Tensor::to(Device device) const {
  if (device == impl_->device) {
    return *this;
  }
  if (!impl_->storage) {
    throw NotKnownYet{};
  }
  return throwing_only_errors([&] {
    if (impl_->kind != TensorKind::Dense) {
      std::vector<Value> parts = impl_->parts.to_list();
      for (Value& part : parts) {
        part = part.to_tensor().to(device);
      }
      return make_composite(impl_->kind, impl_->sizes, Value::list(std::move(parts)));
    }
    const Span span = span_of(*impl_);
    const std::int64_t size = element_size(dtype());
    const std::shared_ptr<Storage> copy = allocate_storage((span.end - span.begin) * size, device);
    transfer_bytes(copy->data, device, impl_->data() + (span.begin * size), copy->bytes);

    Tensor result = make_tensor(*impl_, copy, -span.begin);
    result->is_number = impl_->is_number;
    return result;
  });
}

}  // namespace taper

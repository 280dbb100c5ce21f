#include "core/tensor.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <ostream>
#include <utility>

#include <sys/mman.h>

#include "core/budget.h"
#include "core/composite.h"
#include "core/convert.h"
#include "core/error.h"
#include "core/exceptions.h"
#include "core/format.h"
#include "core/value.h"

namespace taper {

namespace {

// They are quicker to fault in and to stream through. Only whole ones inside the block are asked
// for, so it takes no more memory.
void ask_for_huge_pages(void* memory, std::size_t bytes) {
  constexpr std::size_t huge_page = 2 << 20;
  if (std::align(huge_page, huge_page, memory, bytes) != nullptr) {
    madvise(memory, bytes / huge_page * huge_page, MADV_HUGEPAGE);
  }
}

}  // namespace

std::shared_ptr<Storage> allocate_storage(std::int64_t bytes) {
  constexpr std::int64_t alignment = 64;
  void* memory = std::aligned_alloc(alignment, ((bytes / alignment) + 1) * alignment);
  if (memory == nullptr) {
    fail(ErrorKind::Resource, "out of memory: cannot allocate {} bytes", bytes);
  }
  ask_for_huge_pages(memory, bytes);
  return std::make_shared<Storage>(Storage{static_cast<std::byte*>(memory), bytes, Device::CPU,
                                           std::shared_ptr<void>(memory, std::free)});
}

Tensor make_tensor(Layout layout, std::shared_ptr<Storage> storage, std::int64_t offset) {
  const Device device = storage ? storage->device : Device::CPU;
  return Tensor(std::make_shared<TensorImpl>(
      TensorImpl{std::move(layout), std::move(storage), offset, device}));
}

Tensor allocate_tensor(Layout layout) {
  const std::int64_t bytes = layout.numel() * element_size(layout.dtype);
  return make_tensor(std::move(layout),
                     charged(allocate_storage(bytes), sizeof(TensorImpl) + bytes));
}

std::byte* host_data(const Tensor& tensor) {
  if (!tensor->storage) {
    throw NotKnownYet{};
  }
  require_dense(tensor_of(tensor));
  if (tensor->device != Device::CPU) {
    fail(ErrorKind::Unsupported, "cannot read a tensor on {} from the host",
         name_of(tensor->device));
  }
  return tensor->data();
}

void require_writable(const TensorImpl& tensor) {
  if (tensor.storage && tensor.storage->is_read_only) {
    fail("cannot write to a tensor whose memory is read-only: clone() it first");
  }
}

Value load_element(DType dtype, const std::byte* address) {
  return visit_dtype(dtype, [&]<typename T>() -> Value {
    if constexpr (std::is_same_v<T, bool>) {
      return *address != std::byte{0};
    } else {
      T element;
      std::memcpy(&element, address, sizeof element);
      if constexpr (std::is_integral_v<T>) {
        return element;
      } else if constexpr (ComplexElement<T>) {
        return convert<std::complex<double>>(element);
      } else {
        return convert<double>(element);
      }
    }
  });
}

void store_element(DType dtype, std::byte* address, const Value& number) {
  visit_dtype(dtype, [&]<typename T>() {
    T element;
    if (number.kind() == Value::Kind::Complex) {
      element = convert<T>(number.to_complex());
    } else if (number.kind() == Value::Kind::Float) {
      element = convert<T>(number.to_float());
    } else {
      element = convert<T>(number.to_int());
    }
    std::memcpy(address, &element, sizeof element);
  });
}

Tensor Tensor::from_blob(void* data, const std::vector<std::int64_t>& sizes, DType dtype,
                         BlobOptions options) {
  return throwing_only_errors([&] {
    Layout layout = contiguous_layout(dtype_from_code(static_cast<std::int64_t>(dtype)), sizes);
    if (!options.strides.empty()) {
      if (options.strides.size() != sizes.size() || std::ranges::min(options.strides) < 0) {
        fail(ErrorKind::Input, "sizes {} need as many strides, none negative, but got {}",
             format_shape(sizes), format_shape(options.strides));
      }
      layout.strides.assign(options.strides.begin(), options.strides.end());
    }

    const std::int64_t bytes = span_of(layout).end * element_size(dtype);
    if (data == nullptr && bytes > 0) {
      fail(ErrorKind::Input, "a tensor of shape {} needs memory, but got a null pointer",
           format_shape(sizes));
    }
    return make_tensor(std::move(layout), std::make_shared<Storage>(
                                              Storage{static_cast<std::byte*>(data), bytes,
                                                      options.device, std::move(options.owner)}));
  });
}

Tensor Tensor::from_blob(const void* data, const std::vector<std::int64_t>& sizes, DType dtype,
                         BlobOptions options) {
  Tensor tensor = from_blob(const_cast<void*>(data), sizes, dtype, std::move(options));
  tensor->storage->is_read_only = true;
  return tensor;
}

Tensor::Tensor() : Tensor(empty({0}, DType::Float32)) {}

Tensor Tensor::empty(const std::vector<std::int64_t>& sizes, DType dtype) {
  return throwing_only_errors([&] {
    return allocate_tensor(
        contiguous_layout(dtype_from_code(static_cast<std::int64_t>(dtype)), sizes));
  });
}

DType Tensor::dtype() const noexcept {
  return impl_->dtype;
}
Device Tensor::device() const noexcept {
  return impl_->device;
}
std::span<const std::int64_t> Tensor::sizes() const noexcept {
  return impl_->sizes;
}
std::span<const std::int64_t> Tensor::strides() const noexcept {
  return impl_->strides;
}
std::int64_t Tensor::dim() const noexcept {
  return std::ssize(impl_->sizes);
}
std::int64_t Tensor::size(std::int64_t dim) const {
  return throwing_only_errors([&] {
    if (dim < -this->dim() || dim >= this->dim()) {
      fail(ErrorKind::Input, "dimension {} is out of range for a tensor of shape {}", dim,
           format_shape(impl_->sizes));
    }
    return impl_->sizes[dim < 0 ? dim + this->dim() : dim];
  });
}
bool Tensor::is_read_only() const noexcept {
  return impl_->storage && impl_->storage->is_read_only;
}
std::int64_t Tensor::numel() const noexcept {
  return impl_->numel();
}
bool Tensor::is_contiguous() const noexcept {
  return impl_->is_contiguous();
}

Tensor Tensor::contiguous() const {
  return is_contiguous() ? *this : clone();
}

Tensor Tensor::clone() const {
  return throwing_only_errors([&] {
    raw_data();  // Throws on a placeholder.
    if (device() != Device::CPU) {
      return to(Device::CPU).contiguous().to(device());
    }
    Tensor copy = allocate_tensor(contiguous_layout(dtype(), impl_->sizes));
    const std::int64_t size = element_size(dtype());
    std::byte* next = copy->data();
    for_each_element(*this,
                     [&](const std::byte* element) { next = std::copy_n(element, size, next); });
    return copy;
  });
}

void* Tensor::raw_data() const {
  return throwing_only_errors([&] {
    if (!impl_->storage) {
      fail("this tensor describes a shape and has no elements to read");
    }
    require_dense(*impl_);
    return impl_->data();
  });
}

void* Tensor::checked_data(DType dtype) const {
  return throwing_only_errors([&] {
    require_dense(*impl_);
    if (dtype != impl_->dtype) {
      fail(ErrorKind::Input, "the tensor holds {}, not {}", name_of(impl_->dtype), name_of(dtype));
    }
    if (!is_contiguous()) {
      fail(ErrorKind::Input, "the tensor is not contiguous: call contiguous(), or use its strides");
    }
    return raw_data();
  });
}

std::ostream& operator<<(std::ostream& stream, const Value& value) {
  return stream << throwing_only_errors([&] { return str(value); });
}

std::ostream& operator<<(std::ostream& stream, const Tensor& tensor) {
  return stream << Value(tensor);
}

}  // namespace taper

// The public conversions to and from DLPack.

#include "taper/dlpack.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <vector>

#include <dlpack/dlpack.h>

#include "core/error.h"
#include "core/exceptions.h"
#include "core/tensor.h"

#ifndef DLPACK_MAJOR_VERSION
// NOLINTNEXTLINE(readability-identifier-naming): it is DLPack's, and Debian's header is older.
struct DLManagedTensorVersioned {
  struct {
    std::uint32_t major;
    std::uint32_t minor;
  } version;
  void* manager_ctx;
  void (*deleter)(DLManagedTensorVersioned* self);
  std::uint64_t flags;
  DLTensor dl_tensor;
};
#endif

namespace taper {
namespace {

constexpr std::uint64_t dlpack_read_only = 1;

struct DLPackType {
  DType dtype;
  std::uint8_t code;
  std::uint8_t bits;
};

constexpr std::uint8_t dlpack_bool = 6;  // Version 0.6 has no name for it.

constexpr auto dlpack_types = std::to_array<DLPackType>({
    {DType::Bool, dlpack_bool, 8},
    {DType::UInt8, kDLUInt, 8},
    {DType::Int8, kDLInt, 8},
    {DType::Int16, kDLInt, 16},
    {DType::Int32, kDLInt, 32},
    {DType::Int64, kDLInt, 64},
    {DType::Float16, kDLFloat, 16},
    {DType::BFloat16, kDLBfloat, 16},
    {DType::Float32, kDLFloat, 32},
    {DType::Float64, kDLFloat, 64},
    {DType::Complex64, kDLComplex, 64},
    {DType::Complex128, kDLComplex, 128},
});

DType imported_dtype(DLDataType type) {
  const auto* row = std::ranges::find_if(dlpack_types, [&](const DLPackType& each) {
    return each.code == type.code && each.bits == type.bits;
  });
  if (row == dlpack_types.end() || type.lanes != 1) {
    fail(ErrorKind::Unsupported, "no dtype is DLPack's type code {} with {} bits and {} lanes",
         type.code, type.bits, type.lanes);
  }
  return row->dtype;
}

Device imported_device(const DLDevice& device) {
  std::int32_t type = 0;  // A later version's may lie outside this one's enum.
  std::memcpy(&type, &device.device_type, sizeof type);
  if (type == kDLCPU || type == kDLCUDAHost) {
    return Device::CPU;
  }
  if ((type != kDLCUDA && type != kDLCUDAManaged) || device.device_id != 0) {
    fail(ErrorKind::Unsupported,
         "DLPack's device {} of type {} is neither the CPU nor the first CUDA device",
         device.device_id, type);
  }
  return Device::CUDA;
}

// An axis that is never stepped along may have any stride, such as the -1 of NumPy's `x[::-1]`.
std::vector<std::int64_t> imported_strides(const DLTensor& source, ShapeRef sizes) {
  if (source.strides == nullptr) {
    return {};
  }
  std::vector<std::int64_t> strides(source.strides, source.strides + sizes.size());
  const bool is_empty = llvm::is_contained(sizes, 0);
  for (const auto& [stride, size] : llvm::zip(strides, sizes)) {
    stride = stride < 0 && (size == 1 || is_empty) ? 1 : stride;
  }
  return strides;
}

template <typename Managed>
struct ImportedMemory {
  Managed* managed = nullptr;

  ~ImportedMemory() {
    if (managed != nullptr && managed->deleter != nullptr) {
      managed->deleter(managed);
    }
  }
};

// It has a layout of its own, since a script may reshape the tensor in place.
template <typename Managed>
struct ExportedTensor {
  TensorImpl tensor;
  Managed managed{};
};

template <typename Managed>
Tensor import_tensor(Managed* managed) {
  return throwing_only_errors([&] {
    if (managed == nullptr) {
      fail(ErrorKind::Input, "the DLPack tensor is a null pointer");
    }
    bool is_read_only = false;
    if constexpr (std::is_same_v<Managed, DLManagedTensorVersioned>) {
      if (managed->version.major != 1) {
        fail(ErrorKind::Unsupported, "the tensor is of DLPack {}, and Taper reads version 1",
             managed->version.major);
      }
      is_read_only = (managed->flags & dlpack_read_only) != 0;
    }
    const DLTensor& source = managed->dl_tensor;
    if (source.ndim < 0 || std::cmp_greater(source.ndim, max_rank) ||
        (source.ndim > 0 && source.shape == nullptr)) {
      fail(ErrorKind::Input, "the DLPack tensor needs a shape of 0 to {} dimensions, but has {}",
           max_rank, source.shape == nullptr ? "none" : std::to_string(source.ndim));
    }

    const std::vector<std::int64_t> sizes(source.shape, source.shape + source.ndim);
    auto* const base = static_cast<std::byte*>(source.data);
    const auto owner = std::make_shared<ImportedMemory<Managed>>();
    Tensor tensor = Tensor::from_blob(
        base != nullptr ? base + source.byte_offset : nullptr, sizes, imported_dtype(source.dtype),
        {imported_strides(source, sizes), imported_device(source.device), owner});
    tensor->storage->is_read_only = is_read_only;
    owner->managed = managed;  // Only now, since a failure leaves it with the caller.
    return tensor;
  });
}

template <typename Managed>
Managed* export_tensor(const Tensor& tensor) {
  void* const data = tensor.raw_data();
  const DLPackType& type = *std::ranges::find(dlpack_types, tensor.dtype(), &DLPackType::dtype);
  auto exported =
      std::make_unique<ExportedTensor<Managed>>(ExportedTensor<Managed>{*tensor.operator->()});
  exported->managed.dl_tensor = {.data = data,
                                 .device = {tensor.device() == Device::CUDA ? kDLCUDA : kDLCPU, 0},
                                 .ndim = static_cast<int>(tensor.dim()),
                                 .dtype = {type.code, type.bits, 1},
                                 .shape = exported->tensor.sizes.data(),
                                 .strides = exported->tensor.strides.data()};
  exported->managed.manager_ctx = exported.get();
  exported->managed.deleter = [](Managed* self) {
    delete static_cast<ExportedTensor<Managed>*>(self->manager_ctx);
  };
  return &exported.release()->managed;
}

}  // namespace

Tensor from_dlpack(DLManagedTensor* managed) {
  return import_tensor(managed);
}

Tensor from_dlpack(DLManagedTensorVersioned* managed) {
  return import_tensor(managed);
}

DLManagedTensor* to_dlpack(const Tensor& tensor) {
  return throwing_only_errors([&] {
    if (tensor.is_read_only()) {
      fail(ErrorKind::Input, "the tensor is read-only: use to_dlpack_versioned, or clone() it");
    }
    return export_tensor<DLManagedTensor>(tensor);
  });
}

DLManagedTensorVersioned* to_dlpack_versioned(const Tensor& tensor) {
  return throwing_only_errors([&] {
    auto* const managed = export_tensor<DLManagedTensorVersioned>(tensor);
    managed->version = {1, 0};
    managed->flags = tensor.is_read_only() ? dlpack_read_only : 0;
    return managed;
  });
}

}  // namespace taper

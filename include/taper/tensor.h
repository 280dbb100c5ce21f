// A handle to a strided array.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "taper/dtype.h"
#include "taper/export.h"

namespace taper {

struct TensorImpl;

/// How `Tensor::from_blob` sees the caller's memory.
struct BlobOptions {
  /// In elements, and none negative. Empty means row-major.
  std::vector<std::int64_t> strides{};
  Device device = Device::CPU;
  /// Kept alive for as long as any tensor uses the memory. Without one, the memory must outlive
  /// the tensor and every view of it.
  std::shared_ptr<void> owner{};
};

/// Copies of a handle name the same tensor. Many threads may read one at once.
class TAPER_API Tensor {
 public:
  /// A float32 tensor of shape [0].
  Tensor();

  /// Views the caller's memory without copying it. Throws if the sizes or strides are invalid, or
  /// if there are elements and `data` is null.
  static Tensor from_blob(void* data, const std::vector<std::int64_t>& sizes, DType dtype,
                          BlobOptions options = {});
  /// The same, but a call that would write to the memory throws.
  static Tensor from_blob(const void* data, const std::vector<std::int64_t>& sizes, DType dtype,
                          BlobOptions options = {});
  static Tensor from_blob(std::nullptr_t data, const std::vector<std::int64_t>& sizes, DType dtype,
                          BlobOptions options = {}) {
    return from_blob(static_cast<void*>(data), sizes, dtype, std::move(options));
  }

  /// A new row-major tensor on the CPU whose elements are not initialised. Throws if the sizes are
  /// invalid, or if there is not enough memory.
  static Tensor empty(const std::vector<std::int64_t>& sizes, DType dtype);

  DType dtype() const noexcept;
  Device device() const noexcept;

  /// Valid until the tensor is destroyed or a script reshapes it in place. Strides count elements.
  std::span<const std::int64_t> sizes() const noexcept;
  std::span<const std::int64_t> strides() const noexcept;

  /// A negative `dim` counts from the last. Throws if there is no such dimension.
  std::int64_t size(std::int64_t dim) const;
  std::int64_t dim() const noexcept;
  std::int64_t numel() const noexcept;

  /// Whether the elements are in row-major order with no gaps.
  bool is_contiguous() const noexcept;

  /// Whether it views memory that was given as const.
  bool is_read_only() const noexcept;

  /// A row-major copy. Throws if it cannot be made.
  Tensor clone() const;

  /// This tensor if it is row-major, and otherwise a row-major copy. Throws if it cannot be made.
  Tensor contiguous() const;

  /// This tensor if it is on `device`, and otherwise a copy there. Throws if it cannot be made.
  Tensor to(Device device) const;

  /// The elements in row-major order, in the memory of the tensor's device. Throws on a wrong
  /// dtype, or if the tensor is not contiguous.
  template <typename T>
  T* data() const {
    return static_cast<T*>(checked_data(dtype_of<T>()));
  }

  /// The address of the first element, whatever the dtype and strides. Throws on an argument of a
  /// meta function, which has no elements.
  void* raw_data() const;

  /// For Taper's own use: `TensorImpl` is not part of the API.
  explicit Tensor(std::shared_ptr<TensorImpl> impl) noexcept : impl_(std::move(impl)) {}
  TensorImpl* operator->() const noexcept { return impl_.get(); }

 private:
  friend class Value;
  void* checked_data(DType dtype) const;

  std::shared_ptr<TensorImpl> impl_;
};

/// As a script's `print` would.
TAPER_API std::ostream& operator<<(std::ostream& stream, const Tensor& tensor);

}  // namespace taper

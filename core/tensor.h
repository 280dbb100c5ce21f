// What a Tensor handle points to: a layout over shared storage.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "core/layout.h"
#include "taper/tensor.h"
#include "taper/value.h"

namespace taper {

struct Storage {
  std::byte* data = nullptr;
  std::int64_t bytes = 0;
  Device device = Device::CPU;
  std::shared_ptr<void> owner{};
  bool is_read_only = false;
};

/// All but the first are composites, which keep their elements in dense tensors: see
/// `core/composite.h`. Scripts know these by number.
enum class TensorKind : std::uint8_t { Dense, Coo, CoalescedCoo, Csr, Csc, Nested, Quantized };

struct TensorImpl : Layout {
  /// Null in a placeholder: a tensor that has a layout but no elements, as during planning.
  std::shared_ptr<Storage> storage{};
  std::int64_t offset = 0;  ///< Of the first element in the storage, in elements.
  Device device = Device::CPU;
  /// A 0-d tensor that stands for a script's number, and so promotes as weakly as one.
  bool is_number = false;
  /// Whether a model saved it as requiring grad.
  bool is_parameter = false;
  TensorKind kind = TensorKind::Dense;
  Value parts{};  ///< A composite's list of tensors.

  std::byte* data() const { return storage->data + (offset * element_size(dtype)); }
};

/// Thrown by work that has to wait until the program runs, such as reading a placeholder.
/// It is no error: the planner and the passes catch it and leave that node for later.
struct NotKnownYet {};

/// Uninitialised CPU memory, aligned for any vector. Throws if there is not enough.
std::shared_ptr<Storage> allocate_storage(std::int64_t bytes);

Tensor make_tensor(Layout layout, std::shared_ptr<Storage> storage, std::int64_t offset = 0);

/// An uninitialised tensor with a dense layout.
Tensor allocate_tensor(Layout layout);

/// The address of the first element, for host code to read. Throws `NotKnownYet` on a placeholder.
std::byte* host_data(const Tensor& tensor);

/// Throws if its memory is read-only.
void require_writable(const TensorImpl& tensor);

/// The element at `address`, as a bool, an int, a float or a complex.
Value load_element(DType dtype, const std::byte* address);

/// Converts the number and stores it at `address`.
void store_element(DType dtype, std::byte* address, const Value& number);

/// Calls `visit(address)` for each element in row-major order.
template <typename Visitor>
void for_each_element(const Tensor& tensor, Visitor&& visit) {
  std::byte* const first = host_data(tensor);
  const std::int64_t size = element_size(tensor->dtype);
  for_each_index(tensor->sizes, [&](ShapeRef index) {
    visit(first + (offset_of(index, tensor->strides) * size));
  });
}

}  // namespace taper

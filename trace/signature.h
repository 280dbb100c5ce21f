// What tells apart the arguments of two calls, as far as specialised code can.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <llvm/ADT/ArrayRef.h>

#include "core/tensor.h"
#include "taper/value.h"

namespace taper {

struct TapeRequest;

/// Reusing one for call after call allocates nothing.
struct Signature {
  /// The kinds of the values, the lengths of lists and tuples, the text of strings, and the dtypes
  /// and ranks of tensors. Calls that agree on it may share a plan.
  std::vector<std::int64_t> form;
  /// The sizes and then the strides of each tensor.
  std::vector<std::int64_t> dims;
  /// The bits of each number.
  std::vector<std::int64_t> numbers;
  /// In the order of `Assumptions`. A composite comes before its parts.
  std::vector<const TensorImpl*> tensors;
  /// The arguments. A plan's host program goes on to use more.
  std::vector<Value> slots;
  std::size_t argument_count = 0;
  std::vector<std::size_t> hidden;  ///< Positions among them.
  /// Filled by `add_overlap`: for each tensor, the first that may share memory with it.
  std::vector<std::uint32_t> overlap;
  /// Where a new tensor goes if nothing says otherwise.
  Device device = Device::CPU;
  /// Tensors that never change, and that a plan may therefore hold. `clear` leaves them.
  llvm::ArrayRef<const TensorImpl*> constants;
  const TapeRequest* tape = nullptr;

  void clear();
  /// The request must outlive the search for a plan.
  void set_tape(const TapeRequest& request);
  void set_device(Device ambient) { form.push_back(static_cast<std::int64_t>(device = ambient)); }
  void add(const Value& argument);
  /// A plan may hand it on, but knows nothing of it.
  void add_hidden(const Value& argument);
  /// Adds to the form which tensors may overlap. Only code that writes to a tensor needs it.
  void add_overlap();

 private:
  struct Extent {
    const std::byte* begin;
    const std::byte* end;
    std::uint32_t tensor;
  };

  void describe(const Value& value, int depth);

  std::vector<Extent> extents_;
};

}  // namespace taper

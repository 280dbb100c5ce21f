// Tensors to and from other libraries, with no copy.
#pragma once

#include "taper/export.h"
#include "taper/tensor.h"

/// From `<dlpack/dlpack.h>`, of version 0.6 or later, which Taper's headers do not need.
struct DLManagedTensor;
/// From version 1.0 on.
struct DLManagedTensorVersioned;

namespace taper {

/// Views the memory and takes ownership: the deleter runs once no tensor uses it, on any thread.
/// Throws on a dtype or a device that Taper lacks, or on invalid sizes or a negative stride. The
/// caller then still owns it.
TAPER_API Tensor from_dlpack(DLManagedTensor* managed);
/// The same, with its read-only flag. Also throws on a major version other than 1.
TAPER_API Tensor from_dlpack(DLManagedTensorVersioned* managed);

/// Shares the tensor's memory, and keeps it alive until the receiver calls the deleter. It does not
/// wait for work on the GPU. Throws on an argument of a meta function, which has no elements, and
/// on a read-only tensor, which only the next form can describe.
[[nodiscard]] TAPER_API DLManagedTensor* to_dlpack(const Tensor& tensor);
[[nodiscard]] TAPER_API DLManagedTensorVersioned* to_dlpack_versioned(const Tensor& tensor);

}  // namespace taper

// The fixed list of things that a pickle may construct. All of them are data.
#pragma once

#include <string>
#include <string_view>

#include <llvm/ADT/ArrayRef.h>

#include "core/tensor.h"

namespace taper::frontend {

/// Whether the archive's own code defines the dotted name.
inline bool is_archive_name(std::string_view name) {
  return name.starts_with("__torch__.");
}

/// Throws unless the dotted name is on the list, a kind of storage, or one of the archive's own.
void check_constructor(std::string_view name);

/// What calling the name would give. Throws if the arguments do not fit.
Value apply_constructor(std::string_view name, llvm::ArrayRef<Value> arguments);

/// The annotation that such a call, which has succeeded, gives its result. Empty if it gives none.
std::string type_tag_of(std::string_view name, llvm::ArrayRef<Value> arguments);

/// Throws unless every element lies within the storage.
Tensor checked_view(Layout layout, std::shared_ptr<Storage> storage, std::int64_t offset);

/// The storage as a vector of `count` elements. `kind` is a name such as `torch.FloatStorage`.
Tensor typed_storage(std::string_view kind, std::shared_ptr<Storage> storage, std::int64_t count);

}  // namespace taper::frontend

// Emits the reading, writing and deletion of `object[index]`.
#pragma once

#include <variant>
#include <vector>

#include "frontend/emit/emitter.h"

namespace taper::frontend {

struct EllipsisIndex {};
using Index = std::variant<ir::Value*, SliceParts, EllipsisIndex>;

/// The operands of a subscript, so that `x[i] += 1` evaluates them once.
struct Subscript {
  ir::Value* object;
  /// One, unless the object is a tensor. A list that indexes a tensor has become a tensor.
  std::vector<Index> indices{};
};

Subscript emit_subscript(Emitter& emitter, const Expression& expression);
Subscript emit_subscript(Emitter& emitter, ir::Value* object, const Expression& index);

ir::Value* get_item(Emitter& emitter, const Subscript& subscript);
void set_item(Emitter& emitter, const Subscript& subscript, ir::Value* value);
void delete_item(Emitter& emitter, const Subscript& subscript);

/// Whether the item is a view of a tensor, so that writing to it writes to the tensor.
bool is_tensor_view(const Subscript& subscript);

}  // namespace taper::frontend

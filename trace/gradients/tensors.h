// What a tape asks of a tensor, whether that is real or a residual.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include "core/sized_layout.h"
#include "core/value.h"

namespace taper {

bool is_tensor_value(const Value& value);

/// Throws `NotKnownYet` for a residual that has none.
SizedLayout layout_of_tensor(const Value& tensor);
Device device_of_tensor(const Value& tensor);

/// Whether it is a dense floating or complex tensor.
bool is_differentiable(const Value& value);

/// The same for all views of one tensor. Null for an outline.
const void* memory_of(const Value& tensor);

/// A tensor with this one's layout and offset, whose elements nothing may read.
Value outline_of(const Value& tensor);

/// How many real numbers lie between the first elements of two views of one memory.
Value offset_between(const Value& base, const Value& view);

/// Whether two of its elements may lie at one address.
bool may_overlap_itself(const Value& tensor);

/// Visits the tensors in the value, and in its lists, tuples and composites.
void for_each_tensor_in(const Value& value, llvm::function_ref<void(const Value&)> visit);

/// A copy of the value and of its lists and tuples, with each tensor replaced.
Value with_tensors_replaced(const Value& value, llvm::function_ref<Value(const Value&)> replace);

}  // namespace taper

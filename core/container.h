// What a list, a tuple, a dict or an object has besides its contents. Only the functions in
// container.cpp, such as `Value::list`, may make one.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <llvm/ADT/STLFunctionalExtras.h>

#include "taper/value.h"

namespace taper {

/// Lets the items of a list value, and no other vector, grow to `size`. Throws if that would pass
/// the call's memory limit.
void make_room(std::vector<Value>& list, std::size_t size);

/// A list, a tuple, a dict or an object.
inline bool is_container(const Value& value) {
  return value.kind() >= Value::Kind::List && value.kind() <= Value::Kind::Object;
}

/// A container's items, keys or attributes.
void for_each_part(const Value& container, llvm::function_ref<void(const Value&)> visit);
void clear_container(const Value& container);

/// Where a list or a dict remembers its type, for `ir/kept_types.h`. It starts as 0.
std::atomic<std::uint64_t>& type_mark_of(const Value& list_or_dict);

}  // namespace taper

#include "trace/signature.h"

#include <algorithm>
#include <numeric>

#include "core/budget.h"
#include "core/error.h"
#include "core/tensor.h"

namespace taper {
namespace {

// A list may hold itself, or hold one list twice at each of many levels.
void check_inner_sequence(int depth, std::size_t slot_count) {
  constexpr int max_depth = 256;
  constexpr std::size_t max_slots = 10'000'000;
  if (depth == max_depth) {
    fail("a list or a tuple is nested more than {} deep, or holds itself", max_depth);
  }
  if (slot_count > max_slots) {
    fail("nested lists that tensor code reads hold more than {} items in all", max_slots);
  }
  check_budget(slot_count * sizeof(Value));
}

}  // namespace

void Signature::clear() {
  key.clear();
  slots.clear();
  overlap.clear();
}

void Signature::add(const Value& argument, int depth) {
  slots.push_back(argument);
  key.push_back(static_cast<std::int64_t>(argument.kind()));

  if (argument.kind() == Value::Kind::Tensor) {
    const TensorImpl& tensor = tensor_of(argument);
    key.back() |= static_cast<std::int64_t>(tensor.dtype) << 8 |
                  static_cast<std::int64_t>(tensor.device) << 16 |
                  static_cast<std::int64_t>(tensor.is_number) << 24 |
                  std::ssize(tensor.sizes) << 32;
    for (std::size_t axis = 0; axis < tensor.rank(); ++axis) {
      key.push_back(tensor.sizes[axis]);
      key.push_back(tensor.strides[axis]);
    }
  } else if (is_sequence(argument)) {
    if (depth > 0) {
      check_inner_sequence(depth, slots.size());
    }
    key.push_back(std::ssize(items_of(argument)));
    for (const Value& item : items_of(argument)) {
      add(item, depth + 1);
    }
  } else if (argument.kind() == Value::Kind::String) {
    const std::string& text = argument.to_string();
    key.push_back(std::ssize(text));
    key.insert(key.end(), text.begin(), text.end());
  } else if (argument.kind() == Value::Kind::Device) {
    key.push_back(ValueAccess::integer(argument));
  }
}

void Signature::add_overlap() {
  extents_.clear();
  for (std::uint32_t slot = 0; slot < slots.size(); ++slot) {
    if (slots[slot].kind() == Value::Kind::Tensor) {
      const Storage& storage = *tensor_of(slots[slot]).storage;
      extents_.push_back({storage.data, storage.data + storage.bytes, slot});
    }
  }
  std::ranges::sort(extents_, {}, &Extent::begin);

  overlap.resize(slots.size());
  std::iota(overlap.begin(), overlap.end(), 0);
  for (auto first = extents_.begin(), last = first; first != extents_.end(); first = last) {
    const std::byte* end = first->end;
    std::uint32_t leader = first->slot;
    for (++last; last != extents_.end() && last->begin < end; ++last) {
      end = std::max(end, last->end);
      leader = std::min(leader, last->slot);
    }
    std::for_each(first, last, [&](const Extent& extent) { overlap[extent.slot] = leader; });
  }
  key.insert(key.end(), overlap.begin(), overlap.end());
}

}  // namespace taper

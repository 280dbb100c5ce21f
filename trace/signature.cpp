#include "trace/signature.h"

#include <algorithm>
#include <numeric>

#include "core/budget.h"
#include "core/error.h"
#include "core/tensor.h"
#include "core/value.h"
#include "trace/gradients/recording.h"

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
  form.clear();
  dims.clear();
  numbers.clear();
  tensors.clear();
  slots.clear();
  argument_count = 0;
  hidden.clear();
  overlap.clear();
  tape = nullptr;
}

void Signature::set_tape(const TapeRequest& request) {
  tape = &request;
  request.append_to(form);
}

void Signature::add(const Value& argument) {
  slots.push_back(argument);
  ++argument_count;
  describe(argument, 0);
}

void Signature::add_hidden(const Value& argument) {
  slots.push_back(argument);
  hidden.push_back(argument_count++);
  form.push_back(static_cast<std::int64_t>(Value::Kind::Opaque));
}

void Signature::describe(const Value& value, int depth) {
  form.push_back(static_cast<std::int64_t>(value.kind()));
  if (value.kind() == Value::Kind::Tensor) {
    const TensorImpl& tensor = tensor_of(value);
    form.back() |= static_cast<std::int64_t>(tensor.dtype) << 8 |
                   static_cast<std::int64_t>(tensor.device) << 16 |
                   static_cast<std::int64_t>(tensor.is_number) << 24 |
                   static_cast<std::int64_t>(tensor.kind) << 26 | std::ssize(tensor.sizes) << 32;
    for (const Shape* part : {&tensor.sizes, &tensor.strides}) {
      for (const std::int64_t dim : *part) {
        dims.push_back(dim);
      }
    }
    tensors.push_back(&tensor);
    if (llvm::is_contained(constants, &tensor)) {
      form.back() |= 1 << 25;
      form.push_back(reinterpret_cast<std::intptr_t>(&tensor));
    }
    if (tensor.kind != TensorKind::Dense) {
      describe(tensor.parts, depth);
    }
  } else if (is_number(value)) {
    numbers.push_back(ValueAccess::integer(value));
  } else if (is_sequence(value)) {
    if (depth > 0) {
      check_inner_sequence(depth, form.size());
    }
    form.push_back(std::ssize(items_of(value)));
    for (const Value& item : items_of(value)) {
      describe(item, depth + 1);
    }
  } else if (value.kind() == Value::Kind::String) {
    const std::string& text = value.to_string();
    form.push_back(std::ssize(text));
    form.insert(form.end(), text.begin(), text.end());
  } else if (value.kind() == Value::Kind::Device) {
    form.push_back(ValueAccess::integer(value));
  }
}

void Signature::add_overlap() {
  extents_.clear();
  for (const auto [index, tensor] : llvm::enumerate(tensors)) {
    const Storage& storage = *tensor->storage;
    extents_.push_back(
        {storage.data, storage.data + storage.bytes, static_cast<std::uint32_t>(index)});
  }
  std::ranges::sort(extents_, {}, &Extent::begin);

  overlap.resize(tensors.size());
  std::iota(overlap.begin(), overlap.end(), 0);
  for (auto first = extents_.begin(), last = first; first != extents_.end(); first = last) {
    const std::byte* end = first->end;
    std::uint32_t leader = first->tensor;
    for (++last; last != extents_.end() && last->begin < end; ++last) {
      end = std::max(end, last->end);
      leader = std::min(leader, last->tensor);
    }
    std::for_each(first, last, [&](const Extent& extent) { overlap[extent.tensor] = leader; });
  }
  form.insert(form.end(), overlap.begin(), overlap.end());
}

}  // namespace taper

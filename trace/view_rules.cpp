// The type rules of the two primitives that make views, which must stay within their storage.

#include <utility>

#include "core/dtype.h"
#include "core/error.h"
#include "core/tensor.h"
#include "trace/primitive_rules.h"

namespace taper {
namespace {

// Wide enough that no offset, however wild, wraps around.
__extension__ using WideOffset = __int128;

// `lowest` and `highest` are in bytes.
bool lies_between(const SizedLayout& layout, Size offset, Size lowest, Size highest) {
  const SizedSpan span = span_of(layout);
  const std::int64_t size = element_size(layout.dtype);
  const WideOffset start = offset.example();
  return (start + span.begin.example()) * size >= lowest.example() &&
         (start + span.end.example()) * size <= highest.example() &&
         (offset + span.begin) * size >= lowest && (offset + span.end) * size <= highest;
}

}  // namespace

// The bytes of storage before the root's first element, and from there on.
std::pair<Size, Size> PrimitiveRules::storage_room(const Root& root) {
  const TensorImpl& tensor = tensor_of(root.example);
  const std::int64_t before = tensor.data() - tensor.storage->data;
  std::array<Value, 2> room = {before, tensor.storage->bytes - before};
  if (root.argument != nullptr) {
    GraphWriter& writer = evaluator_.writer();
    writer.at_top([&] {
      const ir::Node& node = writer.add("prims::storage_room", root.argument);
      for (auto&& [output, part] : llvm::zip(node.outputs(), room)) {
        part = evaluator_.define_number(output, part, /*varies=*/true);
        part = size_of(part) ? part : *evaluator_.pin(part);
      }
    });
  }
  return {*size_of(room[0]), *size_of(room[1])};
}

std::optional<Size> PrimitiveRules::storage_offset(const Value& tensor) {
  const SizedLayout* layout = evaluator_.layout_of(tensor);
  const Residual* base = layout != nullptr ? evaluator_.tensor(tensor) : nullptr;
  if (base == nullptr || !base->root) {
    return std::nullopt;
  }
  const Root& root = *base->root;
  if (root.example.is_none()) {
    return root.argument == nullptr ? std::optional(base->offset) : std::nullopt;
  }
  if (!tensor_of(root.example).storage) {
    return std::nullopt;
  }
  return base->offset + (storage_room(root).first / element_size(layout->dtype));
}

void PrimitiveRules::check_bounds(const Root& root, const SizedLayout& layout, Size offset) {
  if (lies_between(layout, offset, root.bytes.begin, root.bytes.end)) {
    return;
  }
  if (!root.example.is_none() && tensor_of(root.example).storage) {
    if (const auto [before, after] = storage_room(root);
        lies_between(layout, offset, -before, after)) {
      return;
    }
  }
  fail("a view with sizes {} and strides {} at offset {} is out of bounds for its storage",
       format_shape(layout.sizes), format_shape(layout.strides), offset.example());
}

// Without an offset, where the view lies is not known.
Value PrimitiveRules::write_view(SizedLayout layout, std::optional<Size> offset) {
  const Residual& base = *evaluator_.tensor(arguments_[0]);
  ir::Value* value = write(layout).output();
  return opaque({.type = value->type,
                 .value = value,
                 .layout = std::move(layout),
                 .epoch = evaluator_.epoch_,
                 .root = offset ? base.root : nullptr,
                 .offset = offset.value_or(0)});
}

Value PrimitiveRules::view() {
  SizedLayout layout{operand(0).dtype, sizes(1), sizes(2)};
  check_sizes(layout.sizes);
  if (layout.strides.size() != layout.rank()) {
    fail("sizes {} and strides {} differ in length", format_shape(layout.sizes),
         format_shape(layout.strides));
  }

  Value& shift = arguments_[3];
  if (layout.is_empty()) {
    shift = 0;  // With no elements, any offset is as good as another.
  } else if (!size_of(shift)) {
    shift = evaluator_.pin(shift).value_or(shift);
  }
  const Residual& base = *evaluator_.tensor(arguments_[0]);
  const std::optional<Size> offset =
      base.root && size_of(shift) ? std::optional(base.offset + *size_of(shift)) : std::nullopt;
  if (offset && !layout.is_empty()) {
    check_bounds(*base.root, layout, *offset);
  }
  return write_view(std::move(layout), offset);
}

Value PrimitiveRules::reinterpret() {
  SizedLayout layout = operand(0);
  const DType source = std::exchange(layout.dtype, dtype(1));
  const std::int64_t from = element_size(source);
  const std::int64_t to = element_size(layout.dtype);
  const Residual& base = *evaluator_.tensor(arguments_[0]);

  if (from >= to) {
    for (Size& stride : layout.strides) {
      stride *= from / to;
    }
    if (from > to) {
      layout.sizes.push_back(from / to);
      layout.strides.push_back(1);
      check_sizes(layout.sizes);
    }
    return write_view(std::move(layout), base.offset * (from / to));
  }

  const std::int64_t ratio = to / from;
  bool fits = layout.rank() > 0 && equal(layout.sizes.pop_back_val(), ratio) &&
              layout.strides.pop_back_val() == 1;
  for (std::size_t axis = 0; fits && axis < layout.rank(); ++axis) {
    fits = layout.sizes[axis] == 1 || equal(layout.strides[axis] % ratio, 0);
    layout.strides[axis] = as_extent(layout.strides[axis] / ratio);
  }
  if (!fits) {
    fail(
        "to view {} as {}, the last dimension needs size {} and stride 1, and the other "
        "strides must be divisible by {}",
        name_of(source), name_of(layout.dtype), ratio, ratio);
  }

  // An argument's own offset counts too, since the result must lie on an element of its storage.
  const bool has_storage =
      base.root && !base.root->example.is_none() && tensor_of(base.root->example).storage;
  if (!equal(base.offset % ratio, 0) ||
      (has_storage && !equal(storage_room(*base.root).first % to, 0))) {
    fail("cannot view {} as {}: the storage offset must be divisible by {}", name_of(source),
         name_of(layout.dtype), ratio);
  }
  return write_view(std::move(layout), base.offset / ratio);
}

}  // namespace taper

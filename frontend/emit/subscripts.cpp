#include "frontend/emit/subscripts.h"

#include <algorithm>

#include "builtins/host/sequence.h"
#include "frontend/emit/displays.h"
#include "frontend/emit/expressions.h"
#include "frontend/emit/loose.h"
#include "frontend/emit/names.h"
#include "frontend/emit/objects.h"
#include "frontend/emit/tensor_indexing.h"
#include "frontend/emit/typing.h"

namespace taper::frontend {
namespace {

Index emit_index(Emitter& emitter, const Expression& written, const ir::Type& hint) {
  const At at(emitter, written.span);
  if (written.is(ExpressionKind::Ellipsis) || path_of(emitter, written) == "Ellipsis") {
    return EllipsisIndex{};
  }
  const Meaning meaning = emit_meaning(emitter, written, hint);
  if (const auto* slice = std::get_if<SliceParts>(&meaning)) {
    return *slice;
  }
  return value_of(emitter, meaning);
}

std::vector<Index> emit_tensor_indices(Emitter& emitter, const Expression& written) {
  std::vector<Index> indices;
  for (const Expression* item : written.items()) {
    indices.push_back(emit_index(emitter, *item, ir::Type::list(ir::TypeKind::Int)));
  }
  // `x[pair]` is `x[pair[0], pair[1]]`.
  if (ir::Value** only =
          written.is(ExpressionKind::Tuple) ? nullptr : std::get_if<ir::Value*>(&indices[0]);
      only != nullptr && (*only)->type.is(ir::TypeKind::Tuple)) {
    const std::vector<ir::Value*> items = unpack_tuple(emitter, *only);
    indices.assign(items.begin(), items.end());
  }
  for (Index& index : indices) {
    if (ir::Value** value = std::get_if<ir::Value*>(&index)) {
      *value = as_tensor_index(emitter, *value);
    }
  }
  return indices;
}

[[noreturn]] void fail_subscript(const Emitter& emitter, const Subscript& subscript,
                                 std::string_view action) {
  const ir::Type& type = subscript.object->type;
  ir::Value* const* index = std::get_if<ir::Value*>(&subscript.indices.front());
  emitter.fail("cannot {} an item of {} by {}{}", action, annotation_of(type),
               index != nullptr ? annotation_of((*index)->type) : "a slice",
               advice_for(index != nullptr && advice_for(type).empty() ? (*index)->type : type));
}

// A key is never converted from a tensor or truncated, as an argument may be.
bool is_valid_index(const ir::Value* object, const ir::Value* index) {
  return !object->type.is(ir::TypeKind::Dict) || !index->type.is(ir::TypeKind::Tensor) ||
         ir::is_subtype(index->type, object->type.element(0));
}

ir::Value* slice_tuple(Emitter& emitter, ir::Value* tuple, const SliceParts& slice) {
  const auto is_known = [](const ir::Value* part) {
    return part == nullptr || (ir::constant_of(part) != nullptr &&
                               ir::is_subtype(part->type, ir::Type::optional(ir::TypeKind::Int)));
  };
  const std::vector<ir::Value*> items = unpack_tuple(emitter, tuple);
  if (!is_known(slice.start) || !is_known(slice.stop) || !is_known(slice.step)) {
    return get_item(emitter, {make_list(emitter, items), {slice}});
  }

  const auto read = [](const ir::Value* part) {
    return part == nullptr || part->type.is(ir::TypeKind::None)
               ? std::nullopt
               : std::optional(ir::constant_of(part)->to_int());
  };
  const std::int64_t step = read(slice.step).value_or(1);
  if (step == 0) {
    emitter.fail("a slice's step cannot be zero");
  }

  const host::Slice picked =
      host::slice_of(items.size(), read(slice.start), read(slice.stop), step);
  std::vector<ir::Value*> kept(picked.count);
  for (std::size_t index = 0; index < picked.count; ++index) {
    kept[index] = items[picked[index]];
  }
  return emitter.builder.tuple(kept);
}

ir::Value* index_tuple(Emitter& emitter, ir::Value* tuple, ir::Value* index) {
  index = emitter.convert(index, ir::TypeKind::Int, "a tuple's index");
  const llvm::ArrayRef<ir::Type> types = tuple->type.elements();
  const auto size = static_cast<std::int64_t>(types.size());
  if (const Value* known = ir::constant_of(index); known != nullptr || size == 0) {
    const std::int64_t place = known != nullptr ? known->to_int() : 0;
    if (place < -size || place >= size) {
      emitter.fail("the index is out of range for {}", annotation_of(tuple->type));
    }
    return tuple_item(emitter, tuple, place < 0 ? place + size : place);
  }

  std::optional<ir::Type> common = types.front();
  for (const ir::Type& type : types) {
    common = common ? unify(*common, type) : std::nullopt;
  }
  if (!common) {
    emitter.fail("the items of {} differ in type, so its index must be a constant",
                 annotation_of(tuple->type));
  }
  return emitter.builder.insert({ir::NodeKind::TupleIndex}, {tuple, index}, {*common}).output();
}

ir::Value* get_slice(Emitter& emitter, ir::Value* object, const SliceParts& slice) {
  if (object->type.is(ir::TypeKind::Tuple)) {
    return slice_tuple(emitter, object, slice);
  }
  return emitter.try_apply("aten::slice", slice_operands(emitter, {object}, slice));
}

const SliceParts* slice_of_list(const Subscript& subscript) {
  return subscript.object->type.is(ir::TypeKind::List)
             ? std::get_if<SliceParts>(&subscript.indices.front())
             : nullptr;
}

// The index of a list, a dict or an object, for which a slice or an ellipsis will not do.
ir::Value* plain_index(const Emitter& emitter, const Subscript& subscript,
                       std::string_view action) {
  ir::Value* const* index = std::get_if<ir::Value*>(&subscript.indices.front());
  if (index == nullptr || !is_valid_index(subscript.object, *index)) {
    fail_subscript(emitter, subscript, action);
  }
  return *index;
}

}  // namespace

Subscript emit_subscript(Emitter& emitter, const Expression& expression) {
  return emit_subscript(emitter, present(emitter, emit(emitter, expression[0])), expression[1]);
}

Subscript emit_subscript(Emitter& emitter, ir::Value* object, const Expression& index) {
  return {object, object->type.is(ir::TypeKind::Tensor)
                      ? emit_tensor_indices(emitter, index)
                      : std::vector{emit_index(emitter, index, {})}};
}

bool is_tensor_view(const Subscript& subscript) {
  return subscript.object->type.is(ir::TypeKind::Tensor) &&
         std::ranges::none_of(subscript.indices, is_advanced_index);
}

ir::Value* get_item(Emitter& emitter, const Subscript& subscript) {
  ir::Value* object = subscript.object;
  if (object->type.is(ir::TypeKind::Tensor)) {
    return index_tensor(emitter, subscript);
  }

  ir::Value* item = nullptr;
  if (const auto* slice = std::get_if<SliceParts>(&subscript.indices.front())) {
    item = get_slice(emitter, object, *slice);
  } else if (ir::Value* index = plain_index(emitter, subscript, "read");
             object->type.is(ir::TypeKind::Tuple)) {
    item = index_tuple(emitter, object, index);
  } else {
    item = object->type.is(ir::TypeKind::Class)
               ? try_call_method(emitter, "__getitem__", {object, index})
               : emitter.try_apply("aten::__getitem__", {object, index});
  }
  if (item == nullptr) {
    fail_subscript(emitter, subscript, "read");
  }
  const bool is_copy = slice_of_list(subscript) != nullptr;
  if (!is_copy && emitter.module_constants.contains(object)) {
    emitter.module_constants.insert(item);
  }
  return item;
}

void set_item(Emitter& emitter, const Subscript& subscript, ir::Value* value) {
  ir::Value* object = subscript.object;
  if (object->type.is(ir::TypeKind::Tensor)) {
    return assign_to_tensor(emitter, subscript, value);
  }

  if (const SliceParts* slice = slice_of_list(subscript)) {
    std::vector<ir::Value*> operands = slice_operands(emitter, {object}, *slice);
    operands.push_back(emitter.convert(value, object->type, "what is assigned to a slice"));
    emitter.apply("aten::_set_item", operands);
    return;
  }

  ir::Value* index = plain_index(emitter, subscript, "assign");
  if (object->type.is(ir::TypeKind::List) || object->type.is(ir::TypeKind::Dict)) {
    value = emitter.convert(value, object->type.elements().back(), "the item");
  }
  if (try_call_method(emitter, "__setitem__", {object, index, value}) == nullptr &&
      emitter.try_apply("aten::_set_item", {object, index, value}) == nullptr) {
    fail_subscript(emitter, subscript, "assign");
  }
}

void delete_item(Emitter& emitter, const Subscript& subscript) {
  if (subscript.object->type.is(ir::TypeKind::Tensor)) {
    emitter.fail("cannot delete an item of a tensor");
  }
  if (const SliceParts* slice = slice_of_list(subscript)) {
    emitter.apply("aten::Delete", slice_operands(emitter, {subscript.object}, *slice));
    return;
  }
  const std::array operands = {subscript.object, plain_index(emitter, subscript, "delete")};
  if (try_call_method(emitter, "__delitem__", operands) == nullptr &&
      emitter.try_apply("aten::Delete", operands) == nullptr) {
    fail_subscript(emitter, subscript, "delete");
  }
}

}  // namespace taper::frontend

#include "frontend/emit/tensor_indexing.h"

#include <algorithm>

#include "frontend/emit/branches.h"
#include "frontend/emit/displays.h"
#include "frontend/emit/typing.h"

namespace taper::frontend {
namespace {

// A count of dimensions. How many a mask or an ellipsis covers is known only when the code runs.
struct DimCount {
  std::int64_t fixed = 0;
  std::vector<ir::Value*> masks{};  // Index tensors, each of which may cover several.
  ir::Value* skipped = nullptr;
};

ir::Value* emit_count(Emitter& emitter, const DimCount& count) {
  ir::Value* total = emitter.constant(count.fixed);
  for (ir::Value* mask : count.masks) {
    total = emitter.apply("aten::add", {total, emitter.apply("prim::indexed_dims", {mask})});
  }
  return count.skipped != nullptr ? emitter.apply("aten::add", {total, count.skipped}) : total;
}

// The dimensions of the tensor that the indices use up.
DimCount count_indexed(llvm::ArrayRef<Index> indices) {
  DimCount count;
  for (const Index& index : indices) {
    ir::Value* const* value = std::get_if<ir::Value*>(&index);
    if (value != nullptr && (*value)->type.is(ir::TypeKind::Tensor)) {
      count.masks.push_back(*value);
    } else if (value == nullptr || (*value)->type.is(ir::TypeKind::Int)) {
      ++count.fixed;
    }
  }
  return count;
}

// Applies the basic indices one by one, and gathers the advanced ones for `aten::index`.
class IndexWalk {
 public:
  IndexWalk(Emitter& emitter, const Subscript& subscript)
      : emitter_(emitter), view_(subscript.object) {
    const auto is_ellipsis = [](const Index& index) {
      return std::holds_alternative<EllipsisIndex>(index);
    };
    if (std::ranges::count_if(subscript.indices, is_ellipsis) > 1) {
      emitter.fail("an index can have only one ellipsis");
    }
    for (llvm::ArrayRef<Index> rest = subscript.indices; !rest.empty(); rest = rest.drop_front()) {
      if (is_ellipsis(rest.front())) {
        skip_dims(rest.drop_front());
      } else if (const auto* slice = std::get_if<SliceParts>(&rest.front())) {
        view_ = emitter.apply("aten::slice", slice_operands(emitter, {view_, dim()}, *slice));
        keep_dim();
      } else {
        apply_value(std::get<ir::Value*>(rest.front()));
      }
    }
  }

  ir::Value* view() const { return view_; }

  /// The index tensors, with None for each dimension that they leave alone. Null if there are none.
  ir::Value* tensors() {
    while (!slots_.empty() && slots_.back() == nullptr) {
      slots_.pop_back();
    }
    return slots_.empty() ? nullptr : flush_slots();
  }

 private:
  ir::Value* dim() {
    return from_end_ ? emitter_.constant(place_.fixed) : emit_count(emitter_, place_);
  }

  void keep_dim() {
    ++place_.fixed;
    slots_.push_back(nullptr);
  }

  void apply_value(ir::Value* index) {
    if (index->type.is(ir::TypeKind::Tensor)) {
      place_.masks.push_back(index);
      slots_.push_back(index);
    } else if (index->type.is(ir::TypeKind::Int)) {
      view_ = emitter_.apply("aten::select", {view_, dim(), index});
      place_.fixed += from_end_ ? 1 : 0;
    } else {
      // A new dimension, which a bool then masks. From the end, it goes before those that remain.
      place_.fixed -= from_end_ ? 1 : 0;
      view_ = emitter_.apply("aten::unsqueeze", {view_, dim()});
      keep_dim();
      if (index->type.is(ir::TypeKind::Bool)) {
        slots_.back() = as_tensor_index(emitter_, emitter_.builder.list(index->type, {index}));
      }
    }
  }

  void skip_dims(llvm::ArrayRef<Index> later) {
    const DimCount remaining = count_indexed(later);
    if (std::ranges::none_of(later, is_advanced_index)) {
      from_end_ = true;
      place_.fixed = -remaining.fixed;
      return;
    }
    ir::Value* left = emitter_.apply("aten::sub", {emitter_.apply("aten::dim", {view_}), dim()});
    place_.skipped = emitter_.apply("aten::sub", {left, emit_count(emitter_, remaining)});
    ir::Value* none = emitter_.builder.list(slot_type(), {emitter_.constant({})});
    earlier_slots_ = emitter_.apply(
        "aten::add", {flush_slots(), emitter_.apply("aten::mul", {none, place_.skipped})});
  }

  ir::Value* flush_slots() {
    for (ir::Value*& slot : slots_) {
      slot = slot != nullptr ? slot : emitter_.constant({});
    }
    ir::Value* list = emitter_.builder.list(slot_type(), std::exchange(slots_, {}));
    return earlier_slots_ != nullptr ? emitter_.apply("aten::add", {earlier_slots_, list}) : list;
  }

  static ir::Type slot_type() { return ir::Type::optional(ir::TypeKind::Tensor); }

  Emitter& emitter_;
  ir::Value* view_;
  DimCount place_;  // The dimension of the view that the next index applies to.
  bool from_end_ = false;
  std::vector<ir::Value*> slots_;
  ir::Value* earlier_slots_ = nullptr;  // Through the ellipsis.
};

}  // namespace

std::vector<ir::Value*> slice_operands(Emitter& emitter, std::vector<ir::Value*> leading,
                                       const SliceParts& slice) {
  for (ir::Value* bound : {slice.start, slice.stop}) {
    leading.push_back(bound != nullptr ? bound : emitter.constant({}));
  }
  ir::Value* step = slice.step;
  if (step == nullptr || step->type.is(ir::TypeKind::None)) {
    step = emitter.constant(1);
  } else if (is_optional(step->type)) {
    step = emit_choice(
        emitter, {emitter.apply("aten::__is__", {step, emitter.constant({})})},
        [&] { return emitter.constant(1); },
        [&] { return emitter.builder.cast(step, ir::without_none(step->type)); });
  }
  leading.push_back(step);
  return leading;
}

ir::Value* as_tensor_index(Emitter& emitter, ir::Value* index) {
  if (index->type.is(ir::TypeKind::Tuple)) {
    index = make_list(emitter, unpack_tuple(emitter, index));
  }
  const ir::TypeKind element = ir::nested_lists_of(index->type).element.kind();
  if (index->type.is(ir::TypeKind::List) &&
      (element == ir::TypeKind::Int || element == ir::TypeKind::Bool)) {
    const DType dtype = element == ir::TypeKind::Int ? DType::Int64 : DType::Bool;
    return emitter.call("aten::tensor", {{index}, {emitter.constant(dtype), "dtype"}});
  }
  if (index->type.is(ir::TypeKind::None) || index->type.is(ir::TypeKind::Bool) ||
      index->type.is(ir::TypeKind::Tensor)) {
    return index;
  }
  ir::Value* position = emitter.try_convert(index, ir::TypeKind::Int);
  if (position == nullptr) {
    emitter.fail("a tensor cannot be indexed by {}{}", annotation_of(index->type),
                 advice_for(index->type));
  }
  return position;
}

bool is_advanced_index(const Index& index) {
  ir::Value* const* value = std::get_if<ir::Value*>(&index);
  return value != nullptr &&
         ((*value)->type.is(ir::TypeKind::Tensor) || (*value)->type.is(ir::TypeKind::Bool));
}

ir::Value* index_tensor(Emitter& emitter, const Subscript& subscript) {
  IndexWalk walk(emitter, subscript);
  if (ir::Value* tensors = walk.tensors()) {
    return emitter.apply("aten::index", {walk.view(), tensors});
  }
  return walk.view() == subscript.object ? emitter.apply("aten::alias", {walk.view()})
                                         : walk.view();
}

void assign_to_tensor(Emitter& emitter, const Subscript& subscript, ir::Value* value) {
  const bool is_number = is_numeric(value->type);
  if (!is_number) {
    // Leading dimensions of size 1 may be more than the target has.
    value = emitter.convert(value, ir::TypeKind::Tensor, "what is assigned into a tensor");
    value = emitter.apply("aten::view", {value, emitter.apply("prim::trimmed_size", {value})});
  }

  IndexWalk walk(emitter, subscript);
  ir::Value* tensors = walk.tensors();
  if (tensors == nullptr) {
    emitter.apply(is_number ? "aten::fill_" : "aten::copy_", {walk.view(), value});
    return;
  }
  if (is_number) {
    ir::Value* no_dims = emitter.builder.list(ir::TypeKind::Int, {});
    value = emitter.apply("aten::new_full", {walk.view(), no_dims, value});
  }
  emitter.apply("aten::index_put_", {walk.view(), tensors, value});
}

}  // namespace taper::frontend

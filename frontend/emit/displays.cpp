#include "frontend/emit/displays.h"

#include <algorithm>

#include "builtins/coercion.h"
#include "frontend/emit/assignments.h"
#include "frontend/emit/conditions.h"
#include "frontend/emit/expressions.h"
#include "frontend/emit/typing.h"
#include "frontend/scope/annotations.h"

namespace taper::frontend {
namespace {

// The hint for the element at `index` of a container of this kind.
std::optional<ir::Type> element_hint(const ir::Type& hint, ir::TypeKind kind,
                                     std::size_t index = 0) {
  const ir::Type* container = member_of_kind(hint, kind);
  return container != nullptr && index < container->elements().size()
             ? std::optional(container->element(index))
             : std::nullopt;
}

// Rows such as `[1, 2]` and `[0.5]` meet in one type of list, and not in a union of two.
ir::Type join_rows(const ir::Type& left, const ir::Type& right) {
  return left.is(ir::TypeKind::List) && right.is(ir::TypeKind::List)
             ? ir::Type::list(join_rows(left.element(), right.element()))
             : unify(left, right).value_or(ir::join(left, right));
}

// The type that a container of these items has for them. May replace displays among the items.
ir::Type common_type(Emitter& emitter, std::vector<ir::Value*>& items,
                     const std::optional<ir::Type>& hint, ir::TypeKind if_empty) {
  const auto all_fit = [&](const ir::Type& type) {
    return std::ranges::all_of(
        items, [&](const ir::Value* item) { return ir::is_subtype(item->type, type); });
  };
  if (hint && all_fit(*hint)) {
    return *hint;
  }

  std::optional<ir::Type> seen;
  for (const ir::Value* item : items) {
    if (!is_empty_display(*item) && seen != item->type) {
      seen = seen ? join_rows(*seen, item->type) : item->type;
    }
  }
  ir::Type type = seen ? *seen : items.empty() ? if_empty : items.front()->type;
  for (ir::Value*& item : items) {
    if (ir::Value* converted = emitter.try_convert(item, type)) {
      item = converted;
    } else {
      type = ir::join(type, item->type);
    }
  }
  check_type_size(type, emitter.builder.location);
  return type;
}

// A list or a dict that items are added to one by one. The first gives it its type, unless the
// hint covers that.
class Accumulator {
 public:
  Accumulator(Emitter& emitter, ir::Value* empty, bool is_hinted)
      : emitter_(emitter), container_(empty), is_hinted_(is_hinted) {
    container_->name = "items";
  }

  ir::Value* container() const { return container_; }

  /// An item, or a key and a value.
  void add(std::vector<ir::Value*> parts) {
    if (container_->uses().empty()) {
      std::vector<ir::Type> types;
      for (const auto [part, hinted] : llvm::zip(parts, container_->type.elements())) {
        const bool fits =
            is_hinted_ && (ir::is_subtype(part->type, hinted) ||
                           (part->type.is(ir::TypeKind::Int) && hinted.is(ir::TypeKind::Float)));
        types.push_back(fits ? hinted : part->type);
      }
      container_->type =
          parts.size() == 1 ? ir::Type::list(types[0]) : ir::Type::dict(types[0], types[1]);
      check_type_size(container_->type, emitter_.builder.location);
    }
    // The items of a tuple may differ in type.
    if (emitter_.is_loose && parts.size() == 1 && !is_hinted_) {
      const std::optional<ir::Type> both = unify(container_->type.element(), parts[0]->type);
      container_->type = both ? ir::Type::list(*both) : container_->type;
      for (const ir::Use& append : container_->uses()) {
        append.user->output()->type = container_->type;
      }
    }
    parts.insert(parts.begin(), container_);
    emitter_.apply(parts.size() == 2 ? "aten::append" : "aten::_set_item", parts);
  }

 private:
  Emitter& emitter_;
  ir::Value* container_;
  bool is_hinted_;
};

void emit_filters(Emitter& emitter, Expressions filters, llvm::function_ref<void()> body) {
  if (filters.empty()) {
    return body();
  }
  const At at(emitter, filters.front()->span);
  emit_branch(
      emitter, emit_condition(emitter, *filters.front()),
      [&] { emit_filters(emitter, filters.drop_front(), body); }, [] {});
}

void emit_clauses(Emitter& emitter, Expressions clauses, llvm::function_ref<void()> body) {
  if (clauses.empty()) {
    return body();
  }
  const Expression& clause = *clauses.front();
  const At at(emitter, clause.span);
  for_each(emitter, emit_iterable(emitter, clause[1]), [&](ir::Value* item) {
    emit_store(emitter, clause[0], item);
    emit_filters(emitter, clause.operands.drop_front(2),
                 [&] { emit_clauses(emitter, clauses.drop_front(), body); });
  });
}

// The items of a display, up to each starred part whose length is not known, and that part.
struct Run {
  std::vector<ir::Value*> items{};
  ir::Value* list = nullptr;
};

std::vector<Run> emit_runs(Emitter& emitter, Expressions items,
                           llvm::function_ref<ir::Type(std::size_t)> hint_at) {
  std::vector<Run> runs(1);
  for (const auto [index, item] : llvm::enumerate(items)) {
    if (!item->is(ExpressionKind::Starred)) {
      runs.back().items.push_back(emit(emitter, *item, hint_at(index)));
    } else if (const Iterable part = emit_iterable(emitter, (*item)[0]); part.items) {
      llvm::append_range(runs.back().items, *part.items);
    } else {
      runs.back().list = collect(emitter, part);
      runs.emplace_back();
    }
  }
  return runs;
}

ir::Value* concatenate(Emitter& emitter, const std::vector<Run>& runs) {
  ir::Value* whole = nullptr;
  for (const Run& run : runs) {
    ir::Value* items =
        run.items.empty() ? nullptr : make_list(emitter, run.items, runs.front().list->type);
    for (ir::Value* part : {items, run.list}) {
      if (part != nullptr) {
        whole = whole != nullptr ? emitter.apply("aten::add", {whole, part}) : part;
      }
    }
  }
  return whole;
}

}  // namespace

ir::Value* make_list(Emitter& emitter, std::vector<ir::Value*> items, const ir::Type& hint) {
  const ir::Type element =
      common_type(emitter, items, element_hint(hint, ir::TypeKind::List), ir::TypeKind::Tensor);
  // `[None] * n` is a list of indices to be.
  const bool is_for_indices = emitter.is_loose && element.is(ir::TypeKind::None);
  return emitter.builder.list(is_for_indices ? ir::Type::optional(ir::TypeKind::Tensor) : element,
                              items);
}

ir::Value* make_checked_tuple(Emitter& emitter, llvm::ArrayRef<ir::Value*> items) {
  ir::Value* tuple = emitter.builder.tuple(items);
  check_type_size(tuple->type, emitter.builder.location);
  return tuple;
}

ir::Value* make_dict(Emitter& emitter, std::vector<ir::Value*> keys, std::vector<ir::Value*> values,
                     const ir::Type& hint) {
  const ir::Type key =
      common_type(emitter, keys, element_hint(hint, ir::TypeKind::Dict, 0), ir::TypeKind::String);
  const ir::Type value =
      common_type(emitter, values, element_hint(hint, ir::TypeKind::Dict, 1), ir::TypeKind::Tensor);
  if (ir::mentions(key, ir::TypeKind::List) || ir::mentions(key, ir::TypeKind::Dict)) {
    emitter.fail("{} cannot be a dict's key", annotation_of(key));
  }
  std::vector<ir::Value*> entries;
  for (const auto [first, second] : llvm::zip(keys, values)) {
    entries.insert(entries.end(), {first, second});
  }
  return emitter.builder
      .insert({ir::NodeKind::DictConstruct}, entries, {ir::Type::dict(key, value)})
      .output();
}

ir::Value* emit_list(Emitter& emitter, Expressions items, const ir::Type& hint) {
  const ir::Type element = element_hint(hint, ir::TypeKind::List).value_or(ir::Type());
  std::vector<Run> runs = emit_runs(emitter, items, [&](std::size_t) { return ir::Type(element); });
  return runs.size() == 1 ? make_list(emitter, std::move(runs.front().items), hint)
                          : concatenate(emitter, runs);
}

ir::Value* emit_tuple(Emitter& emitter, Expressions items, const ir::Type& hint) {
  const std::vector<Run> runs = emit_runs(emitter, items, [&](std::size_t index) {
    return element_hint(hint, ir::TypeKind::Tuple, index).value_or(ir::Type());
  });
  // A tuple of unknown length, such as `(*x.shape, 1)`, can only be a list.
  return runs.size() == 1 ? make_checked_tuple(emitter, runs.front().items)
                          : concatenate(emitter, runs);
}

ir::Value* emit_dict(Emitter& emitter, Expressions entries, const ir::Type& hint) {
  std::array<std::vector<ir::Value*>, 2> parts;
  for (const auto [index, entry] : llvm::enumerate(entries)) {
    const auto expected = element_hint(hint, ir::TypeKind::Dict, index % 2);
    parts[index % 2].push_back(emit(emitter, *entry, expected.value_or(ir::Type())));
  }
  return make_dict(emitter, std::move(parts[0]), std::move(parts[1]), hint);
}

ir::Value* emit_comprehension(Emitter& emitter, const Expression& expression,
                              const ir::Type& hint) {
  const bool is_list = expression.is(ExpressionKind::ListFrom);
  const ir::TypeKind kind = is_list ? ir::TypeKind::List : ir::TypeKind::Dict;
  const std::size_t part_count = is_list ? 1 : 2;
  Accumulator result(emitter,
                     is_list ? make_list(emitter, {}, hint) : make_dict(emitter, {}, {}, hint),
                     member_of_kind(hint, kind) != nullptr);

  emit_clauses(emitter, expression.operands.drop_front(part_count), [&] {
    std::vector<ir::Value*> parts;
    for (std::size_t index = 0; index < part_count; ++index) {
      const ir::Type expected = element_hint(hint, kind, index).value_or(ir::Type());
      parts.push_back(emit(emitter, expression[index], expected));
    }
    result.add(std::move(parts));
  });
  return result.container();
}

ir::Value* collect(Emitter& emitter, const Iterable& iterable, const ir::Type& hint) {
  if (iterable.items) {
    return make_list(emitter, *iterable.items, hint);
  }
  Accumulator result(emitter, make_list(emitter, {}, hint),
                     member_of_kind(hint, ir::TypeKind::List) != nullptr);
  for_each(emitter, iterable, [&](ir::Value* item) { result.add({item}); });
  return result.container();
}

std::vector<ir::Value*> unpack_tuple(Emitter& emitter, ir::Value* tuple) {
  const ir::Node* node = tuple->node();
  const auto type_of = [](const ir::Value* item) { return item->type; };
  if (node != nullptr && node->kind == ir::NodeKind::TupleConstruct &&
      std::ranges::equal(node->inputs(), tuple->type.elements(), {}, type_of)) {
    return node->inputs();
  }
  return emitter.builder.unpack_tuple(tuple);
}

ir::Value* tuple_item(Emitter& emitter, ir::Value* tuple, std::size_t index) {
  return emitter.builder
      .insert({ir::NodeKind::TupleIndex}, {tuple, emitter.constant(index)},
              {tuple->type.element(index)})
      .output();
}

}  // namespace taper::frontend

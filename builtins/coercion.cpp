#include "builtins/coercion.h"

#include <algorithm>
#include <array>
#include <string_view>

namespace taper {
namespace {

using ir::NodeKind;
using ir::Type;
using ir::TypeKind;

struct Conversion {
  TypeKind from;
  TypeKind to;
  Fit fit;
  std::string_view operator_name;
};

constexpr auto conversions = std::to_array<Conversion>({
    {TypeKind::Bool, TypeKind::Int, Fit::Widening, "aten::Int.bool"},
    {TypeKind::Bool, TypeKind::Float, Fit::Widening, "aten::Float.bool"},
    {TypeKind::Int, TypeKind::Float, Fit::Widening, "aten::Float.int"},
    {TypeKind::Bool, TypeKind::Complex, Fit::Widening, "aten::Complex.Scalar"},
    {TypeKind::Int, TypeKind::Complex, Fit::Widening, "aten::Complex.Scalar"},
    {TypeKind::Float, TypeKind::Complex, Fit::Widening, "aten::Complex.Scalar"},
    {TypeKind::String, TypeKind::Device, Fit::Widening, "aten::device"},
    {TypeKind::Number, TypeKind::Int, Fit::Narrowing, "aten::Int.Scalar"},
    {TypeKind::Number, TypeKind::Float, Fit::Narrowing, "aten::Float.Scalar"},
    {TypeKind::Number, TypeKind::Complex, Fit::Narrowing, "aten::Complex.Scalar"},
    {TypeKind::Tensor, TypeKind::Int, Fit::Narrowing, "aten::IntImplicit"},
    {TypeKind::Tensor, TypeKind::Float, Fit::Narrowing, "aten::FloatImplicit"},
    {TypeKind::Tensor, TypeKind::Complex, Fit::Narrowing, "aten::ComplexImplicit"},
    {TypeKind::Tensor, TypeKind::Number, Fit::Narrowing, "aten::ScalarImplicit"},
});

const Conversion* find_conversion(const Type& from, const Type& to) {
  const bool is_some_number = from.is(TypeKind::Union) && ir::is_subtype(from, TypeKind::Number);
  const TypeKind kind = is_some_number ? TypeKind::Number : from.kind();
  const auto* found = llvm::find_if(
      conversions, [&](const Conversion& row) { return row.from == kind && to.is(row.to); });
  return found == conversions.end() ? nullptr : found;
}

/// A value's type, and the node that built it from items if nothing else refers to it.
struct Operand {
  const Type& type;
  const ir::Node* display = nullptr;
};

/// `uses` is 1 for an item of another display.
Operand operand_of(const ir::Value& value, std::size_t uses) {
  const ir::Node* node = value.node();
  const bool is_built = node != nullptr && (node->kind == NodeKind::ListConstruct ||
                                            node->kind == NodeKind::DictConstruct ||
                                            node->kind == NodeKind::TupleConstruct);
  const bool is_alone = value.name.empty() && value.uses().size() <= uses;
  return {value.type, is_built && is_alone ? node : nullptr};
}

/// Whether a container of type `to` can be built from the operand's items.
bool can_repack(const Operand& from, const Type& to) {
  if (from.type.is(TypeKind::Tuple)) {
    const bool may_rename = to.name().empty() || from.type.name().empty();
    return to.is(TypeKind::List) || (to.is(TypeKind::Tuple) && may_rename &&
                                     to.elements().size() == from.type.elements().size());
  }
  return from.display != nullptr && from.type.is(to.kind());
}

/// The type of the input at `index` of the node that builds a `container`.
const Type& item_type(const Type& container, std::size_t index) {
  return container.element(index % container.elements().size());
}

Fit operand_fit(const Operand& from, const Type& to);

Fit fit_of_items(const Operand& from, const Type& to) {
  Fit worst = from.type.is(TypeKind::Tuple) ? Fit::Exact : Fit::Widening;
  if (from.display != nullptr) {
    for (const auto [index, item] : llvm::enumerate(from.display->inputs())) {
      worst = std::max(worst, operand_fit(operand_of(*item, 1), item_type(to, index)));
    }
  } else {
    for (const auto [index, element] : llvm::enumerate(from.type.elements())) {
      worst = std::max(worst, operand_fit({element}, item_type(to, index)));
    }
  }
  return worst;
}

const Type& best_member(const Operand& from, const Type& to) {
  return *std::ranges::min_element(to.elements().begin(), to.elements().end(), {},
                                   [&](const Type& member) { return operand_fit(from, member); });
}

Fit operand_fit(const Operand& from, const Type& to) {
  if (ir::is_subtype(from.type, to)) {
    // `n + True` is an int, so an overload on `Number` must not win outright.
    const bool is_bool_as_number = from.type.is(TypeKind::Bool) && to.is(TypeKind::Number);
    return is_bool_as_number ? Fit::Widening : Fit::Exact;
  }
  if (to.is(TypeKind::Union)) {
    Fit best = Fit::None;
    for (const Type& member : to.elements()) {
      best = std::min(best, operand_fit(from, member));
    }
    return best;
  }
  if (can_repack(from, to)) {
    return fit_of_items(from, to);
  }
  const Conversion* conversion = find_conversion(from.type, to);
  return conversion != nullptr ? conversion->fit : Fit::None;
}

ir::Value* coerce_operand(ir::Builder& builder, const OperatorRegistry& operators, ir::Value* value,
                          const Type& to, std::size_t uses) {
  const Operand from = operand_of(*value, uses);
  if (ir::is_subtype(from.type, to)) {
    return value;
  }
  if (to.is(TypeKind::Union)) {
    return coerce_operand(builder, operators, value, best_member(from, to), uses);
  }
  if (!can_repack(from, to)) {
    const Operator* op = operators.find(find_conversion(from.type, to)->operator_name);
    return builder.apply(*op, {value}).output();
  }

  llvm::SmallVector<ir::Value*> items(from.display != nullptr ? from.display->inputs()
                                                              : builder.unpack_tuple(value));
  for (std::size_t index = 0; index < items.size(); ++index) {
    items[index] = coerce_operand(builder, operators, items[index], item_type(to, index), 1);
  }
  if (to.is(TypeKind::Dict) || !to.name().empty()) {
    const NodeKind kind =
        to.is(TypeKind::Dict) ? NodeKind::DictConstruct : NodeKind::TupleConstruct;
    return builder.insert({kind}, items, {to}).output();
  }
  return to.is(TypeKind::List) ? builder.list(to.element(), items) : builder.tuple(items);
}

}  // namespace

bool is_display(const ir::Value& value) {
  return !value.type.is(TypeKind::Tuple) && operand_of(value, 0).display != nullptr;
}

bool is_empty_display(const ir::Value& value) {
  return is_display(value) && value.node()->inputs().empty();
}

Fit fit_of(const ir::Value& value, const Type& type) {
  return operand_fit(operand_of(value, 0), type);
}

ir::Value* coerce(ir::Builder& builder, const OperatorRegistry& operators, ir::Value* value,
                  const Type& type) {
  return coerce_operand(builder, operators, value, type, 0);
}

}  // namespace taper

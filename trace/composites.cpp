// The evaluator follows a composite as it does a tuple, so the work on its parts fuses.

#include "trace/composites.h"

#include <utility>

#include "trace/evaluator.h"
#include "trace/gradients/tensors.h"
#include "trace/size_rules.h"

namespace taper {
namespace {

TensorKind kind_of_tensor(const Value& value) {
  const Residual* residual = residual_of(value);
  return residual != nullptr                   ? residual->kind
         : value.kind() == Value::Kind::Tensor ? tensor_of(value).kind
                                               : TensorKind::Dense;
}

}  // namespace

const Value* parts_of(const Value& value) {
  return kind_of_tensor(value) == TensorKind::Dense ? nullptr
         : residual_of(value) != nullptr            ? &residual_of(value)->parts
                                                    : &tensor_of(value).parts;
}

Family family_among(llvm::ArrayRef<Value> arguments) {
  for (const Value& argument : arguments) {
    for (const Value& item :
         is_sequence(argument) ? llvm::ArrayRef(items_of(argument)) : argument) {
      if (const TensorKind kind = kind_of_tensor(item); kind != TensorKind::Dense) {
        return family_of(kind);
      }
      if (is_number(item)) {
        break;
      }
    }
  }
  return Family::Dense;
}

// Only a plan's signature vouches for the kind.
Value Evaluator::define_composite_argument(ir::Value* value, const Value& example) {
  const TensorImpl& real = tensor_of(example);
  if (!goal_.is_plan) {
    next_tensor_ += 1 + items_of(real.parts).size();
    return define(value);
  }
  const Value header = define_tensor_argument(value, example);
  Residual& residual = *residual_of(header);
  residual.value->type = ir::TypeKind::Tensor;
  residual.kind = real.kind;
  Value result = tape_ ? tape_->add_argument(header) : header;
  residual.parts =
      define_argument(writer_.add("prims::parts", residual.value).output(), real.parts);
  return result;
}

std::optional<Value> Evaluator::follow_composite(const ir::Node& node,
                                                 llvm::ArrayRef<Value> arguments) {
  if (symbol_of(node) == "prims::parts"_symbol && parts_of(arguments[0]) != nullptr &&
      layout_of(arguments[0]) != nullptr) {
    Value parts = Value::list(items_of(*parts_of(arguments[0])));
    writer_.note_new(parts);
    return parts;
  }
  if (symbol_of(node) != "prims::wrap"_symbol || goal_.operators != Goal::Operators::Expand) {
    return std::nullopt;
  }
  const std::optional<Sizes> sizes = sizes_of(arguments[1]);
  if (arguments[0].kind() != Value::Kind::Int || !sizes || !is_sequence(arguments[2]) ||
      items_of(arguments[2]).empty() || !has_layouts(arguments[2]) ||
      family_among(arguments[2]) != Family::Dense) {
    return std::nullopt;
  }
  const Value& values = items_of(arguments[2]).front();
  SizedLayout layout{layout_of(values)->dtype, *sizes, Sizes(sizes->size(), 0)};
  const TensorKind kind = composite_kind(arguments[0].to_int());
  const std::array inputs = {writer().value_of(arguments[0]),
                             writer_.copy_of(arguments[1], node.input(1)->type),
                             writer_.copy_of(arguments[2], node.input(2)->type)};
  return opaque({.type = ir::Type::tensor(ir::facts_of(layout, device_of_tensor(values), false)),
                 .value = writer_.add(node, inputs, {ir::TypeKind::Tensor}).output(),
                 .layout = std::move(layout),
                 .epoch = epoch_,
                 .kind = kind,
                 .parts = Value::list(items_of(arguments[2]))});
}

}  // namespace taper

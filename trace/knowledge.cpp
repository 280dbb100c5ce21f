// What the evaluator knows of a value, and how it comes to know more.

#include <utility>

#include "core/stack.h"
#include "core/tensor.h"
#include "ir/type_text.h"
#include "trace/composites.h"
#include "trace/evaluator.h"

namespace taper {
namespace {

using ir::NodeKind;
using ir::TypeKind;

std::shared_ptr<const Root> root_for(const SizedLayout& layout, Value example = {},
                                     ir::Value* argument = nullptr) {
  const SizedSpan span = span_of(layout);
  const std::int64_t size = element_size(layout.dtype);
  return std::make_shared<const Root>(
      Root{{span.begin * size, span.end * size}, std::move(example), argument});
}

// The member of `declared` that the example has, with nothing said of its tensors.
ir::Type exact_type(const Value& example, const ir::Type& declared) {
  if (!is_sequence(example)) {
    return ir::type_of(example);
  }
  for (const ir::Type& member : ir::members_of(declared)) {
    if (!member.is(TypeKind::Any) && ir::has_type(example, member)) {
      return member;
    }
  }
  return example.kind() == Value::Kind::List
             ? ir::Type::list({})
             : ir::Type::tuple(std::vector<ir::Type>(items_of(example).size()));
}

}  // namespace

Value Evaluator::resolved(const Value& value) const {
  if (const Residual* residual = residual_of(value)) {
    if (residual->size && residual->size->simplified().is_constant()) {
      return residual->size->example();
    }
    return residual->known ? *residual->known : value;
  }
  const Value* escaped = writer_.escaped(value);
  return escaped != nullptr ? *escaped : value;
}

// From its type alone.
Value Evaluator::define(ir::Value* value) {
  if (value->type.is(TypeKind::None)) {
    return {};
  }
  const ir::TensorFacts& facts = value->type.facts();
  const bool is_own =
      !facts.algebra || (assumptions_ != nullptr && facts.algebra == assumptions_->algebra);
  return opaque({.type = value->type,
                 .value = value,
                 .layout = is_own ? facts.layout() : std::nullopt,
                 .epoch = epoch_});
}

// For a tensor that has memory of its own.
Value Evaluator::define_tensor(ir::Value* value, SizedLayout layout) {
  std::shared_ptr<const Root> root = root_for(layout);
  return opaque({.type = value->type,
                 .value = value,
                 .layout = std::move(layout),
                 .epoch = epoch_,
                 .root = std::move(root)});
}

// Its nodes must be at the top.
Value Evaluator::define_number(ir::Value* value, const Value& example, bool varies) {
  Value& number = numbers_[value];
  if (!number.is_none()) {
    return number;
  }
  value =
      narrowed(value, ir::type_of(example), /*guards=*/value->node() != nullptr || !goal_.is_plan);
  Residual residual{.type = value->type, .value = value, .example = example, .varies = varies};
  if (example.kind() == Value::Kind::Int && example.to_int() <= SizeAlgebra::max_variable &&
      example.to_int() >= -SizeAlgebra::max_variable) {
    residual.size = assumptions_->algebra->variable(value->name, example.to_int(), !varies);
    writer_.define_variable(*residual.size, value, /*is_number=*/true);
  }
  return number = opaque(std::move(residual));
}

// The value as the narrower type that its example has.
ir::Value* Evaluator::narrowed(ir::Value* value, const ir::Type& type, bool guards) {
  if (value->type == type || (value->type.is(TypeKind::Tensor) && type.is(TypeKind::Tensor))) {
    value->type = type;
    return value;
  }
  if (guards) {
    const ir::Operation test{.kind = NodeKind::IsInstance, .types = {ir::without_facts(type)}};
    writer_.add_guard(writer_.add(test, value, {TypeKind::Bool}).output(), true);
  }
  ir::Value* cast = writer_.add({NodeKind::Cast}, value, type).output();
  cast->name = value->name;
  return cast;
}

// A plan's signature vouches for the example's form. Any other graph has to check that itself.
Value Evaluator::define_argument(ir::Value* value, const Value& example) {
  check_stack();
  if (is_number(example)) {
    return define_number(value, example, assumptions_->numbers[next_number_++]);
  }
  if (parts_of(example) != nullptr) {
    return define_composite_argument(value, example);
  }
  if (example.kind() == Value::Kind::Tensor) {
    const Value tensor = define_tensor_argument(value, example);
    return tape_ ? tape_->add_argument(tensor) : tensor;
  }
  if (is_simple(example)) {
    if (!goal_.is_plan) {
      writer_.add_guard(value, example);
    }
    return example;
  }
  if (!is_sequence(example)) {
    return define(value);
  }

  const bool is_list = example.kind() == Value::Kind::List;
  std::vector<Value> items = items_of(example);
  value = narrowed(value, exact_type(example, value->type), !goal_.is_plan);
  if (is_list && !goal_.is_plan) {
    writer_.add_guard(writer_.add("aten::len.t", value).output(), items.size());
  }
  const std::vector<ir::Type> types =
      is_list ? std::vector(items.size(), value->type.element()) : value->type.elements().vec();
  const ir::Node& unpack =
      writer_.add({is_list ? NodeKind::ListUnpack : NodeKind::TupleUnpack}, value, types);
  for (auto&& [index, item] : llvm::enumerate(items)) {
    unpack.output(index)->name = value->name;
    item = define_argument(unpack.output(index), item);
  }
  Value container = is_list ? Value::list(std::move(items)) : Value::tuple(std::move(items));
  writer_.note_borrowed(container, value, /*is_constant=*/false);
  return container;
}

Value Evaluator::define_tensor_argument(ir::Value* value, const Value& example) {
  const auto& [layout, is_constant] = assumptions_->tensors[next_tensor_++];
  if (is_constant) {
    return example;
  }
  const TensorImpl& real = tensor_of(example);
  const ir::Type type = ir::Type::tensor(ir::facts_of(layout, real.device, real.is_number));
  value = narrowed(value, type, !goal_.is_plan);
  if (!goal_.is_plan) {
    writer_.add("prim::RequireType", std::array{value, writer_.value_of(value->name),
                                                writer_.value_of(ir::print_type(type))});
  }

  // A variable is read where it first appears, and whatever else varies is checked against that.
  const auto bind = [&](std::string_view reader, SizesRef sizes) {
    for (const auto [axis, size] : llvm::enumerate(sizes)) {
      const bool defines =
          !size.is_constant() && size.form()->lone_atom() && !writer_.has_variable(size);
      if (defines || (!size.is_constant() && !goal_.is_plan && layout.sizes[axis] != 1)) {
        ir::Value* actual = writer_.add(reader, std::array{value, writer_.value_of(axis)}).output();
        defines ? writer_.define_variable(size, actual, /*is_number=*/false)
                : writer_.add_guard(actual, value_of_size(size));
      }
    }
  };
  bind("aten::size.int", layout.sizes);
  bind("aten::stride.int", layout.strides);
  return opaque(
      {.type = type, .value = value, .layout = layout, .root = root_for(layout, example, value)});
}

// Null unless the value is a tensor.
Residual* Evaluator::tensor(const Value& value) {
  if (value.kind() != Value::Kind::Tensor) {
    Residual* residual = residual_of(value);
    return residual != nullptr && residual->type.is(TypeKind::Tensor) ? residual : nullptr;
  }
  Residual& constant = constant_tensors_[identity_of(value)];
  if (!constant.layout) {
    const SizedLayout layout = sized(tensor_of(value));
    constant = {.type = ir::Type::tensor(
                    ir::facts_of(layout, tensor_of(value).device, tensor_of(value).is_number)),
                .layout = layout,
                .root = root_for(layout, value),
                .shell = value};
  }
  return &constant;
}

// Null unless the value is a tensor whose layout is known here.
const SizedLayout* Evaluator::layout_of(const Value& value) {
  const Residual* found = tensor(value);
  const bool is_current = found != nullptr && found->layout &&
                          (found->epoch == epoch_ || value.kind() == Value::Kind::Tensor);
  return is_current ? &*found->layout : nullptr;
}

bool Evaluator::has_layouts(llvm::ArrayRef<Value> values) {
  check_stack();
  return llvm::all_of(values, [&](const Value& given) {
    const Value value = resolved(given);
    const Residual* residual = residual_of(value);
    if (residual == nullptr) {
      return !is_sequence(value) || has_layouts(items_of(value));
    }
    return !ir::mentions(residual->type, TypeKind::Tensor) || layout_of(value) != nullptr;
  });
}

// The value must be a tensor. Whatever is not known of it is made up.
Value Evaluator::shell_of(const Value& value) {
  Residual& found = *tensor(value);
  if (found.shell.is_none()) {
    const ir::TensorFacts& facts = found.type.facts();
    const Shape ones(facts.sizes ? facts.sizes->size() : 0, 1);
    const Layout made_up{facts.dtype.value_or(DType::Float32), ones, ones};
    const Tensor shell = make_tensor(found.layout ? found.layout->example() : made_up, nullptr);
    shell->device = facts.device.value_or(device_);
    shell->is_number = facts.is_number;
    shell->kind = found.kind;
    found.shell = shell;
  }
  return found.shell;
}

// With only the tensor facts that still hold.
ir::Type Evaluator::type_of(const Value& value, const ir::Type& declared) {
  const Residual* residual =
      value.kind() == Value::Kind::Tensor ? tensor(value) : residual_of(value);
  if (residual == nullptr) {
    return is_simple(value) ? ir::type_of(value) : ir::without_facts(declared);
  }
  if (!residual->type.is(TypeKind::Tensor) || parts_of(value) != nullptr) {
    return ir::without_facts(residual->type);
  }
  const ir::TensorFacts& facts = residual->type.facts();
  return residual->epoch == epoch_ || value.kind() == Value::Kind::Tensor
             ? residual->type
             : ir::Type::tensor({facts.dtype, facts.device});
}

// The value itself, under a guard if need be. Empty for a residual that has no example.
std::optional<Value> Evaluator::pin(const Value& value) {
  Residual* residual = residual_of(value);
  if (residual == nullptr || residual->known) {
    return residual == nullptr ? value : residual->known;
  }
  if (residual->size) {
    return residual->size->pin();
  }
  if (residual->example) {
    writer().add_guard(residual->value, *residual->example);
  }
  return residual->known = residual->example;
}

}  // namespace taper

#include "trace/primitive_rules.h"

#include <algorithm>
#include <array>
#include <utility>

#include "builtins/library_calls.h"
#include "core/dtype.h"
#include "core/error.h"
#include "core/tensor.h"
#include "trace/broadcasting.h"
#include "trace/composites.h"
#include "trace/devices.h"

namespace taper {
namespace {

void expect_dtype(const SizedLayout& layout, DType dtype) {
  if (layout.dtype != dtype) {
    fail("expected {}, but got {}", name_of(dtype), name_of(layout.dtype));
  }
}

void expect_taken(Opcode opcode, DType dtype) {
  if (!primitive_of(opcode).takes(dtype) ||
      (opcode == Opcode::ProductError && dtype != DType::Float64)) {
    fail("{} is not defined for {}", primitive_of(opcode).name(), name_of(dtype));
  }
}

void expect_combine(const std::string& name, DType dtype) {
  const std::optional<Opcode> combine = combine_named(name);
  if (!combine || combine == Opcode::Copy) {
    fail("'{}' is not one of sum, prod, max and min", name);
  }
  expect_taken(*combine, dtype);
}

void expect_no_overlap(const SizedLayout& target) {
  for (std::size_t axis = 0; axis < target.rank(); ++axis) {
    if (target.sizes[axis] != 1 && target.strides[axis] == 0 && !target.is_empty()) {
      fail("cannot write to a tensor whose elements share memory: clone() it first");
    }
  }
}

SizedLayout elementwise_layout(DType dtype, llvm::SmallVector<SizedLayout, 3> operands) {
  Sizes sizes = operands.front().sizes;
  for (const SizedLayout& operand : llvm::drop_begin(operands)) {
    sizes = broadcast_sizes(sizes, operand.sizes);
  }
  for (SizedLayout& operand : operands) {
    operand = broadcast_to(std::move(operand), sizes);
  }
  return layout_like(dtype, sizes, operands);
}

}  // namespace

std::optional<Opcode> combine_named(std::string_view name) {
  constexpr auto combines = std::to_array<std::pair<std::string_view, Opcode>>({
      {"sum", Opcode::Add},
      {"prod", Opcode::Mul},
      {"max", Opcode::Maximum},
      {"min", Opcode::Minimum},
      {"set", Opcode::Copy},
  });
  const auto* row = llvm::find_if(combines, [&](const auto& each) { return each.first == name; });
  return row != combines.end() ? std::optional(row->second) : std::nullopt;
}

// The arguments.

void PrimitiveRules::require(bool is_known) const {
  if (!is_known && evaluator_.goal_.is_plan) {
    throw NotKnownYet{};
  }
  if (!is_known) {
    throw Evaluator::Unexpanded{};
  }
}

void PrimitiveRules::pin(Value& value) {
  const std::optional<Value> known = evaluator_.pin(evaluator_.resolved(value));
  require(known.has_value());
  value = *known;
}

const Value& PrimitiveRules::pinned(std::size_t index) {
  Value& argument = arguments_[index];
  pin(argument);
  if (argument.kind() == Value::Kind::List) {
    argument = Value::list(items_of(argument));  // The script may go on to change its own.
    llvm::for_each(items_of(argument), [&](Value& item) { pin(item); });
  }
  return argument;
}

Size PrimitiveRules::size(Value& value) {
  if (!size_of(value)) {
    pin(value);
  }
  const Size result = as_extent(*size_of(value));
  value = value_of_size(result);
  return result;
}

Sizes PrimitiveRules::sizes(std::size_t index) {
  Value& list = arguments_[index];
  require(list.kind() == Value::Kind::List);
  list = Value::list(items_of(list));
  Sizes result;
  for (Value& item : items_of(list)) {
    result.push_back(size(item));
  }
  return result;
}

// One or a list of them.
Shape PrimitiveRules::dims(std::size_t index, std::size_t rank) {
  const Value& given = pinned(index);
  Shape all = is_sequence(given) ? to_shape(given) : Shape{given.to_int()};
  for (const std::int64_t dim : all) {
    if (dim < 0 || dim >= static_cast<std::int64_t>(rank) || llvm::count(all, dim) > 1) {
      fail("{} are not distinct dimensions of a tensor that has {}", format_shape(all), rank);
    }
  }
  return all;
}

DType PrimitiveRules::dtype(std::size_t index) {
  return dtype_from_code(pinned(index).to_int());
}

const SizedLayout& PrimitiveRules::layout_of(const Value& tensor) {
  const SizedLayout* layout = evaluator_.layout_of(tensor);
  require(layout != nullptr);
  return *layout;
}

PrimitiveRules::Layouts PrimitiveRules::operands(std::size_t index) {
  Value& list = arguments_[index];
  require(list.kind() == Value::Kind::List);
  list = Value::list(items_of(list));  // So that the graph shows its items, even if it is an input.
  Layouts layouts;
  for (const Value& item : items_of(list)) {
    layouts.push_back(layout_of(item));
  }
  return layouts;
}

Evaluator::Values PrimitiveRules::move_to_device(const Operator& op,
                                                 llvm::ArrayRef<Value> arguments) {
  const auto each_tensor = [&](const auto& replace) {
    Evaluator::Values values(arguments);
    for (Value& value : values) {
      const bool is_list_of_tensors = value.kind() == Value::Kind::List &&
                                      llvm::any_of(items_of(value), [&](const Value& item) {
                                        return evaluator_.tensor(item) != nullptr;
                                      });
      value = is_list_of_tensors ? Value::list(items_of(value)) : value;
      for (Value& item : is_list_of_tensors ? llvm::MutableArrayRef(items_of(value)) : value) {
        item = evaluator_.tensor(item) != nullptr ? replace(item) : item;
      }
    }
    return values;
  };

  Device& device = evaluator_.device_;
  const auto shell = [&](const Value& tensor) { return evaluator_.shell_of(tensor); };
  const DeviceChoice choice = choose_device(op, each_tensor(shell), device);
  const auto may_be_device = [](const Value& value) {
    return residual_of(value) != nullptr &&
           ir::mentions(residual_of(value)->type, ir::TypeKind::Device);
  };
  // Primitives do not say where their results go, so only a plan can keep track of a second device.
  require(evaluator_.goal_.is_plan || (choice.device == device && !choice.moves_arguments &&
                                       llvm::none_of(arguments, may_be_device)));
  device = choice.device;
  if (!choice.moves_arguments) {
    return Evaluator::Values(arguments);
  }
  const Operator& transfer = *evaluator_.environment_.operators.find("prims::transfer");
  const auto run = [&](llvm::ArrayRef<Value> given) { return apply(transfer, given); };
  return each_tensor([&](const Value& tensor) {
    if (parts_of(tensor) != nullptr) {  // The interpreter moves those.
      return tensor_of(shell(tensor)).device == device ? tensor : throw NotKnownYet{};
    }
    const std::array<Value, 2> given = {tensor, device};
    return (evaluator_.tape_ ? evaluator_.tape_->apply(transfer, {}, given, run) : run(given))
        .front();
  });
}

// The rules.

Evaluator::Values PrimitiveRules::apply(const Operator& op, llvm::ArrayRef<Value> arguments) {
  op_ = &op;
  arguments_.assign(arguments.begin(), arguments.end());
  ++evaluator_.primitives_;
  if (op.library_call != nullptr) {
    return call_library();
  }

  const Opcode opcode = op.primitive->opcode;
  if (opcode == Opcode::View || opcode == Opcode::Reinterpret) {
    return {opcode == Opcode::View ? view() : reinterpret()};
  }
  bool is_number = opcode == Opcode::Number;
  if (opcode == Opcode::Transfer) {
    const TensorImpl& source = tensor_of(evaluator_.shell_of(arguments[0]));
    if (source.device == evaluator_.device_) {
      return {arguments[0]};
    }
    is_number = source.is_number;
  }

  SizedLayout layout = result_of(opcode);
  ir::Value* value = write(layout, is_number).output();
  if (op.parameters.empty() || !op.parameters.front().is_written()) {
    return {evaluator_.define_tensor(value, std::move(layout))};
  }
  return {arguments[0]};
}

ir::Node& PrimitiveRules::write(llvm::ArrayRef<SizedLayout> results, bool is_number) {
  GraphWriter& writer = evaluator_.writer();
  llvm::SmallVector<ir::Value*> inputs;
  for (const auto& [parameter, argument] : llvm::zip(op_->parameters, arguments_)) {
    inputs.push_back(writer.copy_of(argument, parameter.type));
  }
  llvm::SmallVector<ir::Type, 1> types;
  for (const SizedLayout& layout : results) {
    types.push_back(ir::Type::tensor(ir::facts_of(layout, evaluator_.device_, is_number)));
  }
  return writer.add({ir::NodeKind::Operator, op_}, inputs, types);
}

SizedLayout PrimitiveRules::result_of(Opcode opcode) {
  switch (opcode) {
    case Opcode::Number: {
      constexpr std::array dtypes = {DType::Bool, DType::Int64, DType::Float64, DType::Complex128};
      const ir::TypeKind kind = evaluator_.type_of(arguments_[0], {}).kind();
      const auto position =
          static_cast<std::size_t>(kind) - static_cast<std::size_t>(ir::TypeKind::Bool);
      require(position < dtypes.size());
      return {dtypes[position]};
    }
    case Opcode::Seed:
      return {DType::Int64};
    case Opcode::Empty:
      return contiguous_sized_layout(dtype(1), sizes(0));
    case Opcode::Iota:
      return contiguous_sized_layout(DType::Int64, size(arguments_[0]));
    case Opcode::Contiguous:
      return contiguous_sized_layout(operand(0).dtype, operand(0).sizes);
    case Opcode::Convert:
      return elementwise_layout(dtype(1), {operand(0)});
    case Opcode::Transfer:
      return operand(0).is_dense() ? operand(0)
                                   : elementwise_layout(operand(0).dtype, {operand(0)});
    case Opcode::Complex:
      expect_dtype(operand(0),
                   operand(0).dtype == DType::Float64 ? DType::Float64 : DType::Float32);
      expect_dtype(operand(1), operand(0).dtype);
      return elementwise_layout(promote_types(operand(0).dtype, DType::Complex64),
                                {operand(0), operand(1)});
    case Opcode::Where:
      expect_dtype(operand(0), DType::Bool);
      expect_dtype(operand(2), operand(1).dtype);
      return elementwise_layout(operand(1).dtype, {operand(0), operand(1), operand(2)});
    case Opcode::Check:
      expect_dtype(operand(0), DType::Bool);
      expect_taken(opcode, operand(1).dtype);
      pinned(2);
      return elementwise_layout(operand(1).dtype, {operand(0), operand(1)});
    case Opcode::Concatenate:
      return concatenate();
    case Opcode::Reduce:
    case Opcode::Scan:
      return accumulate(opcode);
    case Opcode::Gather:
    case Opcode::Scatter:
      return index(opcode == Opcode::Scatter);
    case Opcode::Copy:
      expect_dtype(operand(1), operand(0).dtype);
      expect_no_overlap(operand(0));
      broadcast_to(operand(1), operand(0).sizes);
      return operand(0);
    default:
      return arithmetic(opcode);
  }
}

SizedLayout PrimitiveRules::arithmetic(Opcode opcode) {
  Layouts layouts;
  for (std::size_t index = 0; index < arguments_.size(); ++index) {
    expect_dtype(layouts.emplace_back(operand(index)), operand(0).dtype);
  }
  expect_taken(opcode, operand(0).dtype);
  return elementwise_layout(is_comparison(opcode) ? DType::Bool : operand(0).dtype,
                            std::move(layouts));
}

SizedLayout PrimitiveRules::concatenate() {
  const Layouts pieces = operands(0);
  if (pieces.empty()) {
    fail("expected at least one tensor");
  }
  Sizes sizes = pieces.front().sizes;
  const std::int64_t dim = dims(1, sizes.size()).front();

  Size total = 0;
  for (const SizedLayout& piece : pieces) {
    expect_dtype(piece, pieces.front().dtype);
    sizes[dim] = piece.rank() == sizes.size() ? piece.sizes[dim] : 0;
    if (!equal_sizes(piece.sizes, sizes)) {
      fail("shapes {} and {} differ outside dimension {}", format_shape(pieces.front().sizes),
           format_shape(piece.sizes), dim);
    }
    total += sizes[dim];
    check_sizes(ShapeRef(total.example()));
  }
  sizes[dim] = total;
  return contiguous_sized_layout(pieces.front().dtype, sizes);
}

SizedLayout PrimitiveRules::accumulate(Opcode opcode) {
  SizedLayout result = operand(0);
  expect_combine(pinned(2).to_string(), result.dtype);
  for (const std::int64_t dim : dims(1, result.rank())) {
    result.sizes[dim] = opcode == Opcode::Reduce ? 1 : result.sizes[dim];
  }
  return contiguous_sized_layout(result.dtype, result.sizes);
}

SizedLayout PrimitiveRules::index(bool scatters) {
  const SizedLayout& base = operand(0);
  Layouts others = operands(2);
  const Shape indexed = dims(1, base.rank());
  if (others.size() != indexed.size()) {
    fail("got {} indices for {} dimensions", others.size(), indexed.size());
  }
  for (const SizedLayout& index : others) {
    expect_dtype(index, DType::Int64);
  }
  if (scatters) {
    expect_dtype(others.emplace_back(operand(3)), base.dtype);
    expect_no_overlap(base);
    if (const std::string& combine = pinned(4).to_string();
        combine_named(combine) != Opcode::Copy) {
      expect_combine(combine, base.dtype);
    }
  }

  const SizedLayout domain =
      contiguous_sized_layout(base.dtype, indexed_sizes(base, indexed, others));
  if (domain.rank() != base.rank()) {
    fail("shape {} has more dimensions than the indexed tensor's {}", format_shape(domain.sizes),
         format_shape(base.sizes));
  }
  Sizes reached = domain.sizes;
  for (const std::int64_t dim : indexed) {
    if (base.sizes[dim] == 0 && !domain.is_empty()) {
      fail("cannot index dimension {}, which has size 0", dim);
    }
    reached[dim] = base.sizes[dim];
  }
  if (scatters && !equal_sizes(reached, base.sizes)) {
    fail("cannot scatter shape {} into shape {}", format_shape(domain.sizes),
         format_shape(base.sizes));
  }
  return scatters ? base : domain;
}

Evaluator::Values PrimitiveRules::call_library() {
  ++evaluator_.library_calls_;
  RoutineArguments call;
  for (const auto [index, argument] : llvm::enumerate(arguments_)) {
    const bool is_tensor = evaluator_.tensor(argument) != nullptr;
    call.layouts.push_back(is_tensor ? operand(index) : SizedLayout());
    call.values.push_back(is_tensor ? evaluator_.shell_of(argument) : pinned(index));
  }
  const std::vector<SizedLayout> layouts = op_->library_call->result_layouts(call);

  Evaluator::Values results;
  for (const auto [output, layout] : llvm::zip(write(layouts).outputs(), layouts)) {
    results.push_back(evaluator_.define_tensor(output, layout));
  }
  return results;
}

}  // namespace taper

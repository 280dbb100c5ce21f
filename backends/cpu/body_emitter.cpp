#include "backends/cpu/body_emitter.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/MDBuilder.h>

#include "backends/cpu/abi.h"
#include "backends/cpu/arithmetic.h"

namespace taper::cpu {

using kernel::Axis;
using kernel::AxisSet;
using kernel::Expr;
using kernel::ExprId;
using kernel::ExprKind;

BodyEmitter::BodyEmitter(llvm::Function& function, const kernel::Kernel& kernel,
                         const Schedule& schedule, const Target& target)
    : function_(function),
      kernel_(kernel),
      schedule_(schedule),
      target_(target),
      builder_(llvm::BasicBlock::Create(function.getContext(), "entry", &function)) {
  load_parameters();
}

llvm::Type* BodyEmitter::type_of(DType dtype, bool is_vector) {
  llvm::Type* scalar = scalar_type(builder_.getContext(), dtype);
  return is_vector ? llvm::FixedVectorType::get(scalar, schedule_.lanes) : scalar;
}

llvm::Type* BodyEmitter::memory_type(DType dtype, bool is_vector) {
  return type_of(dtype == DType::Bool ? DType::UInt8 : dtype, is_vector);
}

bool BodyEmitter::is_vector(AxisSet axes) const {
  return scope_.vector_axis && (axes & kernel::just(*scope_.vector_axis)) != 0;
}

llvm::Value* BodyEmitter::widened(llvm::Value* value, bool to_vector) {
  return to_vector && !value->getType()->isVectorTy()
             ? builder_.CreateVectorSplat(schedule_.lanes, value)
             : value;
}

llvm::Value* BodyEmitter::constant(DType dtype, std::int64_t bits) {
  llvm::Type* type = type_of(dtype, false);
  return builder_.CreateBitCast(builder_.getIntN(type->getScalarSizeInBits(), bits), type);
}

llvm::Value* BodyEmitter::variable(llvm::Type* type, std::int64_t count) {
  llvm::BasicBlock& entry = function_.getEntryBlock();
  return llvm::IRBuilder<>(&entry, entry.begin()).CreateAlloca(type, builder_.getInt64(count));
}

void BodyEmitter::load_parameters() {
  const auto load = [&](unsigned argument, llvm::Type* type, std::size_t index) -> llvm::Value* {
    return builder_.CreateLoad(
        type, builder_.CreateConstGEP1_64(type, function_.getArg(argument), index));
  };
  const auto parameter = [&](std::size_t index) { return load(1, builder_.getInt64Ty(), index); };

  const ParameterLayout layout{kernel_.extents.size()};
  for (Axis axis = 0; axis < layout.axis_count; ++axis) {
    extents_.push_back(parameter(ParameterLayout::extent(axis)));
  }
  scope_.values.resize(kernel_.exprs.size());
  std::size_t address_count = 0;
  for (const auto& [index, access] : llvm::enumerate(kernel_.accesses)) {
    llvm::Value* start = access.step == kernel::Access::no_memory
                             ? builder_.getInt64(0)
                             : load(0, builder_.getPtrTy(), address_count++);
    scope_.pointers.push_back(advance(index, start, parameter(layout.offset(index))));

    auto& strides = strides_.emplace_back();
    for (Axis axis = 0; axis < layout.axis_count; ++axis) {
      const Size stride = access.position.stride(axis);
      strides.push_back(is_compiled_in(stride) ? builder_.getInt64(stride.example())
                                               : parameter(layout.stride(index, axis)));
    }
  }
  for (const auto& [access, across] : schedule_.staged()) {
    strides_[access][across] = parameter(layout.stride(access, across));
    strides_[access][schedule_.rows.loops.back()] = builder_.getInt64(1);
  }
}

llvm::Value* BodyEmitter::advance(std::size_t access, llvm::Value* pointer, llvm::Value* count) {
  return pointer->getType()->isPointerTy()
             ? builder_.CreateGEP(memory_type(kernel_.accesses[access].dtype, false), pointer,
                                  count)
             : builder_.CreateAdd(pointer, count);
}

llvm::BasicBlock* BodyEmitter::new_block(const char* name) {
  return llvm::BasicBlock::Create(builder_.getContext(), name, &function_);
}

void BodyEmitter::emit_if(llvm::Value* condition, Body body, llvm::MDNode* weights) {
  llvm::BasicBlock* taken = new_block("then");
  llvm::BasicBlock* after = new_block("after");
  builder_.CreateCondBr(condition, taken, after, weights);
  builder_.SetInsertPoint(taken);
  body();
  builder_.CreateBr(after);
  builder_.SetInsertPoint(after);
}

// Memory.

Elements BodyEmitter::elements_of(std::size_t access, ExprId offset, bool as_vector) {
  Elements elements{memory_type(kernel_.accesses[access].dtype, as_vector),
                    scope_.pointers[access]};
  if (as_vector) {
    elements.stride = strides_[access][*scope_.vector_axis];
    elements.mask = scope_.mask;
    elements.count = scope_.count;
  }
  if (offset != kernel::no_expr) {
    llvm::Value* count = value_of(offset);
    if (count->getType()->isVectorTy()) {
      elements.offsets = count;
    } else {
      elements.first = advance(access, elements.first, count);
    }
  }
  return elements;
}

llvm::Value* BodyEmitter::as_stored(llvm::Value* value) {
  llvm::Type* type = value->getType();
  return type->isIntOrIntVectorTy(1) ? builder_.CreateZExt(value, type->getWithNewBitWidth(8))
                                     : value;
}

void BodyEmitter::emit_stores(llvm::ArrayRef<kernel::Store> stores) {
  for (const ExprId root : roots_of(stores)) {
    value_of(root);  // Before any store, which may be in place.
  }
  const bool as_vector = scope_.vector_axis.has_value();
  const auto value_in = [&](const kernel::Store& store) {
    return widened(as_stored(value_of(store.value)), as_vector);
  };
  for (; !stores.empty(); stores = stores.drop_front()) {
    const Elements elements = elements_of(stores[0].access, stores[0].offset, as_vector);
    const auto* step = llvm::dyn_cast_if_present<llvm::ConstantInt>(elements.stride);
    if (stores.size() > 1 && step != nullptr && step->equalsInt(2) && elements.mask == nullptr &&
        are_neighbours(kernel_, stores[0], stores[1])) {
      llvm::Value* first = value_in(stores[0]);
      const unsigned lanes = llvm::cast<llvm::FixedVectorType>(first->getType())->getNumElements();
      builder_.CreateAlignedStore(
          builder_.CreateShuffleVector(first, value_in(stores[1]),
                                       llvm::createInterleaveMask(lanes, 2)),
          elements.first, llvm::Align(1));
      stores = stores.drop_front();
    } else {
      emit_store(builder_, target_, elements, value_in(stores[0]));
    }
  }
}

// Expressions.

llvm::Value* BodyEmitter::value_of(ExprId id) {
  if (scope_.values[id] == nullptr) {
    const bool is_cached = uses_cache_ && is_vector(kernel_.exprs[id].axes) &&
                           llvm::is_contained(schedule_.cached, id);
    llvm::Value* value = is_cached ? through_cache(id) : compute(id);
    scope_.values[id] = value;
  }
  return scope_.values[id];
}

llvm::Value* BodyEmitter::through_cache(ExprId id) {
  const DType dtype = kernel_.exprs[id].dtype;
  const auto place_in = [&](llvm::Value* row) {
    return builder_.CreateGEP(type_of(dtype, false), row, scope_.index);
  };
  if (llvm::Value* row = caches_.lookup(id)) {
    return builder_.CreateLoad(type_of(dtype, true), place_in(row));
  }
  llvm::Value*& row = new_caches_[id];
  if (row == nullptr) {
    row = variable(type_of(dtype, true), max_cached_row / schedule_.lanes);
  }
  llvm::Value* place = place_in(row);
  llvm::Value* value = compute(id);
  builder_.CreateStore(value, place);
  return value;
}

llvm::Value* BodyEmitter::compute(ExprId id) {
  const Expr& expr = kernel_.exprs[id];
  const bool as_vector = is_vector(expr.axes);
  if (expr.kind == ExprKind::Load) {
    const ExprId offset = expr.operands.empty() ? kernel::no_expr : expr.operands[0];
    llvm::Value* value =
        emit_load(builder_, target_, elements_of(expr.immediate, offset, as_vector));
    return expr.dtype == DType::Bool ? builder_.CreateIsNotNull(value) : value;
  }

  llvm::SmallVector<llvm::Value*, 3> operands;
  for (const ExprId operand : expr.operands) {
    operands.push_back(widened(value_of(operand), as_vector));
  }
  switch (expr.kind) {
    case ExprKind::Constant:
      return constant(expr.dtype, expr.immediate);
    case ExprKind::Index:
      return as_vector ? index_vector(expr.immediate) : scope_.pointers[expr.immediate];
    case ExprKind::Bitcast:
      return builder_.CreateBitCast(operands[0], type_of(expr.dtype, as_vector));
    case ExprKind::Check:
      return check(id, operands[0], operands[1]);
    default:
      return emit_arithmetic(builder_, target_, expr.opcode,
                             kernel_.exprs[expr.operands.back()].dtype, expr.dtype, operands);
  }
}

llvm::Value* BodyEmitter::index_vector(std::size_t access) {
  return builder_.CreateAdd(
      widened(scope_.pointers[access], true),
      emit_ramp(builder_, strides_[access][*scope_.vector_axis], schedule_.lanes));
}

llvm::Value* BodyEmitter::check(ExprId id, llvm::Value* condition, llvm::Value* value) {
  llvm::Value* failures = builder_.CreateNot(condition);
  const bool has_lanes = condition->getType()->isVectorTy();
  if (has_lanes) {
    failures = scope_.mask != nullptr ? builder_.CreateAnd(failures, scope_.mask) : failures;
    failures = builder_.CreateBitCast(failures, builder_.getIntNTy(schedule_.lanes));
  }

  const auto record = [&] {
    llvm::Value* fault = function_.getArg(2);
    emit_if(builder_.CreateIsNeg(builder_.CreateLoad(builder_.getInt64Ty(), fault)), [&] {
      llvm::Value* element = as_stored(value);
      if (has_lanes) {
        element = builder_.CreateExtractElement(
            element,
            builder_.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, failures, builder_.getTrue()));
      }
      builder_.CreateStore(builder_.getInt64(id), fault);
      builder_.CreateStore(element, builder_.CreateConstGEP1_64(builder_.getInt64Ty(), fault, 1));
    });
  };
  emit_if(builder_.CreateIsNotNull(failures), record,
          llvm::MDBuilder(builder_.getContext()).createUnlikelyBranchWeights());
  return builder_.CreateSelect(condition, value, llvm::Constant::getNullValue(value->getType()));
}

}  // namespace taper::cpu

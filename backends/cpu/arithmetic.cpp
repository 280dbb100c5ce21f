#include "backends/cpu/arithmetic.h"

#include "backends/cpu/math.h"

namespace taper::cpu {
namespace {

using llvm::CmpInst;
using llvm::Instruction;
namespace intrinsic = llvm::Intrinsic;

bool is_signed(DType dtype) {
  return dtype != DType::Bool && dtype != DType::UInt8;
}

// An instruction or a predicate for each sort of dtype.
template <typename Choice>
struct ByDType {
  Opcode opcode;
  Choice floating;
  Choice with_sign;
  Choice without_sign;

  Choice operator[](DType dtype) const {
    if (is_floating(dtype)) {
      return floating;
    }
    return is_signed(dtype) ? with_sign : without_sign;
  }
};

constexpr auto binary_instructions = std::to_array<ByDType<Instruction::BinaryOps>>({
    {Opcode::Add, Instruction::FAdd, Instruction::Add, Instruction::Add},
    {Opcode::Sub, Instruction::FSub, Instruction::Sub, Instruction::Sub},
    {Opcode::Mul, Instruction::FMul, Instruction::Mul, Instruction::Mul},
    {Opcode::Div, Instruction::FDiv, Instruction::SDiv, Instruction::UDiv},
    {Opcode::Rem, Instruction::FRem, Instruction::SRem, Instruction::URem},
    {Opcode::And, Instruction::And, Instruction::And, Instruction::And},
    {Opcode::Or, Instruction::Or, Instruction::Or, Instruction::Or},
    {Opcode::Xor, Instruction::Xor, Instruction::Xor, Instruction::Xor},
    {Opcode::ShiftLeft, Instruction::Shl, Instruction::Shl, Instruction::Shl},
    {Opcode::ShiftRight, Instruction::AShr, Instruction::AShr, Instruction::LShr},
});

constexpr auto comparison_predicates = std::to_array<ByDType<CmpInst::Predicate>>({
    {Opcode::Eq, CmpInst::FCMP_OEQ, CmpInst::ICMP_EQ, CmpInst::ICMP_EQ},
    {Opcode::Ne, CmpInst::FCMP_UNE, CmpInst::ICMP_NE, CmpInst::ICMP_NE},
    {Opcode::Lt, CmpInst::FCMP_OLT, CmpInst::ICMP_SLT, CmpInst::ICMP_ULT},
    {Opcode::Le, CmpInst::FCMP_OLE, CmpInst::ICMP_SLE, CmpInst::ICMP_ULE},
    {Opcode::Maximum, CmpInst::FCMP_OGT, CmpInst::ICMP_SGT, CmpInst::ICMP_UGT},
    {Opcode::Minimum, CmpInst::FCMP_OLT, CmpInst::ICMP_SLT, CmpInst::ICMP_ULT},
});

template <typename Table>
auto find_row(const Table& table, Opcode opcode) {
  const auto* row = llvm::find_if(table, [&](const auto& each) { return each.opcode == opcode; });
  return row == table.end() ? nullptr : row;
}

// Two selects, so that only the first, which is one instruction, waits for `right`.
llvm::Value* extremum(llvm::IRBuilder<>& builder, llvm::Value* left_wins, llvm::Value* left,
                      llvm::Value* right) {
  llvm::Value* ordered = builder.CreateSelect(left_wins, left, right);
  return left->getType()->isFPOrFPVectorTy()
             ? builder.CreateSelect(builder.CreateFCmpUNO(left, left), left, ordered)
             : ordered;
}

// Vectors have no integer division. That of float64 gives the exact quotient of two int32.
llvm::Value* divide_as_floats(llvm::IRBuilder<>& builder, Opcode opcode, llvm::Value* x,
                              llvm::Value* y) {
  llvm::Type* words = x->getType()->getWithNewBitWidth(32);
  const auto as_float = [&](llvm::Value* value) {
    return builder.CreateSIToFP(builder.CreateTrunc(value, words),
                                words->getWithNewType(builder.getDoubleTy()));
  };
  llvm::Value* quotient = builder.CreateSExt(
      builder.CreateFPToSI(builder.CreateFDiv(as_float(x), as_float(y)), words), x->getType());
  return opcode == Opcode::Div ? quotient : builder.CreateSub(x, builder.CreateMul(quotient, y));
}

// Int64 mostly holds small numbers, which a branch finds out.
llvm::Value* divide_lanes(llvm::IRBuilder<>& builder, Opcode opcode, llvm::Value* x,
                          llvm::Value* y) {
  if (x->getType()->getScalarSizeInBits() == 32) {
    return divide_as_floats(builder, opcode, x, y);
  }
  const auto excess = [&](llvm::Value* value) {
    return builder.CreateLShr(
        builder.CreateAdd(value, llvm::ConstantInt::get(x->getType(), 1ULL << 31)), 32);
  };
  llvm::Value* is_large =
      builder.CreateOrReduce(builder.CreateIsNotNull(builder.CreateOr(excess(x), excess(y))));
  const auto new_block = [&](const char* name) {
    return llvm::BasicBlock::Create(builder.getContext(), name,
                                    builder.GetInsertBlock()->getParent());
  };
  llvm::BasicBlock* small = new_block("small");
  llvm::BasicBlock* large = new_block("large");
  llvm::BasicBlock* divided = new_block("divided");
  builder.CreateCondBr(is_large, large, small);
  llvm::PHINode* result = llvm::PHINode::Create(x->getType(), 2, "", divided);
  for (llvm::BasicBlock* way : {small, large}) {
    builder.SetInsertPoint(way);
    result->addIncoming(way == small            ? divide_as_floats(builder, opcode, x, y)
                        : opcode == Opcode::Div ? builder.CreateSDiv(x, y)
                                                : builder.CreateSRem(x, y),
                        way);
    builder.CreateBr(divided);
  }
  builder.SetInsertPoint(divided);
  return result;
}

}  // namespace

llvm::Type* scalar_type(llvm::LLVMContext& context, DType dtype) {
  switch (dtype) {
    case DType::Bool:
      return llvm::Type::getInt1Ty(context);
    case DType::Float16:
      return llvm::Type::getHalfTy(context);
    case DType::Float32:
      return llvm::Type::getFloatTy(context);
    case DType::Float64:
      return llvm::Type::getDoubleTy(context);
    default:
      return llvm::Type::getIntNTy(context, element_size(dtype) * 8);
  }
}

llvm::Value* emit_arithmetic(llvm::IRBuilder<>& builder, const Target& target, Opcode opcode,
                             DType from, DType to, llvm::ArrayRef<llvm::Value*> operands) {
  llvm::Value* const x = operands.front();
  llvm::Value* const y = operands.back();
  if ((opcode == Opcode::Div || opcode == Opcode::Rem) &&
      (from == DType::Int32 || from == DType::Int64) && y->getType()->isVectorTy() &&
      !llvm::isa<llvm::Constant>(y)) {
    return divide_lanes(builder, opcode, x, y);
  }
  if (const auto* row = find_row(binary_instructions, opcode)) {
    return builder.CreateBinOp((*row)[from], x, y);
  }
  if (const auto* row = find_row(comparison_predicates, opcode)) {
    llvm::Value* holds = builder.CreateCmp((*row)[from], x, y);
    return is_comparison(opcode) ? holds : extremum(builder, holds, x, y);
  }

  switch (opcode) {
    case Opcode::Where:
      return builder.CreateSelect(x, operands[1], y);
    case Opcode::Convert: {
      llvm::Type* type = x->getType()->getWithNewType(scalar_type(builder.getContext(), to));
      return builder.CreateCast(llvm::CastInst::getCastOpcode(x, is_signed(from), type, true), x,
                                type);
    }
    case Opcode::Neg:
      return is_floating(from) ? builder.CreateFNeg(x) : builder.CreateNeg(x);
    case Opcode::Abs:
      if (is_floating(from)) {
        return builder.CreateUnaryIntrinsic(intrinsic::fabs, x);
      }
      return is_signed(from) ? builder.CreateBinaryIntrinsic(intrinsic::abs, x, builder.getFalse())
                             : x;
    case Opcode::Floor:
      return builder.CreateUnaryIntrinsic(intrinsic::floor, x);
    case Opcode::Trunc:
      return builder.CreateUnaryIntrinsic(intrinsic::trunc, x);
    case Opcode::Round:
      return builder.CreateUnaryIntrinsic(intrinsic::nearbyint, x);
    case Opcode::Sqrt:
      return builder.CreateUnaryIntrinsic(intrinsic::sqrt, x);
    default:
      return emit_math(builder, target, opcode, operands);
  }
}

}  // namespace taper::cpu

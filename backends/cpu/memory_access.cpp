#include "backends/cpu/memory_access.h"

#include <llvm/Analysis/VectorUtils.h>

namespace taper::cpu {
namespace {

// Tensors may come from anywhere, so nothing is assumed of their alignment.
constexpr llvm::Align unaligned;

unsigned lane_count(const Elements& elements) {
  return llvm::cast<llvm::FixedVectorType>(elements.type)->getNumElements();
}

// 0 unless every lane's address follows from a constant.
std::int64_t constant_stride(const Elements& elements) {
  const auto* stride = llvm::dyn_cast<llvm::ConstantInt>(elements.stride);
  return stride != nullptr && elements.offsets == nullptr ? stride->getSExtValue() : 0;
}

llvm::Value* moved_by(llvm::IRBuilder<>& builder, const Elements& elements, std::int64_t count) {
  return builder.CreateConstGEP1_64(elements.type->getScalarType(), elements.first, count);
}

// The same elements, walked from the lowest address up.
Elements reversed(llvm::IRBuilder<>& builder, const Elements& elements) {
  return {elements.type, moved_by(builder, elements, 1 - std::int64_t{lane_count(elements)}),
          builder.getInt64(1), nullptr,
          elements.mask != nullptr ? builder.CreateVectorReverse(elements.mask) : nullptr};
}

llvm::Value* lane_address(llvm::IRBuilder<>& builder, const Elements& elements, llvm::Value* lane) {
  llvm::Value* offset = builder.CreateMul(lane, elements.stride);
  if (elements.offsets != nullptr) {
    offset = builder.CreateAdd(offset, builder.CreateExtractElement(elements.offsets, lane));
  }
  return builder.CreateGEP(elements.type->getScalarType(), elements.first, offset);
}

llvm::Value* lane_addresses(llvm::IRBuilder<>& builder, const Elements& elements) {
  llvm::Value* offsets = emit_ramp(builder, elements.stride, lane_count(elements));
  if (elements.offsets != nullptr) {
    offsets = builder.CreateAdd(offsets, elements.offsets);
  }
  return builder.CreateGEP(elements.type->getScalarType(), elements.first, offsets);
}

// Loads whole vectors and picks lanes from them. The last one is drawn back, so as to end on the
// last element wanted.
llvm::Value* load_interleaved(llvm::IRBuilder<>& builder, const Elements& elements, int stride) {
  const int lanes = static_cast<int>(lane_count(elements));
  const int last_start = (stride - 1) * lanes;
  llvm::SmallVector<llvm::Value*> pieces;
  for (int start = 0; start <= last_start; start += lanes) {
    const int drawn_back = start == last_start ? stride - 1 : 0;
    pieces.push_back(builder.CreateAlignedLoad(
        elements.type, moved_by(builder, elements, start - drawn_back), unaligned));
  }

  llvm::SmallVector<int> picks;
  for (int position = 0; position < lanes * stride; position += stride) {
    picks.push_back(position < last_start ? position : position + stride - 1);
  }
  return builder.CreateShuffleVector(llvm::concatenateVectors(builder, pieces), picks);
}

void store_interleaved(llvm::IRBuilder<>& builder, const Elements& elements, llvm::Value* value,
                       int stride) {
  const int lanes = static_cast<int>(lane_count(elements));
  llvm::SmallVector<int> picks;
  for (int position = 0; position < lanes * stride; ++position) {
    picks.push_back(position % stride == 0 ? position / stride : lanes);
  }
  llvm::Type* mask_type = elements.type->getWithNewType(builder.getInt1Ty());
  llvm::Value* mask =
      elements.mask != nullptr ? elements.mask : llvm::Constant::getAllOnesValue(mask_type);
  builder.CreateMaskedStore(
      builder.CreateShuffleVector(value, picks), elements.first, unaligned,
      builder.CreateShuffleVector(mask, llvm::Constant::getNullValue(mask_type), picks));
}

void store_each_lane(llvm::IRBuilder<>& builder, const Elements& elements, llvm::Value* value,
                     unsigned count) {
  for (unsigned lane = 0; lane < count; ++lane) {
    builder.CreateAlignedStore(builder.CreateExtractElement(value, lane),
                               lane_address(builder, elements, builder.getInt64(lane)), unaligned);
  }
}

// Where there is none, LLVM would branch on each lane, which takes it long to compile.
bool has_masked_instruction(const Target& target, const Elements& elements) {
  const unsigned bits = elements.type->getScalarSizeInBits();
  if (std::abs(constant_stride(elements)) == 1) {
    return target.vector_bits >= (bits >= 32 ? 256 : 512);
  }
  return target.vector_bits == 512 && bits >= 32;
}

llvm::Value* stack_vector(llvm::IRBuilder<>& builder, llvm::Value* value) {
  llvm::BasicBlock& entry = builder.GetInsertBlock()->getParent()->getEntryBlock();
  llvm::Value* place = llvm::IRBuilder<>(&entry, entry.begin()).CreateAlloca(value->getType());
  builder.CreateStore(value, place);
  return place;
}

// A loop over the lanes in the mask, between their memory and a vector on the stack.
void copy_lanes(llvm::IRBuilder<>& builder, const Elements& elements, llvm::Value* vector,
                bool is_load) {
  llvm::BasicBlock* before = builder.GetInsertBlock();
  auto* loop = llvm::BasicBlock::Create(builder.getContext(), "lanes", before->getParent());
  auto* done = llvm::BasicBlock::Create(builder.getContext(), "copied", before->getParent());
  builder.CreateBr(loop);
  builder.SetInsertPoint(loop);
  llvm::PHINode* lane = builder.CreatePHI(builder.getInt64Ty(), 2, "lane");

  llvm::Type* type = elements.type->getScalarType();
  llvm::Value* in_memory = lane_address(builder, elements, lane);
  llvm::Value* on_stack = builder.CreateGEP(type, vector, lane);
  llvm::Value* element = builder.CreateAlignedLoad(builder.getIntNTy(type->getScalarSizeInBits()),
                                                   is_load ? in_memory : on_stack, unaligned);
  builder.CreateAlignedStore(element, is_load ? on_stack : in_memory, unaligned);

  llvm::Value* next = builder.CreateNSWAdd(lane, builder.getInt64(1));
  lane->addIncoming(builder.getInt64(0), before);
  lane->addIncoming(next, loop);
  builder.CreateCondBr(builder.CreateICmpSLT(next, elements.count), loop, done);
  builder.SetInsertPoint(done);
}

// 0 unless the mask is a constant.
unsigned constant_count(const Elements& elements) {
  const auto* count = llvm::dyn_cast_if_present<llvm::ConstantInt>(elements.count);
  return count != nullptr && elements.mask != nullptr ? count->getZExtValue() : 0;
}

// The first lanes, whose count is a constant: a narrower vector if they are adjacent, or else
// scalars.
llvm::Value* load_few(llvm::IRBuilder<>& builder, const Elements& elements, unsigned count) {
  llvm::Type* scalar = elements.type->getScalarType();
  if (constant_stride(elements) == 1) {
    llvm::Type* narrow = llvm::FixedVectorType::get(scalar, count);
    llvm::SmallVector<int> picks = llvm::createSequentialMask(0, count, 0);
    picks.resize(lane_count(elements), static_cast<int>(count));
    return builder.CreateShuffleVector(builder.CreateAlignedLoad(narrow, elements.first, unaligned),
                                       llvm::Constant::getNullValue(narrow), picks);
  }
  llvm::Value* vector = llvm::Constant::getNullValue(elements.type);
  for (unsigned lane = 0; lane < count; ++lane) {
    llvm::Value* address = lane_address(builder, elements, builder.getInt64(lane));
    vector = builder.CreateInsertElement(
        vector, builder.CreateAlignedLoad(scalar, address, unaligned), lane);
  }
  return vector;
}

void store_few(llvm::IRBuilder<>& builder, const Elements& elements, llvm::Value* value,
               unsigned count) {
  if (constant_stride(elements) == 1) {
    builder.CreateAlignedStore(
        builder.CreateShuffleVector(value, llvm::createSequentialMask(0, count, 0)), elements.first,
        unaligned);
  } else {
    store_each_lane(builder, elements, value, count);
  }
}

}  // namespace

llvm::Value* emit_ramp(llvm::IRBuilder<>& builder, llvm::Value* stride, unsigned lanes) {
  return builder.CreateMul(
      builder.CreateStepVector(llvm::FixedVectorType::get(stride->getType(), lanes)),
      builder.CreateVectorSplat(lanes, stride));
}

llvm::Value* emit_load(llvm::IRBuilder<>& builder, const Target& target, const Elements& elements) {
  if (!elements.type->isVectorTy()) {
    return builder.CreateAlignedLoad(elements.type, elements.first, unaligned);
  }
  if (const unsigned count = constant_count(elements); count > 0) {
    return load_few(builder, elements, count);
  }
  llvm::Value* zero = llvm::Constant::getNullValue(elements.type);
  if (elements.mask != nullptr && !has_masked_instruction(target, elements)) {
    llvm::Value* vector = stack_vector(builder, zero);
    copy_lanes(builder, elements, vector, /*is_load=*/true);
    return builder.CreateLoad(elements.type, vector);
  }
  const std::int64_t stride = constant_stride(elements);
  if (stride == -1) {
    return builder.CreateVectorReverse(emit_load(builder, target, reversed(builder, elements)));
  }
  if (stride >= 1 && elements.mask == nullptr) {
    return stride == 1 ? builder.CreateAlignedLoad(elements.type, elements.first, unaligned)
                       : load_interleaved(builder, elements, static_cast<int>(stride));
  }
  if (stride == 1) {
    return builder.CreateMaskedLoad(elements.type, elements.first, unaligned, elements.mask, zero);
  }
  return builder.CreateMaskedGather(elements.type, lane_addresses(builder, elements), unaligned,
                                    elements.mask, zero);
}

void emit_store(llvm::IRBuilder<>& builder, const Target& target, const Elements& elements,
                llvm::Value* value) {
  // AMD's processors take longer over AVX2's masked store than over a store for each lane.
  const bool has_masked_stores = target.vector_bits == 512;
  const std::int64_t stride = elements.type->isVectorTy() ? constant_stride(elements) : 1;
  if (const unsigned count = constant_count(elements); count > 0) {
    store_few(builder, elements, value, count);
  } else if (elements.mask != nullptr &&
             !(has_masked_stores && has_masked_instruction(target, elements))) {
    copy_lanes(builder, elements, stack_vector(builder, value), /*is_load=*/false);
  } else if (stride == 1 && elements.mask == nullptr) {
    builder.CreateAlignedStore(value, elements.first, unaligned);
  } else if (stride == 1) {
    builder.CreateMaskedStore(value, elements.first, unaligned, elements.mask);
  } else if (stride == -1) {
    emit_store(builder, target, reversed(builder, elements), builder.CreateVectorReverse(value));
  } else if (stride > 1 && has_masked_stores) {
    store_interleaved(builder, elements, value, static_cast<int>(stride));
  } else if (stride > 1) {
    store_each_lane(builder, elements, value, lane_count(elements));
  } else {
    builder.CreateMaskedScatter(value, lane_addresses(builder, elements), unaligned, elements.mask);
  }
}

}  // namespace taper::cpu

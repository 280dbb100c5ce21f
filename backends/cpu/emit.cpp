#include "backends/cpu/emit.h"

#include <algorithm>

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Support/SaveAndRestore.h>

#include "backends/cpu/arithmetic.h"
#include "backends/cpu/body_emitter.h"
#include "core/tensor.h"

namespace taper::cpu {
namespace {

using kernel::Axis;
using kernel::Expr;
using kernel::ExprId;
using kernel::ExprKind;

class KernelEmitter : BodyEmitter {
 public:
  using BodyEmitter::BodyEmitter;

  void emit() {
    std::vector<ExprId> roots = roots_of(kernel_.stores);
    for (const kernel::Stage& stage : kernel_.stages) {
      llvm::append_range(roots, roots_of(kernel_, stage));
    }
    emit_nest(schedule_.rows, 0, roots, [&] {
      for (const auto& [stage, nest] : llvm::zip(kernel_.stages, schedule_.stages)) {
        emit_stage(stage, nest);
      }
      emit_stores(kernel_.stores);
    });
    builder_.CreateRetVoid();
  }

 private:
  // Loops.

  void emit_iteration(Axis axis, llvm::Value* index, Body body) {
    const llvm::SaveAndRestore outer(scope_);
    scope_.bound |= kernel::just(axis);
    scope_.index = index;
    for (const auto& [which, access] : llvm::enumerate(kernel_.accesses)) {
      if (access.position.stride(axis) != 0) {
        scope_.pointers[which] = advance(which, scope_.pointers[which],
                                         builder_.CreateMul(index, strides_[which][axis]));
      }
    }
    body();
  }

  void emit_loop(Axis axis, llvm::Value* end, int step, Body body) {
    emit_if(builder_.CreateICmpSGT(end, builder_.getInt64(0)), [&] {
      llvm::BasicBlock* before = builder_.GetInsertBlock();
      llvm::BasicBlock* loop = new_block("loop");
      builder_.CreateBr(loop);
      builder_.SetInsertPoint(loop);
      llvm::PHINode* index = builder_.CreatePHI(builder_.getInt64Ty(), 2, "i");
      emit_iteration(axis, index, body);

      llvm::Value* next = builder_.CreateNSWAdd(index, builder_.getInt64(step));
      index->addIncoming(builder_.getInt64(0), before);
      index->addIncoming(next, builder_.GetInsertBlock());
      llvm::BasicBlock* done = new_block("done");
      builder_.CreateCondBr(builder_.CreateICmpSLT(next, end), loop, done);
      builder_.SetInsertPoint(done);
    });
  }

  // Limits the scope to the first `count` lanes.
  void mask_lanes(llvm::Value* count) {
    llvm::Value* lane = emit_ramp(builder_, builder_.getInt32(1), schedule_.lanes);
    llvm::Value* rest = builder_.CreateTrunc(count, builder_.getInt32Ty());
    scope_.count = count;
    scope_.mask = builder_.CreateICmpSLT(lane, widened(rest, true));
  }

  void emit_partial_vector(Axis axis, llvm::Value* start, llvm::Value* count, Body body) {
    emit_iteration(axis, start, [&] {
      mask_lanes(count);
      body();
    });
  }

  // Whole vectors, and then one masked vector for what is left.
  void emit_loop_and_tail(Axis axis, Body body) {
    llvm::Value* whole = builder_.CreateAnd(extents_[axis], -std::int64_t{schedule_.lanes});
    emit_loop(axis, whole, schedule_.lanes, body);

    llvm::Value* count = builder_.CreateSub(extents_[axis], whole);
    emit_if(builder_.CreateIsNotNull(count),
            [&] { emit_partial_vector(axis, whole, count, body); });
  }

  // The same with one copy of the arithmetic, which is what takes long to compile. Only the loads
  // before it and the body after it have a masked form.
  void emit_loop_with_tail(Axis axis, llvm::ArrayRef<ExprId> roots, Body body) {
    emit_loop(axis, extents_[axis], schedule_.lanes, [&] {
      llvm::SmallVector<ExprId> loads;
      const std::vector<ExprId> pending = pending_for(roots);
      llvm::copy_if(pending, std::back_inserter(loads), [&](ExprId id) {
        return kernel_.exprs[id].kind == ExprKind::Load && kernel_.exprs[id].operands.empty();
      });
      emit_whole_or_masked(axis, loads, [] {});

      const auto is_known = [&](ExprId id) { return scope_.values[id] != nullptr; };
      for (const ExprId id : pending) {
        const Expr& expr = kernel_.exprs[id];
        const bool needs_mask = expr.kind == ExprKind::Load || expr.kind == ExprKind::Check;
        if (is_in_cache(id) ||
            (!needs_mask && !expr.accumulates() && llvm::all_of(expr.operands, is_known))) {
          value_of(id);
        }
      }
      emit_whole_or_masked(axis, {}, body);
    });
  }

  bool is_in_cache(ExprId id) const { return uses_cache_ && caches_.contains(id); }

  // What has yet to be emitted for the roots, in order.
  std::vector<ExprId> pending_for(llvm::ArrayRef<ExprId> roots) const {
    std::vector<bool> is_wanted(kernel_.exprs.size());
    for (const ExprId root : roots) {
      is_wanted[root] = true;
    }
    std::vector<ExprId> pending;
    for (auto id = static_cast<ExprId>(kernel_.exprs.size()); id-- > 0;) {
      if (is_wanted[id] && scope_.values[id] == nullptr) {
        pending.push_back(id);
        for (const ExprId operand : kernel_.exprs[id].operands) {
          is_wanted[operand] = is_wanted[operand] || !is_in_cache(id);
        }
      }
    }
    std::ranges::reverse(pending);
    return pending;
  }

  // Branches on whether a whole vector is left. Of what the two ways emit, the scope keeps `kept`.
  void emit_whole_or_masked(Axis axis, llvm::ArrayRef<ExprId> kept, Body body) {
    llvm::Value* count = builder_.CreateSub(extents_[axis], scope_.index);
    llvm::BasicBlock* whole = new_block("whole");
    llvm::BasicBlock* masked = new_block("masked");
    llvm::BasicBlock* joined = new_block("joined");
    builder_.CreateCondBr(builder_.CreateICmpSGE(count, builder_.getInt64(schedule_.lanes)), whole,
                          masked,
                          llvm::MDBuilder(builder_.getContext()).createLikelyBranchWeights());

    llvm::SmallVector<llvm::PHINode*> merged(kept.size());
    for (llvm::BasicBlock* way : {whole, masked}) {
      const llvm::SaveAndRestore outer(scope_);
      builder_.SetInsertPoint(way);
      if (way == masked) {
        mask_lanes(count);
      }
      body();
      for (const ExprId id : kept) {
        value_of(id);
      }
      for (auto&& [id, phi] : llvm::zip(kept, merged)) {
        phi = way == whole ? llvm::PHINode::Create(value_of(id)->getType(), 2, "", joined) : phi;
        phi->addIncoming(value_of(id), builder_.GetInsertBlock());
      }
      builder_.CreateBr(joined);
    }

    builder_.SetInsertPoint(joined);
    for (const auto& [id, phi] : llvm::zip(kept, merged)) {
      scope_.values[id] = phi;
    }
  }

  // `roots` are the values that the body needs. `after_vectors` follows each run of a vector loop.
  void emit_nest(
      const Nest& nest, std::size_t depth, llvm::ArrayRef<ExprId> roots, Body body,
      Body after_vectors = [] {}) {
    if (depth == nest.loops.size()) {
      body();
      return;
    }
    hoist(kernel_.needed_by(roots, false));
    const Axis axis = nest.loops[depth];
    if (nest.is_vectorized && depth + 1 == nest.loops.size()) {
      const llvm::SaveAndRestore vector_axis(scope_.vector_axis, std::optional(axis));
      if (nest.short_extent > 0) {
        emit_partial_vector(axis, builder_.getInt64(0), builder_.getInt64(nest.short_extent), body);
      } else if (nest.includes_tail) {
        emit_loop_with_tail(axis, roots, body);
      } else {
        emit_loop_and_tail(axis, body);
      }
      after_vectors();
    } else if (nest.short_extent > 0 && depth + 1 == nest.loops.size()) {
      for (int index = 0; index < nest.short_extent; ++index) {
        emit_iteration(axis, builder_.getInt64(index), body);
      }
    } else {
      emit_loop(axis, extents_[axis], 1,
                [&] { emit_nest(nest, depth + 1, roots, body, after_vectors); });
    }
  }

  // Computes here whatever does not vary along the loops still to come.
  void hoist(const std::vector<bool>& is_needed) {
    const auto is_known = [&](ExprId id) { return scope_.values[id] != nullptr; };
    for (const auto& [id, expr] : llvm::enumerate(kernel_.exprs)) {
      if (is_needed[id] && !expr.accumulates() && kernel::is_subset(expr.axes, scope_.bound) &&
          llvm::all_of(expr.operands, is_known)) {
        value_of(id);
      }
    }
  }

  // Stages.

  llvm::Value* combine(const Expr& expr, llvm::Value* next, llvm::Value* total) {
    return emit_arithmetic(builder_, target_, expr.opcode, expr.dtype, expr.dtype, {next, total});
  }

  // A running result. Where the lanes are fixed and a vector holds only half of them, the two
  // halves take turns, and `waiting` is the one whose turn is next but one.
  struct Total {
    llvm::Value* current;
    llvm::Value* waiting = nullptr;
  };

  llvm::Value* neutral(const Expr& expr, bool has_lanes) {
    std::int64_t bits = 0;
    store_element(expr.dtype, reinterpret_cast<std::byte*>(&bits),
                  neutral_element(expr.opcode, expr.dtype));
    return widened(constant(expr.dtype, bits), has_lanes);
  }

  llvm::Value* start_total(const Expr& expr, bool has_lanes) {
    llvm::Value* total = variable(type_of(expr.dtype, has_lanes));
    builder_.CreateStore(neutral(expr, has_lanes), total);
    return total;
  }

  llvm::Value* load_variable(llvm::Value* place) {
    return builder_.CreateLoad(llvm::cast<llvm::AllocaInst>(place)->getAllocatedType(), place);
  }

  // After an odd number of turns, the halves have changed places.
  void restore_halves(llvm::ArrayRef<Total> totals, Axis axis) {
    llvm::Value* end = builder_.CreateAdd(extents_[axis], builder_.getInt64(schedule_.lanes - 1));
    llvm::Value* is_odd = builder_.CreateIsNotNull(builder_.CreateAnd(end, schedule_.lanes));
    for (const auto& [current, waiting] : totals) {
      const std::array halves = {load_variable(current), load_variable(waiting)};
      builder_.CreateStore(builder_.CreateSelect(is_odd, halves[1], halves[0]), current);
      builder_.CreateStore(builder_.CreateSelect(is_odd, halves[0], halves[1]), waiting);
    }
  }

  void emit_stage(const kernel::Stage& stage, const Nest& nest) {
    const bool has_lanes = nest.is_vectorized || scope_.vector_axis;
    const bool takes_turns = nest.has_fixed_lanes && schedule_.lanes < target_.reduction_lanes();
    llvm::SmallVector<Total> totals;
    for (const ExprId id : stage.accumulators) {
      const Expr& expr = kernel_.exprs[id];
      totals.push_back(
          {start_total(expr, has_lanes), takes_turns ? start_total(expr, true) : nullptr});
    }

    const llvm::SaveAndRestore uses_cache(uses_cache_,
                                          nest.is_vectorized && nest.loops.size() == 1);
    const auto iteration = [&] {
      prefetch(nest.prefetches);
      for (const auto& [id, total] : llvm::zip(stage.accumulators, totals)) {
        if (nest.is_vectorized && kernel_.exprs[id].kind == ExprKind::Scan) {
          scan_lanes(id, total);
        } else {
          accumulate(id, total, has_lanes, nest.is_vectorized);
        }
      }
      emit_stores(stage.stores);
    };
    emit_nest(nest, 0, roots_of(kernel_, stage), iteration, [&] {
      if (takes_turns) {
        restore_halves(totals, nest.loops.back());
      }
    });
    caches_.insert(new_caches_.begin(), new_caches_.end());
    new_caches_.clear();

    for (const auto& [id, total] : llvm::zip(stage.accumulators, totals)) {
      const Expr& expr = kernel_.exprs[id];
      llvm::Value* result = load_variable(total.current);
      result = takes_turns ? combine(expr, result, load_variable(total.waiting)) : result;
      scope_.values[id] = nest.is_vectorized ? combine_lanes(expr, result) : result;
    }
  }

  void prefetch(llvm::ArrayRef<Prefetch> prefetches) {
    constexpr std::int64_t line_bytes = 64;
    for (const auto& [access, axis, distance] :
         scope_.mask == nullptr ? prefetches : std::nullopt) {
      llvm::Value* next =
          advance(access, scope_.pointers[access],
                  builder_.CreateMul(strides_[access][axis], builder_.getInt64(distance)));
      const std::int64_t bytes = schedule_.lanes * element_size(kernel_.accesses[access].dtype);
      for (std::int64_t start = 0; start < bytes; start += line_bytes) {
        // A read of data, to keep in the second-level cache.
        builder_.CreateIntrinsic(
            llvm::Intrinsic::prefetch, next->getType(),
            {builder_.CreateConstGEP1_64(builder_.getInt8Ty(), next, start), builder_.getInt32(0),
             builder_.getInt32(2), builder_.getInt32(1)});
      }
    }
  }

  void accumulate(ExprId id, Total total, bool has_lanes, bool lanes_are_combined) {
    const Expr& expr = kernel_.exprs[id];
    llvm::Value* before = load_variable(total.current);
    llvm::Value* after = combine(expr, widened(value_of(expr.operands[0]), has_lanes), before);
    if (lanes_are_combined && scope_.mask != nullptr) {
      after = builder_.CreateSelect(scope_.mask, after, before);
    }
    builder_.CreateStore(total.waiting != nullptr ? load_variable(total.waiting) : after,
                         total.current);
    if (total.waiting != nullptr) {
      builder_.CreateStore(after, total.waiting);
    }
    scope_.values[id] = after;  // Which is what a scan gives.
  }

  // Each round doubles the span that a lane has seen. Every lane of the total has the last result.
  void scan_lanes(ExprId id, Total total) {
    const Expr& expr = kernel_.exprs[id];
    const int lanes = schedule_.lanes;
    llvm::Value* running = widened(value_of(expr.operands[0]), true);
    for (int span = 1; span < lanes; span *= 2) {
      running =
          combine(expr, running,
                  builder_.CreateShuffleVector(neutral(expr, true), running,
                                               llvm::createSequentialMask(lanes - span, lanes, 0)));
    }
    llvm::Value* before = load_variable(total.current);
    llvm::Value* last =
        builder_.CreateShuffleVector(running, llvm::SmallVector<int>(lanes, lanes - 1));
    builder_.CreateStore(combine(expr, last, before), total.current);
    scope_.values[id] = combine(expr, running, before);
  }

  llvm::Value* combine_lanes(const Expr& expr, llvm::Value* vector) {
    for (int half = schedule_.lanes / 2; half > 0; half /= 2) {
      vector = combine(
          expr, builder_.CreateShuffleVector(vector, llvm::createSequentialMask(0, half, 0)),
          builder_.CreateShuffleVector(vector, llvm::createSequentialMask(half, half, 0)));
    }
    return builder_.CreateExtractElement(vector, std::uint64_t{0});
  }
};

}  // namespace

llvm::Function& emit_kernel(llvm::Module& module, const kernel::Kernel& kernel,
                            const Schedule& schedule, const Target& target) {
  llvm::LLVMContext& context = module.getContext();
  llvm::Type* pointer = llvm::PointerType::get(context, 0);
  auto* type =
      llvm::FunctionType::get(llvm::Type::getVoidTy(context), {pointer, pointer, pointer}, false);
  llvm::Function& function =
      *llvm::Function::Create(type, llvm::Function::ExternalLinkage, "kernel", module);
  for (const auto& [argument, name] :
       llvm::zip(function.args(), std::array{"addresses", "parameters", "fault"})) {
    argument.setName(name);
  }

  // Without these, LLVM may split the widest vectors, and pass them to SLEEF in halves.
  function.addFnAttr("prefer-vector-width", std::to_string(target.vector_bits));
  function.addFnAttr("min-legal-vector-width", std::to_string(target.vector_bits));
  function.addFnAttr(llvm::Attribute::NoUnwind);

  KernelEmitter(function, kernel, schedule, target).emit();
  return function;
}

}  // namespace taper::cpu

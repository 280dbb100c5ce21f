#include "backends/kernel/kernel.h"

#include <bit>

namespace taper::kernel {

llvm::SmallVector<Axis, 6> axes_in(AxisSet axes) {
  llvm::SmallVector<Axis, 6> list;
  for (; axes != 0; axes &= axes - 1) {
    list.push_back(std::countr_zero(axes));
  }
  return list;
}

AxisSet Affine::axes() const {
  AxisSet axes = 0;
  for (Axis axis = 0; axis < strides.size(); ++axis) {
    axes |= strides[axis] != 0 ? just(axis) : 0;
  }
  return axes;
}

void Affine::add(Axis axis, Size factor) {
  if (strides.size() <= axis) {
    strides.resize(axis + 1);
  }
  strides[axis] += factor;
  while (!strides.empty() && strides.back() == 0) {
    strides.pop_back();
  }
}

void Affine::add(const Affine& other, Size factor) {
  offset += other.offset * factor;
  for (Axis axis = 0; axis < other.strides.size(); ++axis) {
    add(axis, other.strides[axis] * factor);
  }
}

std::int64_t Kernel::count(AxisSet axes) const {
  Size product = 1;
  for (const Axis axis : axes_in(axes)) {
    product *= extents[axis];
  }
  return product.estimate();
}

std::vector<bool> Kernel::needed_by(llvm::ArrayRef<ExprId> roots, bool enters_reductions) const {
  std::vector<bool> is_needed(exprs.size());
  for (const ExprId root : roots) {
    is_needed[root] = true;
  }
  for (std::size_t id = exprs.size(); id-- > 0;) {
    if (is_needed[id] && (enters_reductions || exprs[id].kind != ExprKind::Reduce)) {
      for (const ExprId operand : exprs[id].operands) {
        is_needed[operand] = true;
      }
    }
  }
  return is_needed;
}

std::vector<ExprId> roots_of(llvm::ArrayRef<Store> stores) {
  std::vector<ExprId> roots;
  for (const Store& store : stores) {
    roots.push_back(store.value);
    if (store.offset != no_expr) {
      roots.push_back(store.offset);
    }
  }
  return roots;
}

bool are_neighbours(const Kernel& kernel, const Store& first, const Store& second) {
  const Access& one = kernel.accesses[first.access];
  const Access& other = kernel.accesses[second.access];
  const Size gap = other.position.offset - one.position.offset;
  return first.offset == no_expr && second.offset == no_expr && one.step == other.step &&
         one.dtype == other.dtype && gap.is_constant() && gap.example() == 1 &&
         one.position.strides == other.position.strides;
}

std::vector<ExprId> roots_of(const Kernel& kernel, const Stage& stage) {
  std::vector<ExprId> roots = roots_of(stage.stores);
  for (const ExprId accumulator : stage.accumulators) {
    roots.push_back(kernel.exprs[accumulator].operands[0]);
  }
  return roots;
}

int cost_of(Opcode opcode) {
  if (opcode == Opcode::Div || opcode == Opcode::Sqrt) {
    return 4;
  }
  const bool is_transcendental = (opcode >= Opcode::Rem && opcode <= Opcode::Atan2) ||
                                 (opcode >= Opcode::Exp && opcode <= Opcode::Lgamma);
  return is_transcendental ? 16 : 1;
}

}  // namespace taper::kernel

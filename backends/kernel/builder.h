// Adds expressions to a kernel, sharing equal ones. It expands what backends need not know:
// half-precision arithmetic, and the edge cases of integer division, shifts and conversion.
#pragma once

#include <unordered_map>

#include "backends/kernel/kernel.h"

namespace taper::kernel {

class Builder {
 public:
  explicit Builder(Kernel& kernel) : kernel_(kernel) {}

  DType dtype_of(ExprId id) const { return kernel_.exprs[id].dtype; }

  std::uint32_t access(Access access);

  ExprId constant(const Value& number, DType dtype);
  ExprId index(const Affine& position);
  /// It is repeated along `pinned_to` even if its address does not vary there.
  ExprId load(std::uint32_t access, ExprId offset = no_expr, AxisSet pinned_to = 0);
  ExprId convert(ExprId value, DType dtype);
  ExprId bitcast(ExprId value, DType dtype);
  ExprId where(ExprId condition, ExprId if_true, ExprId if_false);
  ExprId check(ExprId condition, ExprId value, const std::shared_ptr<const StepDetails>& details);

  /// An elementwise primitive on operands of one dtype.
  ExprId apply(Opcode opcode, llvm::ArrayRef<ExprId> operands);

  /// A reduction or a scan, which varies along `axes`.
  ExprId accumulate(ExprKind kind, Opcode combine, ExprId value, AxisSet over, AxisSet axes,
                    const Order& order = {}, bool is_narrow = false);

 private:
  struct Hash {
    std::size_t operator()(const Expr& expr) const;
  };

  ExprId add(Expr expr);
  ExprId plain(Opcode opcode, DType dtype, llvm::ArrayRef<ExprId> operands);
  ExprId divide(Opcode opcode, ExprId dividend, ExprId divisor);
  ExprId shift(Opcode opcode, ExprId value, ExprId count);
  ExprId truncate(ExprId value, DType dtype);
  ExprId round_to_bfloat16(ExprId value);

  Kernel& kernel_;
  std::unordered_map<Expr, ExprId, Hash> known_;
};

}  // namespace taper::kernel

#include "backends/kernel/builder.h"

#include <cmath>
#include <utility>

#include <llvm/ADT/Hashing.h>

#include "core/tensor.h"

namespace taper::kernel {
namespace {

template <typename Item>
std::uint32_t find_or_add(std::vector<Item>& items, Item item) {
  const auto position = static_cast<std::uint32_t>(llvm::find(items, item) - items.begin());
  if (position == items.size()) {
    items.push_back(std::move(item));
  }
  return position;
}

}  // namespace

std::size_t Builder::Hash::operator()(const Expr& expr) const {
  return llvm::hash_combine(expr.kind, expr.dtype, expr.opcode, llvm::ArrayRef(expr.operands),
                            expr.immediate);
}

ExprId Builder::add(Expr expr) {
  if (!expr.accumulates()) {
    for (const ExprId operand : expr.operands) {
      expr.axes |= kernel_.exprs[operand].axes;
    }
  }
  const auto [entry, is_new] = known_.try_emplace(expr, static_cast<ExprId>(kernel_.exprs.size()));
  if (is_new) {
    kernel_.exprs.push_back(std::move(expr));
  }
  return entry->second;
}

ExprId Builder::plain(Opcode opcode, DType dtype, llvm::ArrayRef<ExprId> operands) {
  return add({ExprKind::Apply, dtype, opcode, llvm::SmallVector<ExprId, 3>(operands)});
}

std::uint32_t Builder::access(Access access) {
  return find_or_add(kernel_.accesses, std::move(access));
}

ExprId Builder::constant(const Value& number, DType dtype) {
  Expr expr{ExprKind::Constant, dtype};
  store_element(dtype, reinterpret_cast<std::byte*>(&expr.immediate), number);
  return add(std::move(expr));
}

ExprId Builder::index(const Affine& position) {
  return add({.kind = ExprKind::Index,
              .dtype = DType::Int64,
              .immediate = access({position}),
              .axes = position.axes()});
}

ExprId Builder::load(std::uint32_t access, ExprId offset, AxisSet pinned_to) {
  const Access& source = kernel_.accesses[access];
  Expr expr{.kind = ExprKind::Load,
            .dtype = source.dtype,
            .immediate = access,
            .axes = source.position.axes() | pinned_to};
  if (offset != no_expr) {
    expr.operands.push_back(offset);
  }
  return add(std::move(expr));
}

ExprId Builder::bitcast(ExprId value, DType dtype) {
  return dtype_of(value) == dtype ? value : add({ExprKind::Bitcast, dtype, Opcode::Copy, {value}});
}

ExprId Builder::where(ExprId condition, ExprId if_true, ExprId if_false) {
  return plain(Opcode::Where, dtype_of(if_true), {condition, if_true, if_false});
}

ExprId Builder::check(ExprId condition, ExprId value,
                      const std::shared_ptr<const StepDetails>& details) {
  const DType dtype = dtype_of(value);
  const ExprId wide = is_half(dtype) ? convert(value, DType::Float32) : value;
  const std::uint32_t site = find_or_add(kernel_.checks, details);
  return convert(add({ExprKind::Check, dtype_of(wide), Opcode::Check, {condition, wide}, site}),
                 dtype);
}

ExprId Builder::accumulate(ExprKind kind, Opcode combine, ExprId value, AxisSet over, AxisSet axes,
                           const Order& order, bool is_narrow) {
  const std::int64_t which = order.loops.empty() ? 0 : find_or_add(kernel_.orders, order) + 1;
  const DType dtype = dtype_of(value);
  const bool is_running_product = kind == ExprKind::Scan && combine == Opcode::Mul;
  const DType wide = is_narrow
                         ? DType::Float32
                         : accumulator_dtype(is_running_product ? Opcode::Add : combine, dtype);
  return convert(add({kind, wide, combine, {convert(value, wide)}, which, axes, over}), dtype);
}

ExprId Builder::convert(ExprId value, DType dtype) {
  const Expr source = kernel_.exprs[value];
  if (source.dtype == dtype) {
    return value;
  }
  if (source.kind == ExprKind::Constant) {
    const auto* bits = reinterpret_cast<const std::byte*>(&source.immediate);
    return constant(load_element(source.dtype, bits), dtype);
  }
  const bool undoes_widening = source.kind == ExprKind::Apply && source.opcode == Opcode::Convert &&
                               dtype_of(source.operands[0]) == dtype &&
                               category_of(dtype) == category_of(source.dtype) &&
                               promote_types(dtype, source.dtype) == source.dtype;
  if (undoes_widening) {
    return source.operands[0];
  }

  if ((is_half(source.dtype) || is_half(dtype)) && source.dtype != DType::Float32 &&
      dtype != DType::Float32) {
    return convert(convert(value, DType::Float32), dtype);
  }
  if (source.dtype == DType::BFloat16) {
    const ExprId bits = convert(bitcast(value, DType::Int16), DType::Int32);
    return bitcast(plain(Opcode::ShiftLeft, DType::Int32, {bits, constant(16, DType::Int32)}),
                   dtype);
  }
  if (dtype == DType::BFloat16) {
    return round_to_bfloat16(value);
  }
  if (dtype == DType::Bool) {
    return apply(Opcode::Ne, {value, constant(0, source.dtype)});
  }
  if (is_floating(source.dtype) && !is_floating(dtype)) {
    return truncate(value, dtype);
  }
  return plain(Opcode::Convert, dtype, value);
}

// To nearest, with ties to even: add just under half, plus the last bit that is kept.
ExprId Builder::round_to_bfloat16(ExprId value) {
  const auto with = [&](Opcode opcode, ExprId left, std::int32_t right) {
    return plain(opcode, DType::Int32, {left, constant(right, DType::Int32)});
  };
  const ExprId bits = bitcast(value, DType::Int32);
  const ExprId last_kept = with(Opcode::And, with(Opcode::ShiftRight, bits, 16), 1);
  const ExprId carried = apply(Opcode::Add, {with(Opcode::Add, bits, 0x7FFF), last_kept});
  const ExprId upper = where(apply(Opcode::Ne, {value, value}), constant(0x7FC0, DType::Int32),
                             with(Opcode::ShiftRight, carried, 16));
  return bitcast(convert(upper, DType::Int16), DType::BFloat16);
}

// As `truncate_to` does.
ExprId Builder::truncate(ExprId value, DType dtype) {
  const DType wide = dtype == DType::Int64 || dtype == DType::UInt8 ? DType::Int64 : DType::Int32;
  const double limit = std::ldexp(1.0, wide == DType::Int64 ? 63 : 31);
  const DType real = dtype_of(value);
  const ExprId fits = apply(Opcode::Lt, {apply(Opcode::Abs, value), constant(limit, real)});
  return convert(plain(Opcode::Convert, wide, where(fits, value, constant(-limit, real))), dtype);
}

// The hardware traps on 0, which a check has reported, and on the lowest integer over -1.
ExprId Builder::divide(Opcode opcode, ExprId dividend, ExprId divisor) {
  const DType dtype = dtype_of(divisor);
  const ExprId one = constant(1, dtype);
  const ExprId nonzero = where(apply(Opcode::Eq, {divisor, constant(0, dtype)}), one, divisor);
  if (dtype == DType::UInt8) {
    return plain(opcode, dtype, {dividend, nonzero});
  }
  const ExprId negates = apply(Opcode::Eq, {divisor, constant(-1, dtype)});
  const ExprId result = plain(opcode, dtype, {dividend, where(negates, one, nonzero)});
  return opcode == Opcode::Div ? where(negates, apply(Opcode::Neg, result), result) : result;
}

ExprId Builder::shift(Opcode opcode, ExprId value, ExprId count) {
  const DType dtype = dtype_of(value);
  const ExprId zero = constant(0, dtype);
  const ExprId most = constant((element_size(dtype) * 8) - 1, dtype);
  const ExprId fits =
      apply(Opcode::And, {apply(Opcode::Le, {zero, count}), apply(Opcode::Le, {count, most})});
  const ExprId shifted = plain(opcode, dtype, {value, where(fits, count, most)});
  const bool keeps_sign = opcode == Opcode::ShiftRight && dtype != DType::UInt8;
  return keeps_sign ? shifted : where(fits, shifted, zero);
}

ExprId Builder::apply(Opcode opcode, llvm::ArrayRef<ExprId> operands) {
  const DType dtype = dtype_of(operands[0]);
  const DType result = is_comparison(opcode) ? DType::Bool : dtype;
  if (is_half(dtype)) {
    llvm::SmallVector<ExprId, 2> wide;
    for (const ExprId operand : operands) {
      wide.push_back(convert(operand, DType::Float32));
    }
    return convert(apply(opcode, wide), result);
  }
  if ((opcode == Opcode::Div || opcode == Opcode::Rem) && !is_floating(dtype)) {
    return divide(opcode, operands[0], operands[1]);
  }
  if (opcode == Opcode::ShiftLeft || opcode == Opcode::ShiftRight) {
    return shift(opcode, operands[0], operands[1]);
  }
  return plain(opcode, result, operands);
}

}  // namespace taper::kernel

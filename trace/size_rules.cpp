#include "trace/size_rules.h"

#include <algorithm>
#include <numeric>

#include "core/error.h"
#include "core/size_algebra.h"

namespace taper {
namespace {

using Answer = std::optional<Value>;

bool is_modest(Size size) {
  return size.example() <= SizeAlgebra::max_value && size.example() >= -SizeAlgebra::max_value;
}

// A script's ints wrap around, and a size must not. One that might is left to the host operator.
Answer modest(Size result) {
  const bool fits = can_assume_at_most(result, SizeAlgebra::max_value) &&
                    can_assume_at_most(-SizeAlgebra::max_value, result);
  return fits ? Answer(value_of_size(result)) : std::nullopt;
}

Answer product(Size left, Size right) {
  std::int64_t example = 0;
  const bool overflows = __builtin_mul_overflow(left.example(), right.example(), &example);
  return overflows ? std::nullopt : modest(left * right);
}

Answer range_length(Size start, Size stop, Size step) {
  if (equal(step, 0)) {
    return std::nullopt;
  }
  const Size distance = step > 0 ? stop - start : start - stop;
  return distance <= 0 ? 0 : value_of_size(((distance - 1) / abs(step)) + 1);
}

Answer compare(Symbol symbol, Size left, Size right) {
  switch (symbol) {
    case "aten::eq"_symbol:
      return equal(left, right);
    case "aten::ne"_symbol:
      return !equal(left, right);
    case "aten::lt"_symbol:
      return left < right;
    case "aten::le"_symbol:
      return left <= right;
    case "aten::gt"_symbol:
      return left > right;
    case "aten::ge"_symbol:
      return left >= right;
    case "prim::min"_symbol:
      return value_of_size(smaller(left, right));
    case "prim::max"_symbol:
      return value_of_size(larger(left, right));
    default:
      return std::nullopt;
  }
}

Answer on_ints(Symbol symbol, SizesRef ints) {
  const Size a = ints.front();
  const Size b = ints.back();
  if (Answer answer = ints.size() == 2 ? compare(symbol, a, b) : std::nullopt) {
    return answer;
  }
  if (!llvm::all_of(ints, is_modest)) {
    return std::nullopt;
  }
  switch (symbol) {
    case "aten::add"_symbol:
      return modest(a + b);
    case "aten::sub"_symbol:
      return modest(a - b);
    case "aten::mul"_symbol:
      return product(a, b);
    case "aten::floordiv"_symbol:
      return equal(b, 0) ? std::nullopt : Answer(value_of_size(a / b));
    case "aten::remainder"_symbol:
      return equal(b, 0) ? std::nullopt : Answer(value_of_size(a % b));
    case "aten::neg"_symbol:
      return value_of_size(-a);
    case "prim::abs"_symbol:
      return value_of_size(abs(a));
    case "aten::Int"_symbol:
      return value_of_size(a);
    case "aten::Bool"_symbol:
      return !equal(a, 0);
    case "aten::__range_length"_symbol:
      return range_length(a, ints[1], b);
    case "aten::__derive_index"_symbol:
      return product(a, b) ? modest(ints[1] + (a * b)) : std::nullopt;
    default:
      return std::nullopt;
  }
}

Answer on_list(Symbol symbol, SizesRef items, llvm::ArrayRef<Value> others) {
  const std::optional<Sizes> list = others.size() == 1 ? sizes_of(others[0]) : std::nullopt;
  const std::optional<Size> item = others.size() == 1 ? size_of(others[0]) : std::nullopt;
  switch (symbol) {
    case "aten::eq"_symbol:
    case "aten::ne"_symbol:
      return list ? Answer(equal_sizes(items, *list) == (symbol == "aten::eq"_symbol))
                  : std::nullopt;
    case "aten::__contains__"_symbol:
      return item ? Answer(llvm::any_of(items, [&](Size each) { return equal(each, *item); }))
                  : std::nullopt;
    case "prim::min"_symbol:
    case "prim::max"_symbol:
      if (items.empty() || !others.empty()) {
        return std::nullopt;
      }
      return value_of_size(std::accumulate(items.begin(), items.end(), items.front(),
                                           symbol == "prim::min"_symbol ? smaller : larger));
    case "aten::sum"_symbol:
      return others.empty() && llvm::all_of(items, is_modest)
                 ? modest(std::accumulate(items.begin(), items.end(), Size(0)))
                 : std::nullopt;
    case "aten::_infer_size"_symbol:
    case "aten::broadcast_shapes"_symbol:
      try {
        return list ? Answer(value_of_sizes(broadcast_sizes(items, *list))) : std::nullopt;
      } catch (const Error&) {
        return std::nullopt;
      }
    default:
      return std::nullopt;
  }
}

// All of them, or the one that an argument names.
Answer along(SizesRef sizes, llvm::ArrayRef<Value> others) {
  if (others.empty()) {
    return value_of_sizes(sizes);
  }
  const std::optional<Size> dim = size_of(others[0]);
  const std::int64_t rank = std::ssize(sizes);
  if (!dim || dim->example() < -rank || dim->example() >= rank) {
    return std::nullopt;
  }
  return value_of_size(sizes[(dim->pin() + rank) % rank]);
}

Answer has_format(SizedLayout layout, llvm::ArrayRef<Value> others) {
  constexpr std::int64_t channels_last = 2;
  const std::optional<Size> format = others.empty() ? Size(0) : size_of(others[0]);
  if (!format || format->pin() < 0 || format->example() > channels_last + 1) {
    return std::nullopt;
  }
  if (format->example() >= channels_last) {
    if (std::ssize(layout.sizes) != format->example() + 2 || layout.is_empty()) {
      return std::nullopt;
    }
    for (Sizes* part : {&layout.sizes, &layout.strides}) {
      std::rotate(part->begin() + 1, part->begin() + 2, part->end());
    }
  }
  return layout.is_contiguous();
}

Answer on_tensor(Symbol symbol, const SizedLayout& layout, llvm::ArrayRef<Value> others,
                 LayoutOf layout_of) {
  switch (symbol) {
    case "aten::size"_symbol:
    case "aten::sym_size"_symbol:
    case "prim::shape"_symbol:
      return along(layout.sizes, others);
    case "aten::stride"_symbol:
    case "aten::sym_stride"_symbol:
      return along(layout.strides, others);
    case "aten::len"_symbol:
      return along(layout.sizes, {0});
    case "aten::numel"_symbol:
    case "aten::nelement"_symbol:
    case "aten::sym_numel"_symbol:
      return value_of_size(layout.numel());
    case "prim::nbytes"_symbol:
      return value_of_size(layout.numel() * element_size(layout.dtype));
    case "prim::trimmed_size"_symbol:
      return value_of_sizes(SizesRef(layout.sizes).drop_while([](Size size) { return size == 1; }));
    case "aten::is_contiguous"_symbol:
    case "aten::sym_is_contiguous"_symbol:
      return has_format(layout, others);
    case "aten::is_non_overlapping_and_dense"_symbol:
      return layout.is_dense();
    case "aten::is_same_size"_symbol: {
      const SizedLayout* other = layout_of(others[0]);
      return other != nullptr ? Answer(equal_sizes(layout.sizes, other->sizes)) : std::nullopt;
    }
    default:
      return std::nullopt;
  }
}

bool holds_residual(const Value& value) {
  return is_sequence(value) ? llvm::any_of(items_of(value), residual_of)
                            : residual_of(value) != nullptr;
}

}  // namespace

std::optional<Sizes> sizes_of(const Value& sequence) {
  if (!is_sequence(sequence)) {
    return std::nullopt;
  }
  Sizes sizes;
  for (const Value& item : items_of(sequence)) {
    const std::optional<Size> size = size_of(item);
    if (!size) {
      return std::nullopt;
    }
    sizes.push_back(*size);
  }
  return sizes;
}

std::optional<Value> apply_size_rule(const ir::Node& node, llvm::ArrayRef<Value> arguments,
                                     LayoutOf layout_of) {
  if (arguments.empty() || node.outputs().size() != 1 || llvm::none_of(arguments, holds_residual)) {
    return std::nullopt;
  }
  const Symbol symbol = symbol_of(node);
  if (const SizedLayout* layout = layout_of(arguments[0])) {
    return on_tensor(symbol, *layout, arguments.drop_front(), layout_of);
  }
  if (const std::optional<Sizes> items = sizes_of(arguments[0])) {
    const bool is_mixed = arguments.size() == 2 && is_sequence(arguments[1]) &&
                          arguments[1].kind() != arguments[0].kind();
    return is_mixed ? std::nullopt : on_list(symbol, *items, arguments.drop_front());
  }

  Sizes ints;
  for (const Value& argument : arguments) {
    const std::optional<Size> size = size_of(argument);
    if (!size) {
      return std::nullopt;
    }
    ints.push_back(*size);
  }
  // An int that is passed as a float gives a float.
  return ints.empty() || node.output()->type.is(ir::TypeKind::Float) ? std::nullopt
                                                                     : on_ints(symbol, ints);
}

}  // namespace taper

#include "passes/peephole_rules.h"

#include "passes/pipeline.h"

namespace taper::passes {
namespace {

using ir::TypeKind;

Pattern variable(std::size_t index) {
  Pattern pattern(Pattern::Kind::Variable);
  pattern.variable = index;
  return pattern;
}

// `op("aten::add")(x, 0)` is a pattern.
struct PatternOperator {
  std::string_view name;

  template <typename... Operands>
  Pattern operator()(const Operands&... operands) const {
    Pattern pattern(Pattern::Kind::Operator);
    pattern.name = name;
    pattern.symbol = symbol_named(name);
    pattern.operands = {Pattern(operands)...};
    return pattern;
  }
};

PatternOperator op(std::string_view name) {
  return {name};
}

// Every condition is about the first variable, `x`.
const ir::Value* x_of(const Match& match) {
  return match.variables.front();
}

bool is_bool(const Match& match) {
  return x_of(match)->type.is(TypeKind::Bool);
}

bool is_int(const Match& match) {
  return x_of(match)->type.is(TypeKind::Int);
}

bool is_float(const Match& match) {
  return x_of(match)->type.is(TypeKind::Float);
}

// Complex numbers are left alone, since an infinite part times the other's zero is NaN.
bool is_real(const Match& match) {
  return is_int(match) || is_float(match);
}

bool are_ints(const Match& match) {
  return is_int(match) && match.variables[1]->type.is(TypeKind::Int);
}

bool is_int_in_constant_tensor(const Match& match) {
  return is_int(match) && !match.aliases().may_change(match.node.input(0));
}

// Whether `x` has one layout throughout, as has what the pattern makes of it on the way.
bool keeps_layout(const Match& match) {
  return x_of(match)->type.is(TypeKind::Tensor) &&
         !match.aliases().may_change_metadata(x_of(match)) &&
         !match.aliases().may_change_metadata(match.node.input(0));
}

// Whether the result is a view that nothing can tell from `x`.
bool is_same_view(const Match& match) {
  const ir::Value* result = match.node.output();
  return result->type.facts().layout() && result->type == x_of(match)->type &&
         keeps_layout(match) && !match.aliases().is_exposed(result);
}

// Whether the result is a copy that nothing can tell from `x`.
bool is_same_copy(const Match& match) {
  return is_same_view(match) && !match.aliases().may_change(x_of(match)) &&
         !match.aliases().may_change(match.node.input(0)) &&
         !match.aliases().may_change(match.node.output()) &&
         !match.aliases().needs_its_offset(match.node.output());
}

bool is_same_real_copy(const Match& match) {
  return is_same_copy(match) && category_of(*x_of(match)->type.facts().dtype) != Category::Complex;
}

// The second operand is a tensor, which must still hold the number that it was made from.
bool is_same_copy_by_constant(const Match& match) {
  const ir::Value* factor = match.node.input(1);
  return is_same_copy(match) && !match.aliases().may_change(factor) &&
         !match.aliases().may_change(factor->node()->input(0));
}

std::vector<Rule> number_rules() {
  const Pattern x = variable(0);
  const Pattern y = variable(1);
  const auto add = op("aten::add");
  const auto sub = op("aten::sub");
  const auto mul = op("aten::mul");
  const auto neg = op("aten::neg");
  const auto eq = op("aten::eq");
  const auto ne = op("aten::ne");
  const auto negation = op("aten::__not__");
  return {
      {"add-zero", add(x, 0), x, is_int},  // -0.0 + 0 is +0.0, so not for floats.
      {"add-zero", add(0, x), x, is_int},
      {"subtract-zero", sub(x, 0), x, is_real},
      {"subtract-self", sub(x, x), 0, is_int},
      {"multiply-by-zero", mul(x, 0), 0, is_int},
      {"multiply-by-zero", mul(0, x), 0, is_int},
      {"multiply-by-one", mul(x, 1), x, is_real},
      {"multiply-by-one", mul(1, x), x, is_real},
      {"divide-by-one", op("aten::div")(x, 1), x, is_float},
      {"divide-by-one", op("aten::floordiv")(x, 1), x, is_int},
      {"double-negation", neg(neg(x)), x, is_real},
      {"double-not", negation(negation(x)), x, is_bool},
      {"negated-comparison", negation(eq(x, y)), op("aten::ne.int")(x, y), are_ints},
      {"negated-comparison", negation(ne(x, y)), op("aten::eq.int")(x, y), are_ints},
      {"negated-comparison", negation(op("aten::lt")(x, y)), op("aten::ge.int")(x, y), are_ints},
      {"negated-comparison", negation(op("aten::le")(x, y)), op("aten::gt.int")(x, y), are_ints},
      {"negated-comparison", negation(op("aten::gt")(x, y)), op("aten::le.int")(x, y), are_ints},
      {"negated-comparison", negation(op("aten::ge")(x, y)), op("aten::lt.int")(x, y), are_ints},
      {"compare-self", eq(x, x), true, is_int},  // NaN differs from itself.
      {"compare-self", ne(x, x), false, is_int},
      {"compare-with-bool", eq(x, true), x, is_bool},
      {"compare-with-bool", ne(x, false), x, is_bool},
      {"number-round-trip", op("aten::Int")(op("prim::NumToTensor")(x)), x,
       is_int_in_constant_tensor},
  };
}

std::vector<Rule> tensor_rules() {
  const Pattern x = variable(0);
  const Pattern a = variable(1);
  const Pattern b = variable(2);
  const Pattern size = variable(3);
  const Pattern stride = variable(4);
  const Pattern offset = variable(5);
  const auto view = op("prims::view");
  const Pattern one = op("prims::convert")(op("prims::number")(1), a);
  return {
      {"multiply-by-one", op("aten::mul")(x, 1), x, is_same_real_copy},
      {"multiply-by-one", op("prims::mul")(x, one), x, is_same_copy_by_constant},
      {"divide-by-one", op("aten::div")(x, 1), x, is_same_real_copy},
      {"divide-by-one", op("prims::div")(x, one), x, is_same_copy_by_constant},
      {"double-negation", op("aten::neg")(op("aten::neg")(x)), x, is_same_copy},
      {"double-negation", op("prims::neg")(op("prims::neg")(x)), x, is_same_copy},
      {"redundant-copy", op("aten::clone")(x, a), x, is_same_copy},
      {"redundant-copy", op("prims::convert")(x, a), x, is_same_copy},
      {"redundant-copy", op("prims::contiguous")(x), x, is_same_copy},
      {"length-of-shape", op("aten::len")(op("aten::size")(x)), op("aten::dim")(x), keeps_layout},
      {"double-transpose", op("aten::t")(op("aten::t")(x)), x, is_same_view},
      {"view-of-view", view(view(x, a, b, 0), size, stride, offset), view(x, size, stride, offset),
       keeps_layout},
      {"redundant-view", view(x, size, stride, 0), x, is_same_view},
  };
}

}  // namespace

llvm::ArrayRef<Rule> all_rules() {
  static const std::vector<Rule> rules = [] {
    std::vector<Rule> rows = number_rules();
    llvm::append_range(rows, tensor_rules());
    return rows;
  }();
  return rules;
}

std::vector<std::string_view> peephole_rules() {
  std::vector<std::string_view> names;
  for (const Rule& rule : all_rules()) {
    if (!llvm::is_contained(names, rule.name)) {
      names.push_back(rule.name);
    }
  }
  return names;
}

}  // namespace taper::passes

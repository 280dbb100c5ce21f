#include "runtime/shortcut.h"

#include <array>

#include "builtins/operator.h"

namespace taper {
namespace {

struct ShortcutRow {
  Symbol symbol;
  Instruction::Operation on_ints;
  Instruction::Operation on_floats;
  bool takes_mixed;  // Comparing an int with a float is exact, so it is no matter of converting.
  bool swaps = false;
};

constexpr auto shortcut_rows = [] {
  using enum Instruction::Operation;
  return std::to_array<ShortcutRow>({
      {"aten::add"_symbol, AddInts, Add, true},
      {"aten::sub"_symbol, SubtractInts, Subtract, true},
      {"aten::mul"_symbol, MultiplyInts, Multiply, true},
      {"aten::div"_symbol, Host, Divide, true},
      {"aten::floordiv"_symbol, DivideInts, Host, false},
      {"aten::remainder"_symbol, ReduceInts, Host, false},
      {"aten::eq"_symbol, IntsEqual, Host, false},
      {"aten::ne"_symbol, IntsDiffer, Host, false},
      {"aten::lt"_symbol, IntLess, Less, false},
      {"aten::le"_symbol, IntAtMost, AtMost, false},
      {"aten::gt"_symbol, IntLess, Less, false, true},
      {"aten::ge"_symbol, IntAtMost, AtMost, false, true},
      {"aten::Float"_symbol, ToFloat, Host, false},
      {"aten::neg"_symbol, Host, Negate, false},
      {"aten::sqrt"_symbol, Host, SquareRoot, false},
      {"aten::fabs"_symbol, Host, Magnitude, false},
      {"aten::abs"_symbol, Host, Magnitude, false},
      {"aten::floor"_symbol, Host, Floor, false},
  });
}();

}  // namespace

Instruction host_instruction(const Site& site) {
  const ir::Node& node = *site.node;
  Instruction instruction{.operation = Instruction::Operation::Host, .site = &site};
  const auto* row = llvm::find_if(shortcut_rows,
                                  [&](const auto& each) { return each.symbol == symbol_of(node); });
  if (row == shortcut_rows.end() || node.inputs().size() > 2) {
    return instruction;
  }
  const auto count = [&](ir::TypeKind kind) {
    return llvm::count_if(node.schema->parameters,
                          [&](const auto& each) { return each.type.is(kind); });
  };
  const auto ints = count(ir::TypeKind::Int);
  const auto floats = count(ir::TypeKind::Float);
  if (ints + floats != std::ssize(node.inputs()) || (ints > 0 && floats > 0 && !row->takes_mixed)) {
    return instruction;
  }

  instruction.operation = floats == 0 ? row->on_ints : row->on_floats;
  instruction.left = row->swaps ? site.arguments.back() : site.arguments.front();
  instruction.right = row->swaps ? site.arguments.front() : site.arguments.back();
  instruction.result = site.results.front();
  return instruction;
}

}  // namespace taper

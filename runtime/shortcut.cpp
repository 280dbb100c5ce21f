#include "runtime/shortcut.h"

#include <array>

namespace taper {
namespace {

struct ShortcutRow {
  std::string_view name;
  Instruction::Operation on_ints;
  Instruction::Operation on_floats;
  bool takes_mixed;  // Comparing an int with a float is exact, so it is no matter of converting.
  bool swaps = false;
};

constexpr auto shortcut_rows = [] {
  using enum Instruction::Operation;
  return std::to_array<ShortcutRow>({
      {"aten::add", AddInts, Add, true},
      {"aten::sub", SubtractInts, Subtract, true},
      {"aten::mul", MultiplyInts, Multiply, true},
      {"aten::div", Host, Divide, true},
      {"aten::floordiv", DivideInts, Host, false},
      {"aten::remainder", ReduceInts, Host, false},
      {"aten::eq", IntsEqual, Host, false},
      {"aten::ne", IntsDiffer, Host, false},
      {"aten::lt", IntLess, Less, false},
      {"aten::le", IntAtMost, AtMost, false},
      {"aten::gt", IntLess, Less, false, true},
      {"aten::ge", IntAtMost, AtMost, false, true},
      {"aten::Float", ToFloat, Host, false},
      {"aten::neg", Host, Negate, false},
      {"aten::sqrt", Host, SquareRoot, false},
      {"aten::fabs", Host, Magnitude, false},
      {"aten::abs", Host, Magnitude, false},
      {"aten::floor", Host, Floor, false},
  });
}();

}  // namespace

Instruction host_instruction(const Site& site) {
  const ir::Node& node = *site.node;
  Instruction instruction{.operation = Instruction::Operation::Host, .site = &site};
  const auto* row =
      llvm::find_if(shortcut_rows, [&](const auto& each) { return each.name == node.name(); });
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

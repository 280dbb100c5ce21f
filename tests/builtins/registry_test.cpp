#include "builtins/registry.h"

#include <set>
#include <sstream>

#include <gmock/gmock.h>

#include "builtins/builtin_table.h"
#include "builtins/host/families.h"
#include "core/file.h"

namespace taper {
namespace {

TEST(OperatorRegistry, FindsAndSpellsEverySchemaOfTheTable) {
  const OperatorRegistry operators;
  std::istringstream table(read_file(TAPER_SOURCE_DIR "/builtins/aten_schemas.txt"));
  for (std::string line; std::getline(table, line);) {
    if (!line.starts_with('#')) {
      const Operator* op = operators.find(line.substr(0, line.find('(')));
      ASSERT_NE(op, nullptr) << line;
      EXPECT_EQ(
          to_string(*op) + (op->is_random ? "  # random" : "") + (op->is_core ? "  # core" : ""),
          line);
    }
  }
}

TEST(OperatorRegistry, KeepsEveryHostOperator) {
  const OperatorRegistry operators;
  for (const auto family : host::families) {
    for (const host::Row& row : family()) {
      const Operator* op = operators.find(row.schema.substr(0, row.schema.find('(')));
      ASSERT_NE(op, nullptr) << row.schema;
      EXPECT_EQ(to_string(*op), to_string(ir::parse_schema(row.schema)));
      EXPECT_EQ(op->host.run, row.run) << row.schema;
    }
  }
}

TEST(OperatorRegistry, GivesEachOverloadItsOwnName) {
  const OperatorRegistry operators;
  std::set<std::string> seen;
  for (const std::string& name : operators.names()) {
    for (const Operator* op : operators.overloads(name)) {
      EXPECT_TRUE(seen.insert(op->qualified_name()).second) << op->qualified_name();
    }
  }
}

TEST(OperatorRegistry, GivesEachNameItsOwnSymbol) {
  std::set<Symbol> seen = {Symbol{}};
  for (const std::string& name : OperatorRegistry().names()) {
    EXPECT_TRUE(seen.insert(symbol_named(name)).second) << name;
  }
}

TEST(OperatorRegistry, FindsNothingForPartOfAName) {
  const OperatorRegistry operators;
  for (const char* name : {"", "a", "aten::", "aten::ad", "aten::add.Tenso", "zzz", "aten::add("}) {
    EXPECT_EQ(operators.find(name), nullptr) << name;
    EXPECT_THAT(operators.overloads(name), testing::IsEmpty()) << name;
  }
  EXPECT_EQ(operators.find("aten::sqrt.default"), operators.overloads("aten::sqrt").front());
}

TEST(BuiltinTable, ResolvesByRowAndByRule) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"len", "aten::len"},
      {"math.remainder", "aten::mathremainder"},
      {"torch.var", "aten::var"},
      {"torch._VF.stft", "aten::stft"},
      {"torch.fft.rfft", "aten::fft_rfft"},
      {"torch._C._linalg.linalg_solve", "aten::linalg_solve"},
      {"torch.sparse.mm", "aten::_sparse_mm"},
      {"torch._segment_reduce", "aten::segment_reduce"},
      {"torch.ops.aten.mul.Tensor", "aten::mul.Tensor"},
      {"torch.ops.prims.iota", "prims::iota"},
      {"torch.stft", ""},
      {"torch.no_grad", ""},
      {"torch._C._fft.add", ""},
      {"torch.ops.aten.mul.Missing", ""},
      {"math.relu", ""},
  };
  const OperatorRegistry operators;
  for (const auto& [dotted_name, expected] : cases) {
    EXPECT_EQ(BuiltinTable().find(dotted_name, operators).value_or(""), expected) << dotted_name;
  }
}

TEST(BuiltinTable, ListsWhatItFindsAndOnlyRealOperators) {
  const OperatorRegistry operators;
  BuiltinTable table;
  table.add("math.sqrt", "aten::exp");
  table.add("math.sqrt", "aten::rsqrt");
  EXPECT_EQ(table.find("math.sqrt", operators), "aten::rsqrt");

  for (const auto& [dotted_name, name] : table.rows(operators)) {
    EXPECT_EQ(table.find(dotted_name, operators), name) << dotted_name;
    EXPECT_FALSE(operators.overloads(name).empty()) << dotted_name;
  }
}

}  // namespace
}  // namespace taper

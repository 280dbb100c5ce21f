#include <random>

#include <gmock/gmock.h>
#include <llvm/ADT/StringRef.h>

#include "builtins/registry.h"
#include "core/error.h"
#include "core/file.h"
#include "ir/builder.h"
#include "ir/parser.h"
#include "ir/printer.h"
#include "ir/verifier.h"

namespace taper::ir {
namespace {

class IrText : public testing::Test {
 protected:
  std::string reprint(const std::string& text) const {
    const FindOverloads operators = overloads_in(registry_);
    return print(
        parse(std::make_shared<const Source>("a.ir", text), operators).functions.front()->graph(),
        operators);
  }

  static std::string repeated(std::string_view text, int count) {
    std::string result;
    while (count-- > 0) {
      result += text;
    }
    return result;
  }

  static auto throws_error(const std::string& text) {
    return testing::ThrowsMessage<Error>(testing::HasSubstr(text));
  }

 private:
  OperatorRegistry registry_;
};

TEST_F(IrText, ReadsAByteOrderMarkAndWindowsLineEnds) {
  EXPECT_EQ(reprint("\xEF\xBB\xBFgraph(%n : int): # note\r\n\treturn (%n)"),
            "graph(%n : int):\n  return (%n)\n");
}

TEST_F(IrText, GivesEachValueItsOwnName) {
  Graph graph;
  for (const char* hint : {"x", "x", "", "x.1", "2", "a b"}) {
    graph.body().add_input(TypeKind::Int)->name = hint;
  }
  graph.body().add_output(graph.body().input(4));

  const std::string text = print(graph);
  EXPECT_EQ(text,
            "graph(%x : int,\n      %x.1 : int,\n      %2 : int,\n      %x.2 : int,\n"
            "      %4 : int,\n      %a_b : int):\n  return (%4)\n");
  EXPECT_EQ(reprint(text), text);
}

TEST_F(IrText, RefusesDeepNesting) {
  constexpr int depth = 100'000;
  for (const std::string& text : {
           "graph(%x : " + repeated("(", depth),
           "graph(%x : int" + repeated("[]", depth),
           "graph(): %0 : Any = prim::Constant[value=" + repeated("[", depth),
           "graph(%b : bool):" + repeated(" = prim::If(%b) block0():", depth),
       }) {
    EXPECT_THAT([&] { reprint(text); }, throws_error("nested more than"));
  }
}

TEST_F(IrText, RefusesALongChainOfCalls) {
  std::string text;
  for (int index = 0; index < 2000; ++index) {
    text += fmt::format(
        "graph(): %f : Function = prim::Constant[name=\"f{0}\"]()\n"
        "%0 : NoneType = prim::CallFunction(%f) return (%0) with f{0} = ",
        index);
  }
  EXPECT_THAT([&] { reprint(text + "graph(): return ()"); }, throws_error("nested more than"));
}

TEST_F(IrText, DamagedTextGetsALocatedErrorOrSurvivesTheRoundTrip) {
  const std::string samples = read_file(TAPER_SOURCE_DIR "/tests/ir/round_trip.test");
  llvm::SmallVector<llvm::StringRef> graphs;
  llvm::StringRef(samples).split(graphs, "# -----");

  std::mt19937 random(1);
  int accepted = 0;
  for (int trial = 0; trial < 4000; ++trial) {
    std::string text = graphs[random() % graphs.size()].str();
    const std::string piece = text.substr(random() % text.size(), random() % 4);
    const std::size_t position = random() % text.size();
    text.replace(position, random() % 4, piece);

    std::string printed;
    try {
      printed = reprint(text);
    } catch (const Error& error) {
      ASSERT_GT(error.line(), 0) << error.what() << "\n" << text;
      continue;
    }
    ASSERT_EQ(reprint(printed), printed);
    ++accepted;
  }
  EXPECT_GT(accepted, 100);
}

TEST_F(IrText, VerifierFindsAUseBeforeItsDefinition) {
  Graph graph;
  Builder builder(graph.body());
  Value* item = builder.constant(1);
  Value* tuple = builder.tuple({item});
  graph.body().add_output(tuple);
  EXPECT_NO_THROW(verify(graph));

  tuple->node()->move_before(*item->node());
  EXPECT_THAT([&] { verify(graph); }, throws_error("is not defined before it"));
}

}  // namespace
}  // namespace taper::ir

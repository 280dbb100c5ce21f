// Graphs and passes, as a host uses them.

#include "tests/harness/embedding.h"

namespace taper {
namespace {

void negate_result(const Graph& graph) {
  graph.set_output(graph.apply("aten::neg", {graph.output()}));
}

TEST(GraphHandle, IsBuiltPrintedReadAndCompiled) {
  const Library library;
  const Graph graph(library);
  const Graph::Value x = graph.add_input("x", "Tensor");
  graph.set_output(graph.apply("aten::add", {x, x}, {{"alpha", graph.constant(3)}}));
  graph.verify();
  EXPECT_THAT(floats_of(library.compile(graph)(float_vector({1, 2}))), ElementsAre(4, 8));

  const Graph again = Graph::parse(library, graph.to_string());
  EXPECT_EQ(again.to_string(), graph.to_string());
  EXPECT_EQ(again.output().node()->name(), "aten::add");
  EXPECT_EQ(again.inputs()[0].users().size(), 2);
  EXPECT_EQ(again.output().node()->inputs()[2].constant()->to_int(), 3);
  EXPECT_THAT(floats_of(library.compile(graph.to_string()).function()(float_vector({1}))),
              ElementsAre(4));
}

TEST(GraphHandle, RefusesHandlesThatAreStaleOrForeign) {
  const Library library;
  const Graph graph(library);
  const Graph::Value x = graph.add_input("x", "Tensor");
  const Graph::Value negated = graph.apply("aten::neg", {x});
  const Graph::Node node = *negated.node();
  graph.set_output(negated);
  EXPECT_THROW(node.erase(), Error);
  graph.set_output(x);
  node.erase();
  EXPECT_THROW(node.name(), Error);
  EXPECT_THROW(graph.set_output(negated), Error);
  EXPECT_THROW(Graph(library).set_output(x), Error);
}

TEST(UserPass, AppliesToCallsWhileItsHandleLives) {
  Library library;
  Registration pass = library.register_pass("negate", PassStage::BeforeSpecializing, negate_result);
  EXPECT_THAT(evaluate_on_x(library, "x + 1"), ElementsAre(0, -3));
  pass.destroy();
  EXPECT_THAT(evaluate_on_x(library, "x + 1"), ElementsAre(0, 3));
}

TEST(UserPass, SeesPrimitivesAfterSpecializing) {
  Library library;
  const Registration pass =
      library.register_pass("add-as-sub", PassStage::AfterSpecializing, [](const Graph& graph) {
        for (const Graph::Node& node : graph.nodes()) {
          if (node.name() == "prims::add") {
            graph.insert_before(node);
            node.outputs()[0].replace_with(graph.apply("prims::sub", node.inputs()));
          }
        }
      });
  EXPECT_THAT(evaluate_on_x(library, "x + 1"), ElementsAre(-2, 1));
}

TEST(UserPass, IsNamedIfItBreaksTheGraph) {
  Library library;
  const Registration pass =
      library.register_pass("too-early", PassStage::BeforeSpecializing, [](const Graph& graph) {
        graph.insert_before(graph.nodes().front());
        negate_result(graph);
      });
  EXPECT_THAT(report_of([&] { evaluate_on_x(library, "x + 1"); }), HasSubstr("too-early"));
}

TEST(KernelForBuiltIn, ReplacesIt) {
  Library library;
  const Registration kernel = library.register_kernel(
      "aten::relu", Device::CPU, [](const Tensor& /*x*/) { return float_vector({7, 8}); });
  EXPECT_THAT(evaluate_on_x(library, "x.relu() + 1"), ElementsAre(8, 9));
}

}  // namespace
}  // namespace taper

// A plugin whose pass replaces `x * sigmoid(x)` by `silu(x)`.
//
//   c++ -std=c++20 -shared -fPIC silu.cpp -o silu.so -ltaper
//   taper-opt model.py --load-pass-plugin ./silu.so --fuse-silu --dce

#include <taper/taper.h>

namespace {

void fuse_silu(const taper::Graph& graph) {
  for (const taper::Graph::Node& node : graph.nodes()) {
    if (node.name() != "aten::mul" || node.overload() != "Tensor") {
      continue;
    }
    const taper::Graph::Value x = node.inputs()[0];
    const taper::Graph::Value gate = node.inputs()[1];
    if (gate.node() && gate.node()->name() == "aten::sigmoid" && gate.node()->inputs()[0] == x &&
        !x.may_change() && !gate.may_change()) {
      graph.insert_before(node);
      node.outputs()[0].replace_with(graph.apply("aten::silu", {x}));
    }
  }
}

}  // namespace

void taper_plugin(taper::Library& library) {
  library.register_pass("fuse-silu", taper::PassStage::BeforeSpecializing, fuse_silu).release();
}

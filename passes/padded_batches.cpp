// `nn.TransformerEncoder` turns a padded batch into a nested tensor, runs its layers on that, and
// pads the result with zeros. Here the batch stays padded, and a mask goes along with it. Any other
// use of such a batch raises an error.

#include <array>

#include <fmt/core.h>

#include "passes/editing.h"
#include "passes/passes.h"

namespace taper::passes {
namespace {

constexpr std::array same_for_any_batch = {"aten::dim"_symbol, "prim::dtype"_symbol,
                                           "prim::device"_symbol, "prim::requires_grad"_symbol,
                                           "aten::is_floating_point"_symbol};

// Its default overload, and not the one with `out`.
bool is_plain_call(const ir::Node& node, Symbol symbol) {
  return symbol_of(node) == symbol && node.schema->overload.empty();
}

class PaddedBatches {
 public:
  explicit PaddedBatches(const Scripts& scripts) : scripts_(scripts) {}

  void rewrite(ir::Block& block) {
    for (ir::Node& node : llvm::make_early_inc_range(block)) {
      for (ir::Block* inner : node.blocks()) {
        rewrite(*inner);
      }
      rewrite(node);
    }
    if (block.owner() == nullptr || block.owner()->kind != ir::NodeKind::If) {
      require_plain(block.return_node(), "returning");
    }
  }

 private:
  void rewrite(ir::Node& node) {
    ir::Value* padding = node.inputs().empty() ? nullptr : paddings_.lookup(node.input(0));
    if (is_plain_call(node, "aten::_nested_tensor_from_mask"_symbol)) {
      ir::Value* made = call(node, "padding_of", node.inputs());
      ir::Value* batch = call(node, "fill", {node.input(0), made, ir::Builder(node).constant(0.0)});
      paddings_[batch] = made;
      replace_node(node, batch);
    } else if (node.kind == ir::NodeKind::If) {
      join_arms(node);
    } else if (node.kind == ir::NodeKind::TupleConstruct && node.output()->uses().empty()) {
      node.erase();  // What `a, b = x, y` leaves behind.
    } else if (padding == nullptr || !follow(node, padding)) {
      require_plain(node, node.name());
    }
  }

  // False unless the node may take a padded batch first.
  bool follow(ir::Node& node, ir::Value* padding) {
    if (node.kind == ir::NodeKind::Cast) {
      paddings_[node.output()] = padding;
    } else if (is_plain_call(node, "aten::_transformer_encoder_layer_fwd"_symbol)) {
      const std::size_t first = node.inputs().size() - 2;
      ir::Value* masks =
          call(node, "layer_mask", {padding, node.input(first), node.input(first + 1)});
      for (const auto [index, part] : llvm::enumerate(ir::Builder(node).unpack_tuple(masks))) {
        node.set_input(first + index, part);
      }
      paddings_[node.output()] = padding;
    } else if (is_plain_call(node, "aten::to_padded_tensor"_symbol)) {
      replace_node(node, call(node, "pad", {node.input(0), padding, node.input(1), node.input(2)}));
    } else if (symbol_of(node) == "prim::is_nested"_symbol) {
      replace_node(node, call(node, "is_nested", padding));
    } else {
      return llvm::is_contained(same_for_any_batch, symbol_of(node));
    }
    return true;
  }

  void join_arms(ir::Node& branch) {
    for (const auto [index, output] : llvm::enumerate(llvm::to_vector(branch.outputs()))) {
      const std::array given = {paddings_.lookup(branch.block(0).output(index)),
                                paddings_.lookup(branch.block(1).output(index))};
      if (given[0] == nullptr && given[1] == nullptr) {
        continue;
      }
      for (const auto [block, padding] : llvm::zip(branch.blocks(), given)) {
        block->add_output(padding != nullptr ? padding : ir::Builder(*block).constant({}));
      }
      paddings_[output] = branch.add_output(ir::Type::optional(ir::TypeKind::Tensor));
    }
  }

  void require_plain(ir::Node& user, std::string_view what) {
    for (const ir::Value* input : user.inputs()) {
      if (ir::Value* padding = paddings_.lookup(input)) {
        call(user, "require_plain", {padding, ir::Builder(user).constant(std::string(what))});
      }
    }
  }

  ir::Value* call(ir::Node& before, std::string_view name, llvm::ArrayRef<ir::Value*> arguments) {
    const ir::Function& function =
        *scripts_.functions(fmt::format("taper.padded.{}", name)).front();
    const auto site = std::make_shared<const CallSite>(CallSite{before.location});
    return ir::Builder(before).copy_body(function.graph().body(), arguments, site).front();
  }

  const Scripts& scripts_;
  /// For each tensor that may stand for a nested one, an `Optional[Tensor]`: where it is padding.
  ir::ValueMap paddings_;
};

}  // namespace

void keep_batches_padded(ir::Graph& graph, const Options& options) {
  PaddedBatches(options.environment.scripts).rewrite(graph.body());
}

}  // namespace taper::passes

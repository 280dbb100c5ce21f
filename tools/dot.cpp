#include "tools/dot.h"

#include <fmt/core.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/JSON.h>

#include "core/format.h"
#include "core/stack.h"
#include "ir/function.h"
#include "ir/literal.h"
#include "ir/type_text.h"

namespace taper::tools {
namespace {

std::string dot_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char character :
       llvm::json::isUTF8(text) ? std::string(text) : llvm::json::fixUTF8(text)) {
    switch (character) {
      case '\n':
        quoted += "\\n";
        break;
      case '&':  // Graphviz expands HTML's entities in any label.
        quoted += "&amp;";
        break;
      case '"':
      case '\\':
        quoted += {'\\', character};
        break;
      default:
        quoted += llvm::isPrint(character) || !llvm::isASCII(character)
                      ? std::string(1, character)
                      : fmt::format("\\\\x{:02x}", static_cast<int>(character));
    }
  }
  return quoted + '"';
}

std::string label_of(const ir::Node& node) {
  constexpr std::size_t max_literal = 40;
  if (node.kind == ir::NodeKind::Constant) {
    const std::string literal =
        node.constant.kind() == Value::Kind::String
            ? quote(node.constant.to_string())
            : ir::print_literal(node.constant, ir::TypeKind::Any, ir::abridged);
    std::size_t length = max_literal;
    while (length < literal.size() && (literal[length] & 0xC0) == 0x80) {
      ++length;  // To the end of the character.
    }
    return length < literal.size() ? literal.substr(0, length) + "..." : literal;
  }
  const std::string& detail = node.callee != nullptr ? node.callee->name() : node.attribute;
  return fmt::format("{}{}{}", node.name(), detail.empty() ? "" : "\n", detail);
}

class Drawing {
 public:
  std::string draw(const ir::Graph& graph) && {
    draw_block(graph.body());
    connect(graph.body().outputs(), add_box("return", "ellipse"));
    return fmt::format("digraph taper {{\n{}{}}}\n", boxes_, edges_);
  }

 private:
  void draw_block(const ir::Block& block) {
    check_stack();
    for (const ir::Value* input : block.inputs()) {
      if (!producers_.contains(input)) {
        const std::string type = ir::print_type(input->type);
        producers_[input] = add_box(fmt::format("{} : {}", input->name, type), "ellipse");
      }
    }
    for (const ir::Node& node : block) {
      if (node.kind == ir::NodeKind::FusionGroup) {
        draw_fusion_group(node);
      } else {
        draw_node(node);
      }
    }
  }

  void draw_node(const ir::Node& node) {
    const int box = add_box(label_of(node), node.kind == ir::NodeKind::Constant ? "plain" : "box");
    connect(node.inputs(), box);
    for (const auto& [index, block] : llvm::enumerate(node.blocks())) {
      draw_cluster(*block, fmt::format("{} block{}", node.name(), index), "dashed");
      connect(block->outputs(), box);
    }
    for (const ir::Value* output : node.outputs()) {
      producers_[output] = box;
    }
  }

  // A group has no box of its own: edges go straight to the nodes in it.
  void draw_fusion_group(const ir::Node& group) {
    const auto forward = [&](llvm::ArrayRef<ir::Value*> from, llvm::ArrayRef<ir::Value*> to) {
      for (const auto& [source, target] : llvm::zip_equal(from, to)) {
        producers_.try_emplace(target, producers_.lookup(source));
      }
    };
    forward(group.inputs(), group.block().inputs());
    draw_cluster(group.block(), group.name(), "filled");
    forward(group.block().outputs(), group.outputs());
  }

  void draw_cluster(const ir::Block& block, std::string_view label, std::string_view style) {
    boxes_ += fmt::format("  subgraph cluster_{} {{\n  label={}; style={};\n", next_id_++,
                          dot_string(label), style);
    draw_block(block);
    boxes_ += "  }\n";
  }

  int add_box(std::string_view label, std::string_view shape) {
    boxes_ += fmt::format("  n{} [label={}, shape={}];\n", next_id_, dot_string(label), shape);
    return next_id_++;
  }

  void connect(llvm::ArrayRef<ir::Value*> values, int box) {
    for (const ir::Value* value : values) {
      edges_ += fmt::format("  n{} -> n{};\n", producers_.lookup(value), box);
    }
  }

  // An edge that is written inside a cluster would pull both of its ends in.
  std::string boxes_;
  std::string edges_;
  llvm::DenseMap<const ir::Value*, int> producers_;
  int next_id_ = 0;
};

}  // namespace

std::string draw_graph(const ir::Graph& graph) {
  return Drawing().draw(graph);
}

}  // namespace taper::tools

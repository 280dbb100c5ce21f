// Applies the table of peephole rules to each node in turn.

#include <optional>

#include "core/same_constant.h"
#include "core/stack.h"
#include "passes/editing.h"
#include "passes/equivalence.h"
#include "passes/passes.h"
#include "passes/peephole_rules.h"

namespace taper::passes {
namespace {

// The literal 0 fits 0 and 0.0, but not -0.0.
bool fits_literal(const Value& literal, const Value* constant) {
  if (constant == nullptr) {
    return false;
  }
  const bool is_float = constant->kind() == Value::Kind::Float;
  return is_same_constant(is_float ? Value(literal.to_float()) : literal, *constant);
}

bool fits(const Pattern& pattern, const ir::Node& node, Match& match);

bool fits(const Pattern& pattern, ir::Value* value, Match& match) {
  if (pattern.kind == Pattern::Kind::Literal) {
    return fits_literal(pattern.literal, ir::constant_of(value));
  }
  if (pattern.kind == Pattern::Kind::Operator) {
    return value->node() != nullptr && fits(pattern, *value->node(), match);
  }
  ir::Value*& bound = match.variables[pattern.variable];
  bound = bound != nullptr ? bound : value;
  return bound == value;
}

bool fits(const Pattern& pattern, const ir::Node& node, Match& match) {
  return symbol_of(node) == pattern.symbol && node.outputs().size() == 1 &&
         std::ranges::equal(
             pattern.operands, node.inputs(),
             [&](const Pattern& operand, ir::Value* input) { return fits(operand, input, match); });
}

// The node keeps its output, which the alias analysis already knows.
void reapply(ir::Node& node, const Operator& op, llvm::ArrayRef<Pattern> operands,
             const Match& match) {
  node.schema = &op;
  node.remove_inputs_from(0);
  for (const Pattern& operand : operands) {
    node.add_input(match.variables[operand.variable]);
  }
}

class Rewriter {
 public:
  Rewriter(const ir::Graph& graph, const Options& options) : graph_(graph), options_(options) {}

  void rewrite(ir::Block& block) {
    check_stack();
    for (ir::Node& node : llvm::make_early_inc_range(block)) {
      for (ir::Block* inner : node.blocks()) {
        rewrite(*inner);
      }
      if (node.kind == ir::NodeKind::Operator) {
        rewrite(node);
      }
    }
  }

 private:
  void rewrite(ir::Node& node) {
    const auto aliases = [&]() -> const AliasAnalysis& {
      return aliases_ ? *aliases_ : aliases_.emplace(graph_);
    };
    for (const Rule& rule : all_rules()) {
      Match match{node, aliases};
      if (fits(rule.pattern, node, match) && rule.is_exact(match) &&
          !llvm::is_contained(options_.disabled_rules, rule.name)) {
        replace(node, rule.replacement, match);
      }
      if (node.parent() == nullptr) {
        return;
      }
    }
  }

  void replace(ir::Node& node, const Pattern& replacement, const Match& match) const {
    const ir::Type& type = node.output()->type;
    switch (replacement.kind) {
      case Pattern::Kind::Variable:
        if (ir::Value* value = match.variables[replacement.variable]; value->type == type) {
          replace_node(node, value);
        }
        break;
      case Pattern::Kind::Literal:
        if (ir::type_of(replacement.literal) == type) {
          replace_node(node, ir::Builder(node).constant(replacement.literal));
        }
        break;
      case Pattern::Kind::Operator:
        if (const Operator* op = options_.environment.operators.find(replacement.name)) {
          reapply(node, *op, replacement.operands, match);
        }
        break;
    }
  }

  const ir::Graph& graph_;
  const Options& options_;
  std::optional<AliasAnalysis> aliases_;  // Most graphs never need it.
};

}  // namespace

void peephole(ir::Graph& graph, const Options& options) {
  Rewriter(graph, options).rewrite(graph.body());
}

}  // namespace taper::passes

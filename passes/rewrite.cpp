#include "passes/rewrite.h"

#include <vector>

#include <llvm/ADT/DenseMap.h>

#include "builtins/effects.h"
#include "core/error.h"
#include "core/same_constant.h"
#include "core/stack.h"
#include "passes/alias_analysis.h"
#include "passes/editing.h"

namespace taper::passes {
namespace {

bool is_same_operand(const ir::Value* left, const ir::Value* right) {
  const Value* first = ir::constant_of(left);
  const Value* second = ir::constant_of(right);
  return left == right ||
         (first != nullptr && second != nullptr && is_same_constant(*first, *second));
}

// Finds the pattern that ends at one value.
struct PatternMatch {
  const AliasAnalysis& aliases;
  // For each node, how many before it have changed what gradients are taken through.
  const llvm::DenseMap<const ir::Node*, std::size_t>& epochs;
  const ir::Value* root;
  llvm::DenseMap<const ir::Value*, ir::Value*> found{};

  bool match(const ir::Value* wanted, ir::Value* value) {
    check_stack();
    if (const auto [known, is_new] = found.try_emplace(wanted, value); !is_new) {
      return is_same_operand(known->second, value);
    }
    if (ir::constant_of(wanted) != nullptr) {
      return is_same_operand(wanted, value);
    }
    // The replacement reads its operands later than the pattern did.
    if (value != root && aliases.may_change(value)) {
      return false;
    }
    if (wanted->node() == nullptr) {
      return ir::is_subtype(value->type, wanted->type);
    }

    const ir::Node& model = *wanted->node();
    const ir::Node* node = value->node();
    return node != nullptr && node->kind == model.kind &&
           epochs.lookup(node) == epochs.lookup(root->node()) &&
           (model.schema == nullptr ||
            node->schema->qualified_name() == model.schema->qualified_name()) &&
           llvm::find(node->outputs(), value) - node->outputs().begin() ==
               llvm::find(model.outputs(), wanted) - model.outputs().begin() &&
           std::ranges::equal(
               model.inputs(), node->inputs(),
               [&](const ir::Value* part, ir::Value* operand) { return match(part, operand); });
  }
};

bool may_give_its_operand(const ir::Function& function) {
  const ir::Block& body = function.graph().body();
  const AliasAnalysis aliases(function.graph());
  return llvm::any_of(body.inputs(), [&](const ir::Value* input) {
    return aliases.may_share(input, body.output());
  });
}

}  // namespace

void check_pattern(const ir::Function& pattern, const Environment& environment) {
  const ir::Block& body = pattern.graph().body();
  for (const ir::Node& node : body) {
    if (!node.blocks().empty() || writes_any_input(node) || has_effect(node, environment.scripts) ||
        node.kind > ir::NodeKind::TupleIndex) {
      fail_at(node.location, "a pattern is one expression, with no branch, write or other effect");
    }
  }
  if (body.output()->node() == nullptr || body.output()->node()->kind != ir::NodeKind::Operator) {
    fail_at(pattern.location(), "a pattern must return the result of an operator");
  }
  for (const ir::Value* input : body.inputs()) {
    if (input->uses().empty()) {
      fail_at(pattern.location(), "the pattern does not use '{}', so no match could give it",
              input->name);
    }
  }
}

bool rewrite(ir::Graph& graph, const ir::Function& pattern, const ir::Function& replacement) {
  const ir::Block& model = pattern.graph().body();
  const AliasAnalysis aliases(graph);
  const bool changes_sharing = may_give_its_operand(pattern) || may_give_its_operand(replacement);

  // All are found first, so that nothing is looked for in a replacement.
  llvm::DenseMap<const ir::Node*, std::size_t> epochs;
  std::size_t epoch = 0;
  std::vector<std::pair<ir::Value*, std::vector<ir::Value*>>> matches;
  ir::walk(graph.body(), [&](ir::Node& node) {
    epochs[&node] = epoch += has_trait(node, Trait::UsesTape) ? 1 : 0;
    for (ir::Value* root : node.outputs()) {
      PatternMatch match{aliases, epochs, root};
      if (match.match(model.output(), root) &&
          !(changes_sharing && (aliases.may_change(root) || aliases.is_exposed(root) ||
                                aliases.needs_its_offset(root)))) {
        const auto operands = llvm::map_range(
            model.inputs(), [&](const ir::Value* input) { return match.found.lookup(input); });
        matches.emplace_back(root, std::vector(operands.begin(), operands.end()));
      }
    }
  });

  // Last first, so that a match's operands are replaced after it has come to use them.
  for (const auto& [root, operands] : llvm::reverse(matches)) {
    const auto site = std::make_shared<const CallSite>(CallSite{root->node()->location});
    replace_value(
        root,
        ir::Builder(*root->node()).copy_body(replacement.graph().body(), operands, site).front());
  }
  return !matches.empty();
}

}  // namespace taper::passes

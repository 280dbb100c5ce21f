// Lowers a program to a chosen set of operators.
//
// An operator's lowering comes first, since that is written in other `aten` operators. Its
// decomposition ends in primitives, whose own lowerings lead back up to Core ATen.

#include <set>

#include <llvm/ADT/StringExtras.h>

#include "builtins/effects.h"
#include "builtins/matching.h"
#include "core/error.h"
#include "passes/editing.h"
#include "passes/passes.h"
#include "trace/specialize.h"

namespace taper::passes {
namespace {

bool is_in_set(const Operator& op, const Options& options) {
  if (op.host) {
    return !op.name.starts_with("prims::");
  }
  return (op.is_core && llvm::is_contained(options.lower_to, "core")) ||
         names_operator(options.lower_to, op) || names_operator(options.keep, op);
}

std::vector<ir::Node*> nodes_outside_set(ir::Graph& graph, const Options& options) {
  std::vector<ir::Node*> nodes;
  ir::walk(graph.body(), [&](ir::Node& node) {
    if (node.kind == ir::NodeKind::Operator && !is_in_set(operator_of(node), options)) {
      nodes.push_back(&node);
    }
  });
  return nodes;
}

bool gives_new_tensor(const ir::Node& node) {
  return is_tensor_operator(node) &&
         llvm::none_of(node.schema->results, [](const ir::Parameter& result) {
           return result.alias || result.element_alias;
         });
}

// `aten::add` for `aten::add_`, or null.
const Operator* functional_form(const ir::Node& node, const OperatorRegistry& operators) {
  llvm::StringRef name = node.name();
  if (!name.consume_back("_") || node.outputs().size() != 1 || changes_layout(node)) {
    return nullptr;
  }
  for (const Operator* op : operators.overloads(name)) {
    if (op->results.size() == 1 && !op->results[0].alias &&
        std::ranges::equal(op->parameters, node.schema->parameters, {}, &ir::Parameter::type,
                           &ir::Parameter::type)) {
      return op;
    }
  }
  return nullptr;
}

// A write to a new tensor that has no views yet only makes a later version of it.
bool make_functional(ir::Node& node, const Environment& environment) {
  const Operator* form = functional_form(node, environment.operators);
  ir::Value* const target = form != nullptr ? node.input(0) : nullptr;
  if (target == nullptr || target->node() == nullptr || target->block() != node.parent() ||
      !gives_new_tensor(*target->node())) {
    return false;
  }
  std::vector<ir::Use> later = target->uses();
  for (ir::Node* earlier = target->node(); earlier != &next_node(node);
       earlier = &next_node(*earlier)) {
    const auto is_there = [&](const ir::Use& use) {
      return use.user == earlier || is_inside(*use.user, *earlier);
    };
    const auto only_reads = [&](const ir::Use& use) {
      return use.user->kind == ir::NodeKind::Operator && !use.user->schema->is_variadic &&
             !parameter_of(*use.user, use.index)->alias;
    };
    if (earlier != &node && llvm::any_of(later, [&](const ir::Use& use) {
          return is_there(use) && !only_reads(use);
        })) {
      return false;
    }
    std::erase_if(later, is_there);
  }

  ir::Builder builder(node);
  ir::Value* result = builder.apply(*form, node.inputs()).output();
  if (form->symbol != "aten::copy"_symbol) {
    result = builder.call(*environment.scripts.functions("taper.lowering.written").front(),
                          {target, result});
  }
  for (const ir::Use& use : later) {
    use.user->set_input(use.index, result);
  }
  replace_node(node, result);
  return true;
}

// A number promotes less than the 0-d tensor that takes its place would.
void lower_number(ir::Node& node, const Scripts& scripts) {
  for (const ir::Use& use : node.output()->uses().vec()) {
    ir::Value* beside = nullptr;
    for (ir::Value* operand : use.user->inputs()) {
      const bool is_number =
          operand->node() != nullptr && symbol_of(*operand->node()) == "prims::number"_symbol;
      beside = operand->type.is(ir::TypeKind::Tensor) && !is_number ? operand : beside;
    }
    ir::Builder builder(*use.user);
    const ir::Function& make = *scripts.functions("taper.lowering.number_beside").front();
    use.user->set_input(
        use.index,
        builder.call(make, {node.input(0), beside != nullptr ? beside : builder.constant({})}));
  }
  node.erase();
}

void simplify_lowered(ir::Graph& graph, const Options& options, bool decomposes) {
  const Scripts& scripts = options.environment.scripts;
  const Goal goal{
      .operators = Goal::Operators::Expand,
      .enters = [](const ir::Function& /*callee*/) { return true; },
      .expands =
          [&](const Operator& op) {
            return decomposes && !is_in_set(op, options) && scripts.lowering(op) == nullptr;
          },
      // One that has no place in a script is only another form of an operator.
      .expands_blindly =
          [&](const Operator& op, bool /*is_users*/) {
            const ir::Function* function = scripts.decomposition(op);
            return function != nullptr && !function->location() && !op.name.ends_with('_');
          },
      .budget = 10'000'000};
  evaluate_partially(graph, options.environment, goal, options.arguments);
  for (const auto pass :
       {peephole, pool_constants, eliminate_common_subexpressions, eliminate_dead_code}) {
    pass(graph, options);
  }
}

}  // namespace

void lower(ir::Graph& graph, const Options& options) {
  constexpr int most_rounds = 12;
  if (options.lower_to.empty()) {
    return;
  }
  drop_gradient_modes(graph, options);
  simplify_lowered(graph, options, /*decomposes=*/false);
  for (int round = 0; round < most_rounds && !nodes_outside_set(graph, options).empty(); ++round) {
    bool has_changed = false;
    for (ir::Node* node : nodes_outside_set(graph, options)) {
      const ir::Function* lowering = options.environment.scripts.lowering(operator_of(*node));
      if (const Operator* original = operator_of(*node).original;
          original != nullptr && is_in_set(*original, options)) {
        node->schema = original;
      } else if (symbol_of(*node) == "prims::number"_symbol) {
        lower_number(*node, options.environment.scripts);
      } else if (make_functional(*node, options.environment)) {
        has_changed = true;
      } else if (lowering != nullptr) {
        replace_by_body(*node, *lowering);
        has_changed = true;
      }
    }
    simplify_lowered(graph, options, /*decomposes=*/!has_changed);
  }

  const std::vector<ir::Node*> left = nodes_outside_set(graph, options);
  std::set<std::string> names;
  for (const ir::Node* node : left) {
    const Location* place = &node->location;
    std::string origin;
    for (; place->caller; place = &place->caller->location) {
      origin = place->caller->operator_name.empty() ? origin : place->caller->operator_name;
    }
    names.insert(node->schema->qualified_name() + (origin.empty() ? "" : " (from " + origin + ")"));
  }
  if (!left.empty()) {
    throw unwound_through(
        Error(
            ErrorKind::Unsupported,
            fmt::format("cannot lower {}; add them to the set, {}register decompositions for them",
                        llvm::join(names, ", "),
                        options.arguments == nullptr ? "give ARGs, or " : "or ")),
        user_location(left.front()->location));
  }
}

}  // namespace taper::passes

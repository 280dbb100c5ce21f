// The host operators that read and change a tape.

#include <utility>

#include <llvm/Support/SaveAndRestore.h>

#include "core/dict.h"
#include "core/error.h"
#include "trace/gradients/tape.h"
#include "trace/gradients/tensors.h"

namespace taper {

void Tape::set_requires_gradient(const Value& tensor, bool is_required) {
  const bool had_edge = requires_gradient(tensor);
  if (is_required && !is_differentiable(tensor)) {
    fail("only Tensors of floating point dtype can require gradients");
  }
  if (had_edge && !is_required && !find(tensor)->is_leaf()) {
    fail("you can only change requires_grad flags of leaf variables; use detach() instead");
  }
  if (had_edge != is_required) {
    start_history(tensor, is_required ? add_leaf() : Edge());
  }
}

void Tape::retain_gradient(const Value& tensor) {
  const std::shared_ptr<Variable>& variable = variable_of(tensor);
  if (!variable->edge) {
    fail("can't retain_grad on a Tensor that has requires_grad=False");
  }
  if (!variable->is_leaf()) {
    variable->retains = true;
    variable->edge.entry->outputs[variable->edge.output].keeper = variable;
  }
}

// (outputs, seeds, keeps_graph, creates_graph, inputs).
Value Tape::gradients(llvm::ArrayRef<Value> arguments) {
  const auto edges_of = [&](const Value& list) {
    const auto edges = llvm::map_range(items_of(list), [&](const Value& x) { return edge_of(x); });
    return std::vector<Edge>(edges.begin(), edges.end());
  };
  std::vector<Value> results =
      walk(edges_of(arguments[0]), items_of(arguments[1]), edges_of(arguments[4]),
           {arguments[2].to_bool(), arguments[3].to_bool()});
  for (auto&& [result, input] : llvm::zip(results, items_of(arguments[4]))) {
    result = is_zero_gradient(result) ? call_script("autograd.zeros_for", input) : result;
  }
  return Value::list(std::move(results));
}

// (outputs, seeds, keeps_graph, creates_graph, context).
void Tape::backward(llvm::ArrayRef<Value> arguments) {
  std::vector<Edge> roots;
  for_each_tensor_in(arguments[0], [&](const Value& output) { roots.push_back(edge_of(output)); });
  std::vector<Edge> targets;
  for (TapeEntry* entry : entries_behind(roots, 0)) {
    for (const auto [index, output] : llvm::enumerate(entry->outputs)) {
      const Edge edge{entry->shared_from_this(), static_cast<std::uint32_t>(index)};
      const std::shared_ptr<Variable> keeper = output.keeper.lock();
      if (entry->kind == TapeEntry::Kind::Earlier || (keeper && keeper->edge == edge)) {
        targets.push_back(edge);
      }
    }
  }

  const Walk how{arguments[2].to_bool(), arguments[3].to_bool()};
  const std::vector<Value> found = walk(roots, items_of(arguments[1]), targets, how);
  const llvm::SaveAndRestore is_enabled(is_enabled_, how.creates_graph);
  for (const auto [target, given] : llvm::zip(targets, found)) {
    const TapeEntry::Output& output = target.entry->outputs[target.output];
    const std::shared_ptr<Variable> keeper = output.keeper.lock();
    if (given.is_none() || !keeper) {
      continue;
    }
    const Value gradient =
        is_zero_gradient(given) ? call_script("autograd.zeros_for", keeper->outline) : given;
    if (arguments[4].is_none()) {
      keeper->gradient = call_script(
          "autograd.kept", {gradient, keeper->gradient, keeper->outline, how.creates_graph});
    } else if (std::shared_ptr<void> leaf = output.tensor.lock()) {
      add_to_context(arguments[4].to_int(),
                     ValueAccess::make(keeper->outline.kind(), std::move(leaf)), gradient);
    }
  }
}

void Tape::add_to_context(std::int64_t context, const Value& leaf, const Value& gradient) {
  Dict& gradients = dict_of(contexts_.try_emplace(context, Value::dict({})).first->second);
  const Value* earlier = gradients.find(leaf);
  gradients.set(leaf, accumulate(earlier != nullptr ? *earlier : Value(), gradient));
}

Value Tape::answer(const ir::Node& node, llvm::ArrayRef<Value> arguments) {
  observe(operator_of(node), arguments);
  Value first = arguments.empty() ? Value() : arguments.front();
  const bool has_edge = is_tensor_value(first) && requires_gradient(first);
  const Variable* variable = is_tensor_value(first) ? find(first) : nullptr;

  switch (symbol_of(node)) {
    case "aten::is_grad_enabled"_symbol:
      return is_enabled_;
    case "aten::set_grad_enabled"_symbol:
    case "prim::EnterGradMode"_symbol:
    case "prim::ExitGradMode"_symbol:
      return std::exchange(is_enabled_, first.to_bool());
    case "aten::requires_grad_"_symbol:
      set_requires_gradient(first, arguments[1].to_bool());
      return first;
    case "aten::detach_"_symbol:
      start_history(first, {});
      return first;
    case "aten::retain_grad"_symbol:
      retain_gradient(first);
      return {};
    case "prim::requires_grad"_symbol:
      return has_edge;
    case "aten::is_leaf"_symbol:
      return !has_edge || variable->is_leaf();
    case "aten::retains_grad"_symbol:
      return has_edge && variable->retains;
    case "prim::grad"_symbol:
      return variable != nullptr ? variable->gradient : Value();
    case "prims::gradients"_symbol:
      return gradients(arguments);
    case "prims::backward"_symbol:
      backward(arguments);
      return {};
    default:
      const auto found = contexts_.find(first.to_int());
      return found != contexts_.end() ? Value::dict(found->second.to_dict()) : Value::dict({});
  }
}

}  // namespace taper

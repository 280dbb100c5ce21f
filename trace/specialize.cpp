#include "trace/specialize.h"

#include <array>
#include <limits>

#include <llvm/ADT/DenseSet.h>

#include "core/error.h"
#include "core/tensor.h"
#include "trace/limits.h"

namespace taper {
namespace {

// A plan can build no dict and no object, so code that hands one on is left to the interpreter.
bool can_be_produced(const ir::Value* value) {
  using enum ir::TypeKind;
  return llvm::none_of(std::array{Dict, Class, Any},
                       [&](ir::TypeKind kind) { return ir::mentions(value->type, kind); });
}

void return_as_tuple(ir::Block& body) {
  ir::Value* tuple = ir::Builder(body).tuple(body.outputs());
  body.return_node().remove_inputs_from(0);
  body.add_output(tuple);
}

// Covers at most `limit` nodes. If it throws, the result's `node_count` says how far it got.
void specialize_nodes(const ir::Graph& source, const Environment& environment,
                      const Assumptions& assumptions, std::size_t limit, Specialization& result) {
  result = {std::make_unique<ir::Graph>(), {}, 0, result.stops_at_error};
  ir::Block& body = result.graph->body();
  for (const ir::Value* input : source.body().inputs()) {
    body.add_input(input->type)->name = input->name;
  }
  while (body.inputs().size() < assumptions.examples.size()) {
    body.add_input(ir::TypeKind::Tensor)->name = "grad";
  }
  const Goal goal{
      .operators = Goal::Operators::Expand, .is_plan = true, .budget = max_planned_nodes};
  Evaluator evaluator(*result.graph, environment, goal, &assumptions);
  Evaluator::Frame frame(source.value_count());
  for (const auto [input, argument] : llvm::zip(source.body().inputs(), evaluator.arguments())) {
    frame[input->id()] = argument;
  }

  std::vector<const ir::Node*> covered;
  for (const ir::Node& node : source.body()) {
    if (result.node_count == limit) {
      break;
    }
    evaluator.evaluate(node, frame);
    if (node.kind != ir::NodeKind::Constant) {
      if (!llvm::all_of(node.outputs(), can_be_produced)) {
        throw NotKnownYet{};
      }
      covered.push_back(&node);
      ++result.node_count;
    }
  }

  const llvm::DenseSet<const ir::Node*> is_covered(covered.begin(), covered.end());
  const auto comes_later = [&](const ir::Use& use) {
    const ir::Node* user = use.user;
    while (user->parent() != &source.body()) {
      user = user->parent()->owner();
    }
    return !is_covered.contains(user);
  };
  std::vector<ir::Value*> outputs;
  for (const ir::Node* node : covered) {
    llvm::copy_if(node->outputs(), std::back_inserter(outputs), [&](const ir::Value* output) {
      return llvm::any_of(output->uses(), comes_later);
    });
  }
  evaluator.finish(outputs, frame, &result.recording);
  result.outputs.assign(outputs.begin(), outputs.end());

  return_as_tuple(body);
}

bool starts_with_tensor_operator(const ir::Graph& graph) {
  return is_tensor_operator(*llvm::find_if(
      graph.body(), [](const ir::Node& node) { return node.kind != ir::NodeKind::Constant; }));
}

}  // namespace

void evaluate_partially(ir::Graph& graph, const Environment& environment, const Goal& goal,
                        const Assumptions* assumptions) {
  // The old code moves to a block that is in no other, so that the new can take its place.
  ir::Block& body = graph.body();
  ir::Node& holder = graph.create_node({ir::NodeKind::FusionGroup});
  ir::Block& source = holder.add_block();
  while (!body.empty()) {
    body.begin()->move_before(source.return_node());
  }
  const std::vector<ir::Value*> outputs = body.outputs();
  body.return_node().remove_inputs_from(0);

  Evaluator::Frame frame(graph.value_count());
  Evaluator evaluator(graph, environment, goal, assumptions);
  for (const auto [input, argument] : llvm::zip_equal(body.inputs(), evaluator.arguments())) {
    frame[input->id()] = argument;
  }
  evaluator.evaluate(source, frame);
  evaluator.finish(outputs, frame);
  holder.erase();
}

bool specialize_again(ir::Graph& graph, const Environment& environment, Assumptions assumptions) {
  ir::Block& body = graph.body();
  const llvm::ArrayRef<ir::Value*> outputs = ir::Builder(body).unpack_tuple(body.output());
  body.return_node().remove_inputs_from(0);
  for (ir::Value* output : outputs) {
    body.add_output(output);
  }
  assumptions.tape = nullptr;  // Any gradients have been written out.
  try {
    evaluate_partially(
        graph, environment,
        {.operators = Goal::Operators::Expand, .is_plan = true, .budget = max_planned_nodes},
        &assumptions);
  } catch (const NotKnownYet&) {
    return false;
  }
  return_as_tuple(body);
  return true;
}

Specialization specialize(const ir::Graph& source, const Environment& environment,
                          llvm::function_ref<const Assumptions&()> assume) {
  Specialization result;
  const Assumptions& assumptions = assume();
  const bool is_run_again = assumptions.tape != nullptr && !assumptions.tape->passes.empty();
  try {
    specialize_nodes(
        source, environment, assumptions,
        is_run_again ? assumptions.tape->node_count : std::numeric_limits<std::size_t>::max(),
        result);
    return result;
  } catch (const NotKnownYet&) {
    if (is_run_again) {
      fail(ErrorKind::Unsupported, "a derivative needs tensor data, where its operator does not");
    }
    result.stops_at_error = false;
  } catch (const Error&) {
    if (is_run_again || (result.node_count == 0 && starts_with_tensor_operator(source))) {
      throw;
    }
    result.stops_at_error = true;
  }
  // The node that stopped it may have changed lists, and has left guards that the rest does not
  // need.
  specialize_nodes(source, environment, assume(), result.node_count, result);
  return result;
}

}  // namespace taper

// The partial evaluator: it runs code on what is known of its values, and writes a graph of the
// rest.
//
// Constant propagation, decomposition and the planning of a call are all this one walk.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallVector.h>

#include "builtins/environment.h"
#include "trace/assumptions.h"
#include "trace/gradients/plan_tape.h"
#include "trace/graph_writer.h"
#include "trace/residual.h"

namespace taper {

struct Goal {
  enum class Operators : std::uint8_t {
    Keep,
    Infer,   ///< Keep them, but work out the layouts of their results.
    Expand,  ///< Down to primitives, where layouts are known.
  };
  Operators operators = Operators::Keep;

  /// A plan holds no branch, loop, effect or reading of elements. At one of those the evaluator
  /// throws `NotKnownYet`, and at an error it throws that. Otherwise all of these stay in the
  /// graph.
  bool is_plan = false;

  /// Whether to take gradients as it expands. Where it cannot follow one, it throws `NotKnownYet`.
  /// A plan does so if its assumptions have a tape.
  bool differentiates = false;

  /// Whether to enter a call in the user's code. Those in decompositions are always entered.
  std::function<bool(const ir::Function&)> enters{};
  /// With `Expand`, whether an operator is to be expanded at all, and whether even for layouts that
  /// are not known. `is_users` is false for one that a decomposition applies.
  std::function<bool(const Operator&)> expands{};
  std::function<bool(const Operator&, bool is_users)> expands_blindly{};
  /// Once it has evaluated this many nodes, it unrolls and expands no more.
  std::int64_t budget = 0;
};

/// After any exception it must be discarded, along with its graph.
class Evaluator {
 public:
  /// The values of one call, by `ir::Value::id`.
  using Frame = std::vector<Value>;
  using Values = llvm::SmallVector<Value, 6>;

  /// Writes to the end of `graph`. Without assumptions, it trusts the types of the graph's inputs.
  Evaluator(ir::Graph& graph, const Environment& environment, Goal goal,
            const Assumptions* assumptions);

  /// What stands for each of the graph's inputs. Call it first.
  Values arguments();
  /// Stops after a node that is sure to raise.
  void evaluate(const ir::Block& block, Frame& frame);
  void evaluate(const ir::Node& node, Frame& frame);
  /// Makes these values the graph's outputs. With a recording, they are as `PlanTape::finish` says.
  void finish(llvm::ArrayRef<ir::Value*> outputs, const Frame& frame,
              Recording* recording = nullptr);

 private:
  friend class PlanTape;
  friend class PrimitiveRules;

  // Outside a plan: the operator has to stay as it is, if only to raise its error.
  struct Unexpanded {};

  struct Step {
    const ir::Node* node;
    std::shared_ptr<const CallSite> site{};  // For the code that it leads to. Made on first use.
  };

  // Calls and tensor operators, in evaluator.cpp.
  void dispatch(const ir::Node& node, Frame& frame);
  Values values_in(const Frame& frame, llvm::ArrayRef<ir::Value*> sources) const;
  static void assign(Frame& frame, llvm::ArrayRef<ir::Value*> targets,
                     llvm::ArrayRef<Value> values);
  void evaluate_constant(const ir::Node& node, Frame& frame);
  Values evaluate_call(const ir::Node& node, llvm::ArrayRef<Value> arguments);
  Value call(const ir::Function& function, llvm::ArrayRef<Value> arguments);
  Values apply(const ir::Node& node, llvm::ArrayRef<Value> arguments);
  bool should_expand(const ir::Node& node, bool has_layouts) const;
  Values expand(const ir::Node& node, llvm::ArrayRef<Value> arguments);
  Values expand_untaped(const Operator& op, llvm::ArrayRef<Value> arguments);
  std::vector<ir::Type> infer(const ir::Node& node, llvm::ArrayRef<Value> arguments);
  Values leave(const ir::Node& node, llvm::ArrayRef<Value> arguments,
               llvm::ArrayRef<ir::Type> types = {});
  void require_no_gradient(const ir::Node& node, llvm::ArrayRef<Value> arguments);
  bool can_go_on();
  GraphWriter& writer();

  // Branches and loops, in control_flow.cpp.
  void evaluate_branch(const ir::Node& node, Frame& frame);
  void leave_branch(const ir::Node& node, const Value& condition, Frame& frame);
  void join_arms(const ir::Node& node, ir::Node& branch, const Value& condition, Frame& frame);
  void evaluate_loop(const ir::Node& node, Frame& frame);
  std::int64_t trips_to_unroll(const ir::Node& loop, const Frame& frame);
  void leave_loop(const ir::Node& node, Frame& frame, std::int64_t done, const Values& state);
  void close(ir::Block& block, llvm::ArrayRef<ir::Value*> sources, const Frame& frame);

  // Host operators, in host_nodes.cpp.
  Values apply_host(const ir::Node& node, const Values& arguments);
  Values apply_to_tape(const ir::Node& node, Values arguments);
  std::optional<Value> answer_by_type(const ir::Node& node, llvm::ArrayRef<Value> arguments);
  std::optional<Values> apply_to_examples(const ir::Node& node, llvm::ArrayRef<Value> arguments);
  std::optional<Values> apply_to_known(const ir::Node& node, HostOperator host, Values arguments);
  bool reveal(const ir::Node& node, HostOperator host, std::size_t index, Value& argument);
  std::optional<Value> known_value(const ir::Node& node, const Value& given, std::size_t& budget);
  Values apply_to_literal(const ir::Node& node, HostOperator host, llvm::ArrayRef<Value> arguments);

  // Sparse, nested and quantised tensors, in composites.cpp.
  Value define_composite_argument(ir::Value* value, const Value& example);
  std::optional<Value> follow_composite(const ir::Node& node, llvm::ArrayRef<Value> arguments);

  // What is known of a value, in knowledge.cpp.
  Value resolved(const Value& value) const;
  Value define(ir::Value* value);
  Value define_number(ir::Value* value, const Value& example, bool varies);
  Value define_tensor(ir::Value* value, SizedLayout layout);
  Value define_argument(ir::Value* value, const Value& example);
  Value define_tensor_argument(ir::Value* value, const Value& example);
  ir::Value* narrowed(ir::Value* value, const ir::Type& type, bool guards);
  Residual* tensor(const Value& value);
  const SizedLayout* layout_of(const Value& value);
  bool has_layouts(llvm::ArrayRef<Value> values);
  Value shell_of(const Value& value);
  ir::Type type_of(const Value& value, const ir::Type& declared);
  std::optional<Value> pin(const Value& value);

  ir::Graph& graph_;
  const Environment& environment_;
  Goal goal_;
  const Assumptions* assumptions_;
  GraphWriter writer_;
  std::optional<PlanTape> tape_;

  std::vector<Step> stack_;
  Device device_;
  int operator_depth_ = 0;
  bool is_forwarding_ = false;  // Whether the innermost operator only hands its work to another.
  bool is_inferring_ = false;
  int loop_depth_ = 0;
  bool has_raised_ = false;
  std::uint32_t epoch_ = 0;

  std::int64_t evaluated_ = 0;
  std::int64_t primitives_ = 0;
  std::int64_t library_calls_ = 0;
  std::size_t next_tensor_ = 0;
  std::size_t next_number_ = 0;
  std::unordered_map<const void*, Residual> constant_tensors_;
  std::unordered_map<const ir::Value*, Value> numbers_;  // Those with examples.
};

}  // namespace taper

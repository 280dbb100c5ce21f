// The table of passes, and the pipelines that are made of them.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include "builtins/environment.h"
#include "ir/graph.h"
#include "trace/specialize.h"

namespace taper::passes {

struct Pass;
class Freezer;
class Relocation;

struct Options {
  const Environment& environment;

  /// Names from `all_passes()` and from `peephole_rules()`.
  std::vector<std::string> disabled_passes{};
  std::vector<std::string> disabled_rules{};

  /// Operators, as `aten::var` for every overload or `aten::var.correction` for one. The
  /// `decompose` pass expands only `decompose_only`, if there are any, and never `keep`.
  std::vector<std::string> decompose_only{};
  std::vector<std::string> keep{};
  /// The operators that `lower-to` may leave, beside those. `core` stands for Core ATen.
  std::vector<std::string> lower_to{};

  /// If set, `decompose` specialises the graph to them, as a call would.
  const Assumptions* arguments = nullptr;
  /// Whether `decompose` also inlines the user's calls. It always does those in decompositions.
  bool inlines_calls = true;

  /// Whether constant propagation works out the layouts of tensor operators' results.
  bool infers_layouts = true;

  /// What `freeze` and `relocate` need of a model. Without, they do nothing.
  Freezer* freezer = nullptr;
  Relocation* relocation = nullptr;

  /// If set, it is called for each pass that is not disabled, and must call `run` once. That gives
  /// the graph as the pass has left it.
  std::function<void(const Pass&, llvm::function_ref<const ir::Graph&()> run)> around_pass{};
};

struct Pass {
  std::string_view name;  ///< Also its flag in `taper-opt`: `constant-propagation`.
  std::string_view description;
  void (*run)(ir::Graph&, const Options&);
};

/// Those that are built in.
llvm::ArrayRef<Pass> all_passes();

/// Whether one of the names stands for the operator.
bool names_operator(llvm::ArrayRef<std::string> names, const ir::Schema& schema);

/// Null if there is none.
const Pass* find_pass(std::string_view name);

/// The name of each peephole rule, such as `double-negation`.
std::vector<std::string_view> peephole_rules();

/// Throws an input error if the options name a pass, a rule or an operator that does not exist.
void check_options(const Options& options);

/// Runs the pass through `around_pass`, unless it is disabled.
void run_pass(const Pass& pass, ir::Graph& graph, const Options& options);
/// The name may also be that of a user's pass, after which the graph is verified.
void run_pass(std::string_view name, ir::Graph& graph, const Options& options);

/// Gives the graph's tensor inputs the types of these arguments. Other inputs stay unknown.
void specialize_inputs(ir::Graph& graph, const Assumptions& arguments);

// A call goes through these two. `taper-opt -O` does the same to a whole graph at once.

/// Before a function is loaded: inline, simplify, unroll and fuse. It holds for any arguments.
void optimize(ir::Graph& graph, const Options& options);

/// When a group needs a plan: decompose as `taper::specialize` does, and simplify if it
/// `optimizes`.
Specialization specialize(const ir::Graph& region, const Options& options, bool optimizes,
                          llvm::function_ref<const Assumptions&()> assume);

void optimize_and_decompose(ir::Graph& graph, const Options& options);

/// Passes trust the types of the inputs. This makes the graph refuse tensors that lack them.
void require_input_types(ir::Graph& graph, const OperatorRegistry& operators);

}  // namespace taper::passes

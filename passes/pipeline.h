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

namespace taper::passes {

struct Pass;

struct Options {
  const Environment& environment;

  /// Names from `all_passes()` and from `peephole_rules()`.
  std::vector<std::string> disabled_passes{};
  std::vector<std::string> disabled_rules{};

  /// Operators, as `aten::var` for every overload or `aten::var.correction` for one. The
  /// `decompose` pass expands only `decompose_only`, if there are any, and never `keep`.
  std::vector<std::string> decompose_only{};
  std::vector<std::string> keep{};

  /// Whether `decompose` also inlines the user's calls. It always does those in decompositions.
  bool inlines_calls = true;

  /// Whether constant propagation works out the layouts of tensor operators' results.
  bool infers_layouts = true;

  /// If set, it is called for each pass that is not disabled, and must call `run` once.
  std::function<void(const Pass&, const ir::Graph&, llvm::function_ref<void()> run)> around_pass{};
};

struct Pass {
  std::string_view name;  ///< Also its flag in `taper-opt`: `constant-propagation`.
  std::string_view description;
  void (*run)(ir::Graph&, const Options&);
};

llvm::ArrayRef<Pass> all_passes();

/// Null if there is none.
const Pass* find_pass(std::string_view name);

/// The name of each peephole rule, such as `double-negation`.
std::vector<std::string_view> peephole_rules();

/// Throws an input error if the options name a pass, a rule or an operator that does not exist.
void check_options(const Options& options);

/// Runs the pass through `around_pass`, unless it is disabled.
void run_pass(const Pass& pass, ir::Graph& graph, const Options& options);

/// Gives the graph's tensor inputs the dtypes, sizes and strides of these arguments, of which there
/// is one for each input. Other inputs stay unknown.
void specialize_inputs(ir::Graph& graph, llvm::ArrayRef<Value> arguments);

/// What the runtime does to a function before loading it: inline, simplify and fuse. Operators stay
/// whole, since planning expands them for each signature.
void optimize(ir::Graph& graph, const Options& options);

/// `taper-opt -O`: as `optimize`, and operators are decomposed too.
void optimize_and_decompose(ir::Graph& graph, const Options& options);

/// Passes trust the types of the inputs. This makes the graph refuse tensors that lack them.
void require_input_types(ir::Graph& graph, const OperatorRegistry& operators);

}  // namespace taper::passes

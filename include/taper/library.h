// What scripts are compiled against, and ways to add to it.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <source_location>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "taper/export.h"
#include "taper/graph.h"
#include "taper/kernel.h"
#include "taper/module.h"
#include "taper/operator.h"
#include "taper/options.h"
#include "taper/pass_stage.h"
#include "taper/profiles.h"
#include "taper/registration.h"

namespace taper {

/// The builtins, operators and decompositions that scripts compile against. Two libraries share
/// no registration; copies of a handle name the same library. Safe to use from many threads.
///
/// An operator's name is `namespace::name`, with an optional `.overload`. A registration
/// throws if a name, a source or a kernel's signature does not fit, and then changes nothing.
class TAPER_API Library {
 public:
  /// The place in C++ that errors give for a registration.
  using Place = std::source_location;

  Library();

  /// Reads IR text, or Python source without running it. Its `@register_decomposition` and
  /// `@custom_op` functions apply to this module alone. Throws on a syntax error, or if one of
  /// those is refused.
  Module compile(std::string_view source, const Options& options = {}) const;

  /// Compiles a copy of the graph as it is now. Throws if it is not valid.
  Function compile(const Graph& graph, const Options& options = {}) const;

  /// Reads a file of Python source (`.py`), IR text (`.ir`), a bundle (`.taper`) or a saved model
  /// (`.pt2` or `.pt`). A model's functions are its methods, without `self`. Calls that touch an
  /// attribute that some method writes share its state, and take turns. Throws if the file cannot
  /// be read or is not valid.
  Module load(const std::filesystem::path& path, const Options& options = {}) const;

  /// The same for the contents of a model or a bundle, which are not needed afterwards.
  Module load_from_memory(std::span<const std::byte> bytes, const Options& options = {}) const;

  /// Defines an operator by the script function in `source` that has its name, or else by the last
  /// one. A name with no overload stands for each overload that the function's signature fits.
  /// Throws if it fits none, if a live registration in that table has the function's name, or if
  /// the operator would be defined in terms of itself.
  Registration register_decomposition(std::string_view name, std::string_view source,
                                      Place place = Place::current());
  Registration register_decomposition(std::string_view name, std::string_view source,
                                      DecompositionTable& table, Place place = Place::current());

  /// Gives an operator a derivative, by the function in `source` that has its name or else by the
  /// last one. It takes the place of the built-in one, or of that of the operator's decomposition.
  /// Throws if its parameters or its result fit no overload.
  Registration register_derivative(std::string_view name, std::string_view source,
                                   Place place = Place::current());

  /// Registers every `@register_decomposition`, `@register_derivative`, `@register_rewrite` and
  /// `@custom_op` function in `source`, or none.
  Registration register_decompositions(std::string_view source, Place place = Place::current());
  Registration register_decompositions(std::string_view source, DecompositionTable& table,
                                       Place place = Place::current());

  /// Defines an operator with a CPU kernel, whose types give the schema. Scripts call it as
  /// `torch.ops.namespace.name`. Repeating a definition, with the same schema and the same function
  /// or lambda expression, is harmless. Throws if the name has a different definition.
  Registration define(std::string_view name, const std::vector<std::string>& parameters,
                      Kernel kernel, Place place = Place::current());

  /// The same from a schema, such as `demo::fill(Tensor(a!) x, float value=0.) -> ()`.
  Registration define(std::string_view schema, std::optional<Kernel> kernel = std::nullopt,
                      Place place = Place::current());

  /// Gives a defined operator its kernel for tensors on `device`, or replaces an `aten` one there.
  Registration register_kernel(std::string_view name, Device device, Kernel kernel);

  /// Gives a defined operator a meta function, which lets planning see past it. It takes the
  /// kernel's arguments, whose tensors have no elements, and gives a `TensorSpec` for each result.
  Registration register_meta(std::string_view name, Kernel meta);

  /// Makes the profiles, as they are now, the meta functions of their operators. It declares those
  /// that are not defined. A call that matches no profile is then an error.
  Registration register_profiles(const Profiles& profiles);

  /// Adds a pass to the pipeline of each call, after those that are there. It may run on many
  /// graphs at once. The name has letters, digits, `-` and `_`, and is not that of a built-in pass.
  Registration register_pass(std::string_view name, PassStage stage,
                             std::function<void(const Graph&)> pass);

  /// Opens a shared library for good, and calls its `taper_plugin` with this library.
  void load_plugin(const std::filesystem::path& path);

  /// Makes a dotted name in scripts, such as `mymath.soft`, stand for an operator.
  Registration register_builtin(std::string_view dotted_name, std::string_view name);

  /// The operator that a dotted name stands for: `aten::sqrt` for `math.sqrt`. Empty if none.
  std::optional<std::string> find_builtin(std::string_view dotted_name) const;

  /// The overload, which is `default` if the name has none. Empty if there is no such operator.
  /// Throws if the name is malformed.
  std::optional<OperatorHandle> find_operator(std::string_view name) const;

 private:
  friend struct RuntimeAccess;
  struct Impl;

  std::shared_ptr<Impl> impl_;
};

}  // namespace taper

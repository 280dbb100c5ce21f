// Compiled scripts, and calls to their functions.
#pragma once

#include <chrono>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "taper/export.h"
#include "taper/graph.h"
#include "taper/options.h"
#include "taper/size_range.h"
#include "taper/value.h"

namespace taper {

/// A compiled function. It keeps alive what it needs, and many threads may call it at once.
class TAPER_API Function {
 public:
  /// An empty handle, whose use throws until a function is assigned to it.
  Function() noexcept = default;
  explicit operator bool() const noexcept { return impl_ != nullptr; }

  /// Several results come as a tuple. Throws if the arguments do not fit the signature, if the
  /// script fails, or if the call meets a limit. The function is still usable after that.
  Value call(std::span<const Value> arguments, const Keywords& keywords = {},
             const CallOptions& options = {}) const;

  Value call(std::initializer_list<Value> arguments, const Keywords& keywords = {},
             const CallOptions& options = {}) const {
    return call(std::span(arguments.begin(), arguments.size()), keywords, options);
  }

  /// As `call`, with positional arguments.
  template <typename... Arguments>
  Value operator()(Arguments&&... arguments) const {
    return call(std::initializer_list<Value>{Value(std::forward<Arguments>(arguments))...});
  }

  /// Plans and compiles what a call with these arguments needs, and keeps that for the module's
  /// life. It rehearses the call on copies, so it changes no argument, attribute or random number,
  /// and prints nothing. Your own kernels do run on those copies, unless they give no result and
  /// write to no argument. Throws what the call would.
  ///
  /// For a `.pt2` it also covers the ranges of sizes that the program was exported for, as the next
  /// form does, with the examples' elements repeated.
  void prepare(std::span<const Value> examples, const Keywords& keywords = {},
               const CallOptions& options = {}) const;

  /// The same for all the sizes in these ranges, so that no call among them plans or compiles. It
  /// asks for arguments at many sizes, and passes over those at which the script raises. Where
  /// elements decide a branch or a shape, it covers what those arguments' elements lead to.
  void prepare(const std::vector<SizeRange>& ranges, const ArgumentsAt& arguments_at,
               const CallOptions& options = {}) const;

  /// As the first form, with positional arguments.
  template <typename... Examples>
    requires(std::constructible_from<Value, Examples> && ...)
  void prepare(Examples&&... examples) const {
    const std::initializer_list<Value> values = {Value(std::forward<Examples>(examples))...};
    prepare(std::span(values.begin(), values.size()));
  }

  /// A function with the same parameters. It returns a tuple: this one's result, and then the
  /// gradient of that result's sum with respect to each of `names`. A name is that of a tensor
  /// parameter, or else of a model's attribute. If the result is a tuple, a list or a dict,
  /// `output` is the index or the key of the tensor in it. Throws if there is no such name or
  /// tensor.
  Function with_gradients(const std::vector<std::string>& names, const Value& output = {}) const;

  /// A copy of its graph, with its calls inlined and before any other pass. Throws for a method
  /// that takes a model's state.
  Graph graph() const;

  /// As Python would declare it: `forward(x: Tensor, scale: float = 1.0) -> Tensor`.
  std::string signature() const;

 private:
  friend struct RuntimeAccess;
  struct Impl;
  explicit Function(std::shared_ptr<const Impl> impl) : impl_(std::move(impl)) {}

  std::shared_ptr<const Impl> impl_;
};

/// The functions of one source file, which share their plans. Copies of a handle name
/// the same module. Safe to use from many threads.
class TAPER_API Module {
 public:
  /// An empty handle, as for `Function`.
  Module() noexcept = default;
  explicit operator bool() const noexcept { return impl_ != nullptr; }

  /// Counts since the module was made. Later releases may add fields.
  struct Stats {
    std::uint64_t compiles = 0;  ///< Kernels compiled to machine code.
    std::uint64_t plans = 0;     ///< Plans made: one for each run of operators and class of shapes.
    std::uint64_t evictions = 0;  ///< Plans dropped to keep the cache within its bounds.
    /// Spent making plans, which includes waiting for their kernels.
    std::chrono::nanoseconds planning_time{};
    /// Spent compiling kernels, summed over the threads that did.
    std::chrono::nanoseconds compile_time{};
    std::uint64_t plan_bytes = 0;  ///< Roughly, of the plans that are kept now.
    std::uint64_t code_bytes = 0;  ///< Of the kernels compiled.
  };

  /// Compiles the function and what it calls. Throws if there is none, or if it is not valid.
  Function function(std::string_view name) const;

  /// `forward`, or the only function. Throws if there is no such function, or if it is not valid.
  Function function() const;

  /// The names that `function` takes, in alphabetical order.
  std::vector<std::string> function_names() const;

  /// A model's parameters, buffers and other attributes, by dotted names such as
  /// `encoder.norm.weight`. Other modules have none.
  std::vector<std::string> attribute_names() const;

  /// A copy of one of them, on the module's device. Throws if there is none of that name.
  Value attribute(std::string_view name) const;

  /// Sets it to a copy of the value, for each call that starts afterwards. Throws unless the value
  /// has the attribute's type. One that is set before any `function` is asked for can still be a
  /// constant. Otherwise it becomes state, and the next call compiles its function once more.
  void set_attribute(std::string_view name, const Value& value) const;

  /// The contents of the extra files that were saved with a model, by name. Other modules have
  /// none.
  std::map<std::string, std::string> extra_files() const;

  Stats stats() const noexcept;

 private:
  friend struct RuntimeAccess;
  struct Impl;
  explicit Module(std::shared_ptr<Impl> impl) : impl_(std::move(impl)) {}

  std::shared_ptr<Impl> impl_;
};

}  // namespace taper
